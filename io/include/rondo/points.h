/* Points read from files: the numbers, and what is known about their rows and columns. */
#ifndef RONDO_POINTS_H
#define RONDO_POINTS_H

#include <rondo/engine.h>
#include <rondo/matrix.h>

typedef struct rondo_points rondo_points;

/** Zero bytes are the defaults. */
typedef struct rondo_read_options {
    const char *columns; /**< Features by name or number from 1, ranges too: "x,y", "2..5". */
    const char *id;      /**< The column to carry as the id, by name or number. */
} rondo_read_options;

/** Read files, in order, as one set of rows. A path may be a folder of shards, a glob, or "-".
 *
 * One plain .npy file is mapped, not copied, and its values are not checked for NaN here.
 * @param options May be NULL. */
RONDO_API RONDO_NODISCARD rondo_status rondo_points_read(rondo_engine *engine,
                                                         const char *const *paths, size_t count,
                                                         const rondo_read_options *options,
                                                         rondo_points **points, rondo_error *err);

/** Points over the caller's array, which must outlive them. */
RONDO_API RONDO_NODISCARD rondo_status rondo_points_wrap(const rondo_matrix *matrix,
                                                         rondo_points **points, rondo_error *err);

RONDO_API void rondo_points_free(rondo_points *points);

RONDO_API const rondo_matrix *rondo_points_matrix(const rondo_points *points);

/** True for delimited text, false for arrays. */
RONDO_API bool rondo_points_is_table(const rondo_points *points);

/** A feature's name in the header, or else its number in the file, from 1. Valid UTF-8. */
RONDO_API const char *rondo_points_column(const rondo_points *points, size_t column);

/** A row's id, byte for byte and not terminated; NULL if the input has no ids. */
RONDO_API const char *rondo_points_id(const rondo_points *points, size_t row, size_t *length);

/** What the reader decided and the user should know, a sentence each; NULL after the last. */
RONDO_API const char *rondo_points_note(const rondo_points *points, size_t index);

/** Say where a row came from, such as "a.npy, row 17" or "a.csv, line 18". */
RONDO_API void rondo_points_locate(const rondo_points *points, size_t row, char *text, size_t size);

#endif
