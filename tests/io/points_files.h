/* Writes small inputs into a folder of the test's own, and reads them back. */
#ifndef RONDO_TESTS_POINTS_FILES_H
#define RONDO_TESTS_POINTS_FILES_H

#include <rondo/points.h>

#include <criterion/criterion.h>

/** A suite's .init and .fini: the test runs inside a new folder. */
void files_enter(void);
void files_leave(void);

void put_bytes(const char *name, const void *bytes, size_t size);
void put_text(const char *name, const char *text);
/** Add one gzip member to the file. */
void put_gzip(const char *name, const void *bytes, size_t size);

/** The points last until the next read. @param paths Separated by spaces. */
const rondo_points *must_read(const char *paths, const rondo_read_options *options);
void must_refuse(const char *paths, const rondo_read_options *options, rondo_status status,
                 const char *message_part);
/** Later reads use this many threads. */
void use_threads(size_t threads);

void expect_values(const rondo_points *points, size_t rows, size_t dim, const double *values);
void expect_id(const rondo_points *points, size_t row, const char *id);
void expect_place(const rondo_points *points, size_t row, const char *place);
void expect_note(const rondo_points *points, const char *part);

#define VALUES(...) ((const double[]){__VA_ARGS__})
#define OPTIONS(...) (&(const rondo_read_options){__VA_ARGS__})

#endif
