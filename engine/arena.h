/* Size arithmetic, and an arena for arrays that live and die together. */
#ifndef RONDO_ARENA_H
#define RONDO_ARENA_H

#include <rondo/error.h>

#include <stdbool.h>
#include <stddef.h>

#define RONDO_COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { CACHE_LINE = 64 };

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t size_clamp(size_t value, size_t low, size_t high) {
    return size_min(size_max(value, low), high);
}

static inline size_t size_ceil_div(size_t a, size_t b) {
    return (a + b - 1) / b;
}

static inline size_t size_round_up(size_t a, size_t multiple) {
    return size_ceil_div(a, multiple) * multiple;
}

/** Starts zeroed. Allocate everything, then check once. One thread at a time. */
typedef struct arena {
    struct arena_chunk *chunks;
    bool failed;
    double refused_bytes;
} arena;

/** A zeroed array on a cache line of its own, or NULL. Untouched pages of a large one are free. */
void *arena_alloc(arena *memory, size_t count, size_t size);

/** Fails if any allocation did. `purpose` completes "no memory for ...". */
RONDO_NODISCARD static inline rondo_status arena_check(const arena *memory, const char *purpose,
                                                       rondo_error *err) {
    if (memory->failed)
        return rondo_fail(err, RONDO_ENOMEM, "no memory for %s: %.1f MB more were needed", purpose,
                          memory->refused_bytes / 1e6);
    return RONDO_OK;
}

/** Frees every array and leaves the arena empty. */
void arena_free(arena *memory);

#endif
