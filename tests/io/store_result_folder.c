#include "store/result_folder.h"
#include "store_scratch.h"

#include <string.h>

TestSuite(result_folder, .init = enter_scratch, .fini = leave_scratch);

static const char *const own[] = {"a", "b", "stale", "rounds/[0-9]*/part", NULL};

static void put(const char *path, const char *text) {
    cr_assert_eq(path_make_parents(path, NULL), RONDO_OK);
    cr_assert_eq(file_write(path, text, strlen(text), NULL), RONDO_OK);
}

static void expect_text(const char *path, const char *expected) {
    char text[16] = "";
    read_bytes(path, text, sizeof text - 1);
    cr_expect_str_eq(text, expected, "%s holds '%s'", path, text);
}

static result_folder *open_folder(const char *path) {
    result_folder *folder;
    rondo_error err;
    cr_assert_eq(result_folder_open(path, own, &folder, &err), RONDO_OK, "%s", err.message);
    return folder;
}

static void stage(const result_folder *folder, const char *name) {
    char path[PATH_MAX];
    cr_assert_eq(result_folder_stage(folder, name, path, NULL), RONDO_OK);
    put(path, "new");
}

static void expect_new_result(void) {
    expect_text("out/a", "new");
    expect_text("out/b", "new");
    cr_expect(path_exists("out/_SUCCESS"));
    cr_expect_not(path_exists("out/stale") || path_exists("out/.rondo-staged") ||
                  path_exists("out/.rondo-ready") || path_exists("out/.rondo-moving"));
}

Test(result_folder, commit_replaces_own_files_only) {
    const char *const earlier[] = {"out/a", "out/stale", "out/rounds/9/part", "out/rounds/notes",
                                   "out/notes"};
    for (size_t i = 0; i < 5; i++)
        put(earlier[i], "old");
    result_folder *folder = open_folder("out/");
    stage(folder, "a");
    stage(folder, "b");
    stage(folder, "rounds/1/part");
    expect_text("out/a", "old");
    cr_assert_eq(result_folder_commit(folder, NULL), RONDO_OK);
    result_folder_close(folder);
    expect_new_result();
    expect_text("out/rounds/1/part", "new");
    expect_text("out/rounds/notes", "old");
    expect_text("out/notes", "old");
    cr_expect_not(path_exists("out/rounds/9"));
}

Test(result_folder, completes_a_commit_cut_while_removing) {
    put("out/b", "old");
    put("out/stale", "old");
    put("out/.rondo-ready/a", "new");
    put("out/.rondo-ready/b", "new");
    put("out/.rondo-ready/_SUCCESS", "");
    result_folder_close(open_folder("out"));
    expect_new_result();
}

Test(result_folder, completes_a_commit_cut_while_moving) {
    put("out/a", "new");
    put("out/.rondo-moving/b", "new");
    put("out/.rondo-moving/_SUCCESS", "");
    cr_assert_eq(path_make_parents("out/.rondo-moving/rounds/3/", NULL), RONDO_OK);
    result_folder_close(open_folder("out"));
    expect_new_result();
}

Test(result_folder, discard_keeps_what_it_is_told_to) {
    result_folder *folder = open_folder("out");
    stage(folder, "stale");
    stage(folder, "rounds/1/part");
    cr_assert_eq(result_folder_discard(folder, own[3], NULL), RONDO_OK);
    cr_expect_not(path_exists("out/.rondo-staged/stale"));
    cr_expect(path_exists("out/.rondo-staged/rounds/1/part"));
    cr_assert_eq(result_folder_discard(folder, NULL, NULL), RONDO_OK);
    result_folder_close(folder);
    cr_expect_not(path_exists("out"));
}

Test(result_folder, its_name_is_no_pattern) {
    put("other/a", "old");
    result_folder *folder = open_folder("*");
    cr_expect_not(result_folder_holds(folder, "a"));
    stage(folder, "a");
    cr_assert_eq(result_folder_commit(folder, NULL), RONDO_OK);
    result_folder_close(folder);
    expect_text("other/a", "old");
    expect_text("*/a", "new");
}

Test(result_folder, one_run_at_a_time) {
    result_folder *first = open_folder("out"), *second;
    cr_expect_eq(result_folder_open("out", own, &second, NULL), RONDO_EIO);
    cr_expect(path_exists("out"));
    result_folder_close(first);
    result_folder_close(open_folder("out"));
}

Test(result_folder, protects_the_input_under_any_name) {
    put("out/a", "old");
    put("out/points", "old");
    cr_assert_eq(symlink("out/a", "link"), 0);
    result_folder *folder = open_folder("out");
    const char *const refused[] = {"out/a", "./out/../out/a", "link", "out/*", "out"};
    for (size_t i = 0; i < 5; i++)
        cr_expect_eq(result_folder_protect(folder, refused[i], NULL), RONDO_EINVAL, "%s",
                     refused[i]);
    cr_expect_eq(result_folder_protect(folder, "out/points", NULL), RONDO_OK);
    result_folder_close(folder);
}
