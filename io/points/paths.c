#include "paths.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Numbers in names compare by value. strverscmp would read "010" as a fraction, before "09". */
static int natural_order(const char *first, const char *second) {
    const char *a = first, *b = second;
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            char *after_a = NULL, *after_b = NULL;
            const unsigned long long x = strtoull(a, &after_a, 10), y = strtoull(b, &after_b, 10);
            if (x != y)
                return x < y ? -1 : 1;
            a = after_a;
            b = after_b;
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            break;
        }
    }
    return *a == *b ? strcmp(first, second) : (unsigned char)*a - (unsigned char)*b;
}

static int compare_paths(const void *a, const void *b) {
    return natural_order(*(char *const *)a, *(char *const *)b);
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return natural_order((*a)->d_name, (*b)->d_name);
}

static bool is_shard(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return *name != '_' && *name != '.';
}

static bool is_table_log(const char *name) {
    return !strcmp(name, "_delta_log") || !strcmp(name, ".hoodie");
}

static rondo_status add_path(const char *path, rondo_buffer *files, rondo_error *err);

// NOLINTNEXTLINE(misc-no-recursion): the system's limits on paths and links bound the depth
static rondo_status add_folder(const char *folder, rondo_buffer *files, rondo_error *err) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, compare_entries);
    if (count < 0)
        return rondo_fail_errno(err, errno, "cannot list %s", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    rondo_status status = RONDO_OK;
    for (int i = 0; i < count; i++) {
        if (status == RONDO_OK && is_table_log(entries[i]->d_name))
            status = rondo_fail(err, RONDO_EDATA,
                                "%s is a Delta or Hudi table, whose files may hold deleted rows; "
                                "export it as Parquet, or name its current files",
                                folder);
        if (status == RONDO_OK && is_shard(entries[i]->d_name)) {
            char path[PATH_MAX + NAME_MAX + 2];
            snprintf(path, sizeof path, "%s%s%s", folder, slash, entries[i]->d_name);
            status = add_path(path, files, err);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

// NOLINTNEXTLINE(misc-no-recursion)
static rondo_status add_path(const char *path, rondo_buffer *files, rondo_error *err) {
    struct stat facts;
    if (stat(path, &facts))
        return rondo_fail_errno(err, errno, "cannot open %s", path);
    if (S_ISDIR(facts.st_mode))
        return add_folder(path, files, err);
    return buffer_append(files, path, strlen(path) + 1, err);
}

static rondo_status add_matches(const char *pattern, rondo_buffer *files, rondo_error *err) {
    glob_t found = {0};
    const int result = glob(pattern, GLOB_NOSORT, NULL, &found);
    rondo_status status = RONDO_OK;
    if (result == 0)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    else
        status = rondo_fail(err, RONDO_EIO, "no file matches %s", pattern);
    for (size_t i = 0; status == RONDO_OK && i < found.gl_pathc; i++)
        if (is_shard(found.gl_pathv[i]))
            status = add_path(found.gl_pathv[i], files, err);
    globfree(&found);
    return status;
}

rondo_status paths_expand(const char *path, rondo_buffer *files, rondo_error *err) {
    if (!strcmp(path, "-"))
        return buffer_append(files, path, sizeof "-", err);
    const size_t before = files->size;
    struct stat facts;
    const bool is_glob = strpbrk(path, "*?[") && stat(path, &facts);
    RONDO_TRY(is_glob ? add_matches(path, files, err) : add_path(path, files, err));
    if (files->size == before)
        return rondo_fail(err, RONDO_EDATA,
                          "%s holds no data files (names that start with _ or . are skipped)",
                          path);
    return RONDO_OK;
}
