#include "arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

struct arena_chunk {
    struct arena_chunk *next;
};

static char *align_up(char *pointer, size_t alignment) {
    return pointer + (-(uintptr_t)pointer & (alignment - 1));
}

/* Faulting in 4 KB pages costs more than most passes over them. */
static void ask_for_huge_pages(char *array, size_t bytes) {
#ifdef MADV_HUGEPAGE
    char *first = align_up(array, HUGE_PAGE);
    if (bytes >= 2 * (size_t)HUGE_PAGE)
        madvise(first, (size_t)(array + bytes - first) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

void *arena_alloc(arena *memory, size_t count, size_t size) {
    size_t bytes = 0;
    struct arena_chunk *chunk = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2)
        chunk = calloc(1, sizeof *chunk + CACHE_LINE + size_round_up(bytes, CACHE_LINE));
    if (!chunk) {
        memory->failed = true;
        memory->refused_bytes += (double)count * (double)size;
        return NULL;
    }
    chunk->next = memory->chunks;
    memory->chunks = chunk;
    char *array = align_up((char *)(chunk + 1), CACHE_LINE);
    ask_for_huge_pages(array, bytes);
    return array;
}

void arena_free(arena *memory) {
    for (struct arena_chunk *chunk = memory->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *memory = (arena){0};
}
