#include "buffer.h"

#include "arena.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST = 256, WORTH_HUGE_PAGES = 8 << 20 };

/* The advice covers the whole allocation: a mapping split in two could no longer grow in place. */
static void ask_for_huge_pages(char *data) {
    const size_t lead = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise(data - lead, lead + malloc_usable_size(data), MADV_HUGEPAGE);
}

rondo_status buffer_reserve(buffer *bytes, size_t count, size_t size, rondo_error *err) {
    size_t more = 0;
    if (!__builtin_mul_overflow(count, size, &more) && more < SIZE_MAX / 4) {
        if (bytes->data && more <= bytes->capacity - bytes->size)
            return RONDO_OK;
        const size_t capacity = size_max(bytes->size + more, bytes->capacity / 2 * 3 + SMALLEST);
        char *data = realloc(bytes->data, capacity);
        if (data) {
            if (capacity >= WORTH_HUGE_PAGES)
                ask_for_huge_pages(data);
            bytes->data = data;
            bytes->capacity = capacity;
            return RONDO_OK;
        }
    }
    return rondo_fail(err, RONDO_ENOMEM, "no memory for the input: %.1f MB more were needed",
                      (double)count * (double)size / 1e6);
}

rondo_status buffer_append(buffer *bytes, const void *data, size_t size, rondo_error *err) {
    RONDO_TRY(buffer_reserve(bytes, size, 1, err));
    if (size)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return RONDO_OK;
}

void buffer_drop(buffer *bytes, size_t size) {
    bytes->size -= size;
    if (bytes->size)
        memmove(bytes->data, bytes->data + size, bytes->size);
}

void buffer_free(buffer *bytes) {
    free(bytes->data);
    *bytes = (buffer){0};
}
