#include "points_files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_PATHS = 8, TEXT_SIZE = 256 };

/* Criterion gives each test a process of its own. */
static char folder[] = "/tmp/rondo-points-XXXXXX";
static size_t thread_count = 2;
static rondo_points *latest;

void files_enter(void) {
    cr_assert_not_null(mkdtemp(folder));
    cr_assert_eq(chdir(folder), 0);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk) {
    (void)facts, (void)type, (void)walk;
    return remove(path);
}

void files_leave(void) {
    rondo_points_free(latest);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void put_bytes(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    cr_assert_not_null(file);
    cr_assert_eq(fwrite(bytes, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
}

void put_text(const char *name, const char *text) {
    put_bytes(name, text, strlen(text));
}

void put_gzip(const char *name, const void *bytes, size_t size) {
    gzFile file = gzopen(name, "ab1");
    cr_assert_not_null(file);
    cr_assert_eq(gzfwrite(bytes, 1, size, file), size);
    cr_assert_eq(gzclose(file), Z_OK);
}

void use_threads(size_t threads) {
    thread_count = threads;
}

static rondo_status read_paths(const char *list, const rondo_read_options *options,
                               rondo_error *err) {
    char copy[TEXT_SIZE], *rest = copy;
    snprintf(copy, sizeof copy, "%s", list);
    const char *paths[MOST_PATHS];
    size_t count = 0;
    while (rest && count < MOST_PATHS)
        paths[count++] = strsep(&rest, " ");
    rondo_engine *engine = NULL;
    cr_assert_eq(rondo_engine_new(thread_count, &engine, NULL), RONDO_OK);
    rondo_points_free(latest);
    const rondo_status status = rondo_points_read(engine, paths, count, options, &latest, err);
    rondo_engine_free(engine);
    return status;
}

const rondo_points *must_read(const char *paths, const rondo_read_options *options) {
    rondo_error err = {""};
    cr_assert_eq(read_paths(paths, options, &err), RONDO_OK, "%s", err.message);
    return latest;
}

void must_refuse(const char *paths, const rondo_read_options *options, rondo_status status,
                 const char *message_part) {
    rondo_error err = {""};
    const rondo_status got = read_paths(paths, options, &err);
    cr_expect(got == status && strstr(err.message, message_part),
              "wanted status %d and \"%s\", got %d and \"%s\"", status, message_part, got,
              err.message);
    cr_expect_null(latest);
}

void expect_values(const rondo_points *points, size_t rows, size_t dim, const double *values) {
    const rondo_matrix *matrix = rondo_points_matrix(points);
    char place[TEXT_SIZE];
    rondo_points_locate(points, 0, place, sizeof place);
    cr_assert(matrix->rows == rows && matrix->dim == dim, "%zu by %zu from %s", matrix->rows,
              matrix->dim, place);
    double *row = malloc(dim * sizeof *row);
    cr_assert_not_null(row);
    size_t wrong = 0;
    for (size_t i = 0; i < rows; i++) {
        rondo_matrix_row(matrix, i, row);
        for (size_t j = 0; j < dim; j++)
            wrong += row[j] != values[i * dim + j];
    }
    free(row);
    cr_expect_eq(wrong, 0, "%zu wrong values from %s", wrong, place);
}

void expect_id(const rondo_points *points, size_t row, const char *id) {
    size_t length = 0;
    const char *found = rondo_points_id(points, row, &length);
    cr_assert_not_null(found);
    cr_expect(length == strlen(id) && !memcmp(found, id, length), "'%.*s' is not '%s'", (int)length,
              found, id);
}

void expect_place(const rondo_points *points, size_t row, const char *place) {
    char found[TEXT_SIZE];
    rondo_points_locate(points, row, found, sizeof found);
    cr_expect_str_eq(found, place);
}

void expect_note(const rondo_points *points, const char *part) {
    bool found = false;
    for (size_t i = 0; rondo_points_note(points, i); i++)
        found |= strstr(rondo_points_note(points, i), part) != NULL;
    cr_expect(found, "no note says \"%s\"", part);
}
