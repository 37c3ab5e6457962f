#include "decoder.h"

#include <errno.h>
#include <iconv.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

enum { STEP = 1 << 20, GZIP_WINDOW = 16 + MAX_WBITS, MAGIC_SIZE = 2 };

struct decoder {
    const char *name;
    int descriptor;
    bool ended;

    bool zipped, between_members, filled_output;
    z_stream zip;
    buffer packed; /**< What `zip` reads. */

    bool is_utf16;
    iconv_t utf16;
    buffer wide; /**< Not decoded yet. */
    size_t wide_done;
};

static bool is_gzip(const char *bytes, size_t size) {
    return size >= MAGIC_SIZE && !memcmp(bytes, "\x1f\x8b", MAGIC_SIZE);
}

static bool is_utf16(const char *bytes, size_t size) {
    return size >= MAGIC_SIZE &&
           (!memcmp(bytes, "\xff\xfe", MAGIC_SIZE) || !memcmp(bytes, "\xfe\xff", MAGIC_SIZE));
}

bool decoder_is_needed(const char *bytes, size_t size) {
    return is_gzip(bytes, size) || is_utf16(bytes, size);
}

static rondo_status read_raw(decoder *self, buffer *out, rondo_error *err) {
    RONDO_TRY(buffer_reserve(out, STEP, 1, err));
    const ssize_t got = read(self->descriptor, out->data + out->size, STEP);
    if (got < 0 && errno != EINTR)
        return rondo_fail_errno(err, errno, "cannot read %s", self->name);
    out->size += got > 0 ? (size_t)got : 0;
    self->ended = got == 0;
    return RONDO_OK;
}

static bool gzip_has_more(const decoder *self) {
    return self->zip.avail_in > 0 || self->filled_output;
}

static void offer_packed(decoder *self) {
    self->zip.next_in = (const Bytef *)self->packed.data;
    self->zip.avail_in = (uInt)self->packed.size;
}

static rondo_status read_gzip(decoder *self, buffer *out, rondo_error *err) {
    z_stream *zip = &self->zip;
    if (!gzip_has_more(self)) {
        self->packed.size = 0;
        RONDO_TRY(read_raw(self, &self->packed, err));
        if (self->ended && !self->between_members)
            return rondo_fail(err, RONDO_EDATA, "%s is truncated: its gzip data ends early",
                              self->name);
        offer_packed(self);
    }
    for (; self->between_members && zip->avail_in && *zip->next_in == 0; zip->avail_in--)
        zip->next_in++; /* gzip allows padding */
    if (!gzip_has_more(self))
        return RONDO_OK;
    RONDO_TRY(buffer_reserve(out, STEP, 1, err));
    zip->next_out = (Bytef *)out->data + out->size;
    zip->avail_out = STEP;
    const int result = inflate(zip, Z_NO_FLUSH);
    out->size += STEP - zip->avail_out;
    self->between_members = result == Z_STREAM_END;
    self->filled_output = zip->avail_out == 0 && !self->between_members;
    if (self->between_members)
        inflateReset(zip);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        return rondo_fail(err, RONDO_EDATA, "%s is damaged: gzip reports \"%s\"", self->name,
                          zip->msg ? zip->msg : zError(result));
    return RONDO_OK;
}

static rondo_status read_unpacked(decoder *self, buffer *out, rondo_error *err) {
    return self->zipped ? read_gzip(self, out, err) : read_raw(self, out, err);
}

/* A character that a read has cut in two stays behind for the next. */
static rondo_status decode_utf16(decoder *self, buffer *out, rondo_error *err) {
    RONDO_TRY(buffer_reserve(out, self->wide.size / 2 + 1, 3, err));
    char *from = self->wide.data, *to = out->data + out->size;
    size_t left = self->wide.size, room = out->capacity - out->size;
    const bool invalid =
        iconv(self->utf16, &from, &left, &to, &room) == (size_t)-1 && errno != EINVAL;
    out->size = out->capacity - room;
    self->wide_done += self->wide.size - left;
    buffer_drop(&self->wide, self->wide.size - left);
    if (invalid || (left && self->ended))
        return rondo_fail(err, RONDO_EDATA, "%s is damaged or truncated: bad UTF-16 at byte %zu",
                          self->name, self->wide_done);
    return RONDO_OK;
}

rondo_status decoder_read(decoder *self, buffer *out, rondo_error *err) {
    if (!self->is_utf16)
        return read_unpacked(self, out, err);
    RONDO_TRY(read_unpacked(self, &self->wide, err));
    return decode_utf16(self, out, err);
}

static rondo_status read_magic(decoder *self, buffer *out, rondo_error *err) {
    while (out->size < MAGIC_SIZE && !self->ended)
        RONDO_TRY(read_unpacked(self, out, err));
    return RONDO_OK;
}

static buffer take(buffer *bytes) {
    const buffer taken = *bytes;
    *bytes = (buffer){0};
    return taken;
}

rondo_status decoder_open(int descriptor, const char *name, decoder **opened, buffer *out,
                          rondo_error *err) {
    decoder *self = *opened = calloc(1, sizeof *self);
    if (!self) {
        close(descriptor);
        return rondo_fail(err, RONDO_ENOMEM, "no memory to read %s", name);
    }
    *self = (decoder){.name = name, .descriptor = descriptor};
    RONDO_TRY(read_magic(self, out, err));
    if (is_gzip(out->data, out->size)) {
        if (inflateInit2(&self->zip, GZIP_WINDOW) != Z_OK)
            return rondo_fail(err, RONDO_ENOMEM, "no memory to unpack %s", name);
        self->zipped = true;
        self->packed = take(out);
        offer_packed(self);
        RONDO_TRY(read_magic(self, out, err));
    }
    if (!is_utf16(out->data, out->size))
        return RONDO_OK;
    self->utf16 = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)self->utf16 == -1)
        return rondo_fail_errno(err, errno, "cannot decode the UTF-16 of %s", name);
    self->is_utf16 = true;
    self->wide = take(out);
    return decode_utf16(self, out, err);
}

void decoder_close(decoder *self) {
    if (!self)
        return;
    if (self->zipped)
        inflateEnd(&self->zip);
    if (self->is_utf16)
        iconv_close(self->utf16);
    buffer_free(&self->packed);
    buffer_free(&self->wide);
    close(self->descriptor);
    free(self);
}

bool decoder_has_ended(const decoder *self) {
    return self->ended;
}

bool decoder_wait(const decoder *self, double seconds) {
    struct pollfd watch = {.fd = self->descriptor, .events = POLLIN};
    return gzip_has_more(self) || poll(&watch, 1, seconds > 0 ? (int)(seconds * 1000) : 0) > 0;
}
