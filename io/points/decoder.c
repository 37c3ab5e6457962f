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
#include <zstd.h>

enum { STEP = 1 << 20, GZIP_WINDOW = 16 + MAX_WBITS, MAGIC_SIZE = 4, MARK_SIZE = 2 };

struct decoder {
    const char *name;
    int descriptor;
    byte_source *source; /**< In place of the descriptor. */
    void *source_context;
    bool ended;
    size_t taken, given; /**< Bytes so far, from the descriptor and from the codec. */

    const char *codec; /**< Its name, or NULL. */
    z_stream gzip;
    ZSTD_DStream *zstd;
    rondo_buffer packed; /**< What the codec reads. */
    size_t packed_done;
    bool between_members, filled_output;

    bool is_utf16;
    iconv_t utf16;
    rondo_buffer wide; /**< Not decoded yet. */
    size_t wide_done;
};

static bool is_gzip(const char *bytes, size_t size) {
    return size >= MAGIC_SIZE && !memcmp(bytes, "\x1f\x8b\x08", 3) && !(bytes[3] & 0xe0);
}

/* pzstd starts with a skippable frame. */
static bool is_zstd(const char *bytes, size_t size) {
    return size >= MAGIC_SIZE && (!memcmp(bytes, "\x28\xb5\x2f\xfd", MAGIC_SIZE) ||
                                  !memcmp(bytes, "\x50\x2a\x4d\x18", MAGIC_SIZE));
}

static bool is_utf16(const char *bytes, size_t size) {
    return size >= MARK_SIZE &&
           (!memcmp(bytes, "\xff\xfe", MARK_SIZE) || !memcmp(bytes, "\xfe\xff", MARK_SIZE));
}

bool decoder_is_needed(decoding wanted, const char *bytes, size_t size) {
    return (wanted >= DECODE_COMPRESSION && (is_gzip(bytes, size) || is_zstd(bytes, size))) ||
           (wanted == DECODE_TEXT_TOO && is_utf16(bytes, size));
}

static rondo_status read_raw(decoder *self, rondo_buffer *out, rondo_error *err) {
    RONDO_TRY(buffer_reserve(out, STEP, 1, err));
    const ssize_t got = read(self->descriptor, out->data + out->size, STEP);
    if (got < 0 && errno != EINTR)
        return rondo_fail_errno(err, errno, "cannot read %s", self->name);
    out->size += got > 0 ? (size_t)got : 0;
    self->taken += got > 0 ? (size_t)got : 0;
    self->ended = got == 0;
    return RONDO_OK;
}

static rondo_status read_source(decoder *self, rondo_buffer *out, rondo_error *err) {
    const size_t before = out->size;
    RONDO_TRY(self->source(self->source_context, out, err));
    self->ended = out->size == before;
    return RONDO_OK;
}

static bool codec_has_more(const decoder *self) {
    return self->packed_done < self->packed.size || self->filled_output;
}

/* The two steps append at most STEP bytes, and return the codec's complaint or NULL. */
static const char *step_gzip(decoder *self, rondo_buffer *out) {
    z_stream *gzip = &self->gzip;
    gzip->next_in = (const Bytef *)self->packed.data + self->packed_done;
    gzip->avail_in = (uInt)(self->packed.size - self->packed_done);
    gzip->next_out = (Bytef *)out->data + out->size;
    gzip->avail_out = STEP;
    const int result = inflate(gzip, Z_NO_FLUSH);
    self->packed_done = self->packed.size - gzip->avail_in;
    out->size += STEP - gzip->avail_out;
    self->between_members = result == Z_STREAM_END;
    if (self->between_members)
        inflateReset(gzip);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        return gzip->msg ? gzip->msg : zError(result);
    return NULL;
}

static const char *step_zstd(decoder *self, rondo_buffer *out) {
    ZSTD_inBuffer from = {self->packed.data, self->packed.size, self->packed_done};
    ZSTD_outBuffer to = {out->data + out->size, STEP, 0};
    const size_t result = ZSTD_decompressStream(self->zstd, &to, &from);
    self->packed_done = from.pos;
    out->size += to.pos;
    self->between_members = result == 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static rondo_status read_compressed(decoder *self, rondo_buffer *out, rondo_error *err) {
    if (!codec_has_more(self)) {
        self->packed.size = self->packed_done = 0;
        RONDO_TRY(read_raw(self, &self->packed, err));
        if (self->ended && !self->between_members)
            return rondo_fail(err, RONDO_EDATA, "%s is truncated: its %s data ends early",
                              self->name, self->codec);
    }
    while (self->between_members && codec_has_more(self) && !self->packed.data[self->packed_done])
        self->packed_done++; /* gzip allows padding */
    if (!codec_has_more(self))
        return RONDO_OK;
    RONDO_TRY(buffer_reserve(out, STEP, 1, err));
    const size_t before = out->size;
    const char *complaint = self->zstd ? step_zstd(self, out) : step_gzip(self, out);
    if (complaint)
        return rondo_fail(err, RONDO_EDATA, "%s is damaged or unsupported: %s reports \"%s\"",
                          self->name, self->codec, complaint);
    self->given += out->size - before;
    self->filled_output = out->size - before == STEP && !self->between_members;
    return RONDO_OK;
}

static rondo_status read_unpacked(decoder *self, rondo_buffer *out, rondo_error *err) {
    if (self->source)
        return read_source(self, out, err);
    return self->codec ? read_compressed(self, out, err) : read_raw(self, out, err);
}

/* A character that a read has cut in two stays behind for the next. */
static rondo_status decode_utf16(decoder *self, rondo_buffer *out, rondo_error *err) {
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

rondo_status decoder_read(decoder *self, rondo_buffer *out, rondo_error *err) {
    if (!self->is_utf16)
        return read_unpacked(self, out, err);
    RONDO_TRY(read_unpacked(self, &self->wide, err));
    return decode_utf16(self, out, err);
}

static rondo_status read_magic(decoder *self, rondo_buffer *out, rondo_error *err) {
    while (out->size < MAGIC_SIZE && !self->ended)
        RONDO_TRY(read_unpacked(self, out, err));
    return RONDO_OK;
}

static rondo_buffer take(rondo_buffer *bytes) {
    const rondo_buffer taken = *bytes;
    *bytes = (rondo_buffer){0};
    return taken;
}

static rondo_status start_codec(decoder *self, rondo_buffer *out, rondo_error *err) {
    const bool gzip = is_gzip(out->data, out->size);
    if (!gzip)
        self->zstd = ZSTD_createDStream();
    if (gzip ? inflateInit2(&self->gzip, GZIP_WINDOW) != Z_OK : !self->zstd)
        return rondo_fail(err, RONDO_ENOMEM, "no memory to unpack %s", self->name);
    self->codec = gzip ? "gzip" : "zstd";
    self->packed = take(out);
    return read_magic(self, out, err);
}

rondo_status decoder_open_source(byte_source *source, void *context, decoder **opened,
                                 rondo_error *err) {
    if (!(*opened = malloc(sizeof **opened)))
        return rondo_fail(err, RONDO_ENOMEM, "no memory to read the input");
    **opened = (decoder){.descriptor = -1, .source = source, .source_context = context};
    return RONDO_OK;
}

rondo_status decoder_open(int descriptor, const char *name, decoding wanted, decoder **opened,
                          rondo_buffer *out, rondo_error *err) {
    decoder *self = *opened = calloc(1, sizeof *self);
    if (!self) {
        close(descriptor);
        return rondo_fail(err, RONDO_ENOMEM, "no memory to read %s", name);
    }
    *self = (decoder){.name = name, .descriptor = descriptor};
    RONDO_TRY(read_magic(self, out, err));
    if (wanted != DECODE_NOTHING && decoder_is_needed(DECODE_COMPRESSION, out->data, out->size))
        RONDO_TRY(start_codec(self, out, err));
    if (wanted != DECODE_TEXT_TOO || !is_utf16(out->data, out->size))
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
    if (self->zstd)
        ZSTD_freeDStream(self->zstd);
    else if (self->codec)
        inflateEnd(&self->gzip);
    if (self->is_utf16)
        iconv_close(self->utf16);
    rondo_buffer_free(&self->packed);
    rondo_buffer_free(&self->wide);
    if (!self->source)
        close(self->descriptor);
    free(self);
}

size_t decoder_stored_size(const decoder *self, size_t size) {
    const size_t used = self->taken - (self->packed.size - self->packed_done);
    const double ratio = self->given ? (double)used / (double)self->given : 1;
    return (size_t)((double)size * ratio) * (self->is_utf16 ? 2 : 1);
}

bool decoder_has_ended(const decoder *self) {
    return self->ended;
}

bool decoder_wait(const decoder *self, double seconds) {
    struct pollfd watch = {.fd = self->descriptor, .events = POLLIN};
    return self->source || codec_has_more(self) ||
           poll(&watch, 1, seconds > 0 ? (int)(seconds * 1000) : 0) > 0;
}
