/* Runs each test of a suite in an empty folder of its own. */
#ifndef RONDO_TEST_STORE_SCRATCH_H
#define RONDO_TEST_STORE_SCRATCH_H

#include "store/files.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch_folder[] = "/tmp/rondo-store-XXXXXX";

static void enter_scratch(void) {
    cr_assert_not_null(mkdtemp(scratch_folder));
    cr_assert_eq(chdir(scratch_folder), 0);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void leave_scratch(void) {
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/** Returns the file's size; 0 if it is missing. */
static size_t read_bytes(const char *path, void *bytes, size_t room) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    const size_t size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

#endif
