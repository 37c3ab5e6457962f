/* assignments.csv: id, cluster and distance, a line for each row, in input order. */
#ifndef RONDO_KMEANS_ASSIGNMENTS_H
#define RONDO_KMEANS_ASSIGNMENTS_H

#include <rondo/kmeans.h>

/** Rows without an id get their number, from 0.
 * @param escaped_ids Receives the number of ids that a spreadsheet would have run as formulas. */
RONDO_NODISCARD rondo_status assignments_write(const char *path, rondo_engine *engine,
                                               const rondo_points *points,
                                               const rondo_kmeans_result *result,
                                               size_t *escaped_ids, rondo_error *err);

#endif
