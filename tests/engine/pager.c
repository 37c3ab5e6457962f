/* Which of a caller's pages the pager gives back. The commands' tests cover the budget itself. */
#include "pager.h"
#include "temporary.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 16 << 20 };

static char *written_mapping(int flags) {
    const int file = temporary_open();
    cr_assert_eq(ftruncate(file, SIZE), 0);
    char *array = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, flags, file, 0);
    cr_assert_neq(array, MAP_FAILED);
    close(file);
    return memset(array, 7, SIZE);
}

/* A plan gives back all that it can before it refuses a budget. Unmaps the array. */
static bool is_given_back(char *array) {
    pager *pages = pager_new();
    arena memory = {0};
    const size_t before = pager_resident();
    pager_adopt(pages, &memory, array, SIZE);
    cr_assert_eq(pager_plan(pages, &memory, 1, (memory_needs){0}, NULL), RONDO_ENOMEM);
    const bool shrunk = pager_resident() + SIZE / 2 < before;
    cr_expect(array[0] == 7 && array[SIZE - 1] == 7);
    arena_free(&memory);
    pager_release(pages);
    munmap(array, SIZE);
    return shrunk;
}

Test(pager, a_shared_mapping_is_given_back_even_in_pieces) {
    char *array = written_mapping(MAP_SHARED);
    cr_assert_eq(madvise(array, SIZE / 4, MADV_RANDOM), 0);
    cr_expect(is_given_back(array));
}

Test(pager, private_changes_are_kept) {
    cr_expect_not(is_given_back(written_mapping(MAP_PRIVATE)));
    cr_expect_not(is_given_back(written_mapping(MAP_PRIVATE | MAP_ANONYMOUS)));
}
