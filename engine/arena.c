#include "arena.h"

#include "temporary.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* The heap would zero a large array on one thread, and keep its pages after it is freed. */
#ifdef __SANITIZE_ADDRESS__
#define LEAST_MAPPED SIZE_MAX /* overruns show only on the heap */
#else
#define LEAST_MAPPED ((size_t)1 << 20)
#endif

struct arena_chunk {
    struct arena_chunk *next;
    void (*cleanup)(void *object);
    size_t size;
};

static char *align_up(char *pointer, size_t alignment) {
    return pointer + (-(uintptr_t)pointer & (alignment - 1));
}

static struct arena_chunk *new_chunk(size_t size) {
    if (size < LEAST_MAPPED)
        return calloc(1, size);
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Faulting in 4 KB pages costs more than most passes over them. */
static void ask_for_huge_pages(char *array, size_t bytes) {
    char *first = align_up(array, HUGE_PAGE);
    if (bytes >= 2 * (size_t)HUGE_PAGE)
        madvise(first, (size_t)(array + bytes - first) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *arena_alloc(arena *memory, size_t count, size_t size) {
    size_t bytes = 0;
    const bool possible = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    const size_t whole = sizeof(struct arena_chunk) + CACHE_LINE + size_round_up(bytes, CACHE_LINE);
    struct arena_chunk *chunk = possible ? new_chunk(whole) : NULL;
    if (!chunk)
        return arena_refuse(memory, (double)count * (double)size);
    *chunk = (struct arena_chunk){.next = memory->chunks, .size = whole};
    memory->chunks = chunk;
    char *array = align_up((char *)(chunk + 1), CACHE_LINE);
    ask_for_huge_pages(array, bytes);
    return array;
}

void *arena_alloc_with_cleanup(arena *memory, size_t size, void (*cleanup)(void *object)) {
    void *object = arena_alloc(memory, 1, size);
    if (object)
        memory->chunks->cleanup = cleanup;
    return object;
}

double *arena_copy_doubles(arena *memory, const double *values, size_t count) {
    double *copy = values ? arena_alloc(memory, count, sizeof *copy) : NULL;
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

void *arena_refuse(arena *memory, double bytes) {
    memory->failed = true;
    memory->refused_bytes += bytes;
    return NULL;
}

void arena_explain(const arena *memory, const char *purpose, rondo_error *err) {
    const double megabytes = memory->refused_bytes / 1e6;
    if (memory->spill_error)
        rondo_error_set_errno(err, memory->spill_error,
                              "cannot keep %.1f MB for %s in %s (TMPDIR names another folder)",
                              megabytes, purpose, temporary_folder());
    else
        rondo_error_set(err, "no memory for %s: %.1f MB more were needed", purpose, megabytes);
}

void arena_free(arena *memory) {
    for (struct arena_chunk *chunk = memory->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->cleanup)
            chunk->cleanup(align_up((char *)(chunk + 1), CACHE_LINE));
        if (chunk->size < LEAST_MAPPED)
            free(chunk);
        else
            munmap(chunk, chunk->size);
    }
    *memory = (arena){0};
}
