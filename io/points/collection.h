/* The inside of rondo_points, and how a reader adds a file's rows to it. */
#ifndef RONDO_POINTS_COLLECTION_H
#define RONDO_POINTS_COLLECTION_H

#include <rondo/points.h>

#include "arena.h"
#include "input.h"
#include "selection.h"

/** Where a run of rows came from. */
typedef struct origin {
    const char *file;
    size_t first_row;       /**< In the whole input. */
    size_t first_line;      /**< From 1; 0 for an array. */
    const size_t *row_line; /**< Each row's line, or NULL if the rows are on consecutive lines. */
    size_t rows_before;     /**< Of an array: its rows that went into earlier batches. */
} origin;

struct rondo_points {
    rondo_matrix matrix;
    buffer values; /**< The matrix, unless it is the caller's or lies in `kept`. */
    input kept;
    bool is_table;
    const char **names; /**< Of the features. */
    rondo_columns columns;
    double *weights;
    buffer ids;     /**< One after another. */
    buffer id_ends; /**< A size_t for each row, if there are ids. */
    buffer origins; /**< In order of rows. */
    buffer notes;   /**< Each ended by a zero byte. */
    buffer files;   /**< The same. */
    arena memory;
    arena row_memory; /**< For what goes when the rows go. */
};

/** Add `shape->rows` rows for the caller to fill at `*values`. If the earlier rows have another
 * type, all become float64: see `points->matrix.type`. Another width is an error. */
RONDO_NODISCARD rondo_status collection_extend(rondo_points *points, const char *file,
                                               const rondo_matrix *shape, void **values,
                                               rondo_error *err);

/** Name the features, unless an earlier file has.
 * @param file    Its names must last.
 * @param columns Each feature's column in the file, from 0; NULL if all are used. */
RONDO_NODISCARD rondo_status collection_name(rondo_points *points, const column_set *file,
                                             const size_t *columns, rondo_error *err);

/** Forget the rows and the notes, but not the columns. */
void collection_clear(rondo_points *points);

RONDO_NODISCARD rondo_status collection_add_origin(rondo_points *points, origin place,
                                                   rondo_error *err);

/** Tell the user something, in printf style. */
RONDO_NODISCARD rondo_status collection_note(rondo_points *points, rondo_error *err,
                                             const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
