#include "input.h"

#include "arena.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

enum { STEP = 1 << 20, GZIP_WINDOW = 16 + MAX_WBITS };

static bool starts_with(const input *file, const char *magic) {
    return file->size >= strlen(magic) && !memcmp(file->data, magic, strlen(magic));
}

static rondo_status read_stream(const input *file, int descriptor, buffer *out, rondo_error *err) {
    for (;;) {
        RONDO_TRY(buffer_reserve(out, STEP, 1, err));
        const ssize_t got = read(descriptor, out->data + out->size, STEP);
        if (got == 0)
            return RONDO_OK;
        if (got > 0)
            out->size += (size_t)got;
        else if (errno != EINTR)
            return rondo_fail_errno(err, errno, "cannot read %s", file->name);
    }
}

static rondo_status load(input *file, int descriptor, bool may_map, rondo_error *err) {
    struct stat facts;
    if (may_map && !fstat(descriptor, &facts) && S_ISREG(facts.st_mode) && facts.st_size > 0) {
        const void *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (data != MAP_FAILED) {
            file->data = data;
            file->size = (size_t)facts.st_size;
            file->mapped = true;
            return RONDO_OK;
        }
    }
    const rondo_status status = read_stream(file, descriptor, &file->held, err);
    file->data = file->held.data;
    file->size = file->held.size;
    return status;
}

static rondo_status inflate_members(const input *file, z_stream *stream, buffer *out,
                                    rondo_error *err) {
    const Bytef *end = (const Bytef *)file->data + file->size;
    stream->next_in = (const Bytef *)file->data;
    for (;;) {
        RONDO_TRY(buffer_reserve(out, STEP, 1, err));
        stream->avail_in = (uInt)size_min((size_t)(end - stream->next_in), STEP);
        stream->next_out = (Bytef *)out->data + out->size;
        stream->avail_out = STEP;
        const int result = inflate(stream, Z_NO_FLUSH);
        out->size += STEP - stream->avail_out;
        if (result == Z_STREAM_END) {
            while (stream->next_in < end && *stream->next_in == 0) /* gzip allows padding */
                stream->next_in++;
            if (stream->next_in == end)
                return RONDO_OK;
            inflateReset(stream);
        } else if (result == Z_BUF_ERROR) {
            return rondo_fail(err, RONDO_EDATA, "%s is truncated: its gzip data ends early",
                              file->name);
        } else if (result != Z_OK) {
            return rondo_fail(err, RONDO_EDATA, "%s is damaged: gzip reports \"%s\"", file->name,
                              stream->msg ? stream->msg : zError(result));
        }
    }
}

static rondo_status gunzip(const input *file, buffer *out, rondo_error *err) {
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return rondo_fail(err, RONDO_ENOMEM, "no memory to unpack %s", file->name);
    const rondo_status status = inflate_members(file, &stream, out, err);
    inflateEnd(&stream);
    return status;
}

static rondo_status decode_utf16(const input *file, buffer *out, rondo_error *err) {
    RONDO_TRY(buffer_reserve(out, file->size / 2 + 1, 3, err));
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1)
        return rondo_fail_errno(err, errno, "cannot decode the UTF-16 of %s", file->name);
    char *from = (char *)file->data, *to = out->data;
    size_t left = file->size, room = out->capacity;
    iconv(decoder, &from, &left, &to, &room);
    iconv_close(decoder);
    out->size = out->capacity - room;
    if (left)
        return rondo_fail(err, RONDO_EDATA, "%s is damaged or truncated: bad UTF-16 at byte %zu",
                          file->name, file->size - left);
    return RONDO_OK;
}

static rondo_status unwrap(input *file,
                           rondo_status (*decode)(const input *, buffer *, rondo_error *),
                           rondo_error *err) {
    buffer out = {0};
    const rondo_status status = decode(file, &out, err);
    input_close(file);
    file->held = out;
    file->data = out.data;
    file->size = out.size;
    return status;
}

rondo_status input_open(const char *path, input *file, rondo_error *err) {
    const bool piped = !strcmp(path, "-");
    *file = (input){.name = piped ? "standard input" : path};
    const int descriptor = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return rondo_fail_errno(err, errno, "cannot open %s", path);
    const rondo_status status = load(file, descriptor, !piped, err);
    if (!piped)
        close(descriptor);
    RONDO_TRY(status);
    if (starts_with(file, "\x1f\x8b"))
        RONDO_TRY(unwrap(file, gunzip, err));
    if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff"))
        RONDO_TRY(unwrap(file, decode_utf16, err));
    return RONDO_OK;
}

void input_close(input *file) {
    if (file->mapped)
        munmap((void *)file->data, file->size);
    buffer_free(&file->held);
    *file = (input){.name = file->name};
}

void input_populate(const input *file) {
    /* MAP_POPULATE for a mapping that exists already. Before Linux 5.14 it fails: read ahead. */
    if (file->mapped && madvise((void *)file->data, file->size, MADV_POPULATE_READ))
        madvise((void *)file->data, file->size, MADV_WILLNEED);
}

void input_set_aside(const input *file, const char *begin, const char *end) {
    if (file->mapped) /* the file brings its pages back */
        input_discard(begin, end);
}

void input_discard(const char *begin, const char *end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t lead = -(uintptr_t)begin % page, size = (size_t)(end - begin);
    if (size >= lead + page)
        madvise((void *)(begin + lead), (size - lead) / page * page, MADV_DONTNEED);
}
