/* assignments.csv: id, cluster and distance, a line for each row, in input order. */
#ifndef RONDO_KMEANS_ASSIGNMENTS_H
#define RONDO_KMEANS_ASSIGNMENTS_H

#include <rondo/kmeans.h>

#include "store/files.h"

typedef struct labelled_rows {
    const rondo_points *points;
    const int32_t *labels;
    const double *distances;
    size_t rows_before; /**< That the file already has. */
} labelled_rows;

/** Append the rows' lines, after the header if they are the first. Rows without an id get their
 * number, from 0. A failure to write stays in `file`.
 * @param escaped_ids Grows by the ids that a spreadsheet would have run as formulas. */
RONDO_NODISCARD rondo_status assignments_append(output_file *file, rondo_engine *engine,
                                                const labelled_rows *rows, size_t *escaped_ids,
                                                rondo_error *err);

/** The whole file, for the points that were fitted. */
RONDO_NODISCARD rondo_status assignments_write(const char *path, rondo_engine *engine,
                                               const rondo_points *points,
                                               const rondo_kmeans_result *result,
                                               size_t *escaped_ids, rondo_error *err);

#endif
