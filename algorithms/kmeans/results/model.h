/* model.h5: all that is needed to label new rows. */
#ifndef RONDO_KMEANS_MODEL_H
#define RONDO_KMEANS_MODEL_H

#include <rondo/kmeans.h>

#include "arena.h"

RONDO_NODISCARD rondo_status model_write(const char *path, const rondo_points *points,
                                         const rondo_kmeans_result *result, rondo_error *err);

/** Whether the file says that it is a model. */
bool model_is_at(const char *path);

/** The values are allocated in `memory`. */
RONDO_NODISCARD rondo_status model_read_centers(const char *path, arena *memory,
                                                rondo_matrix *centers, rondo_error *err);

#endif
