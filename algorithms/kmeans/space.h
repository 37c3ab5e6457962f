/* The space in which a fit measures: the rows after scaling and, for cosine, normalizing. */
#ifndef RONDO_SPACE_H
#define RONDO_SPACE_H

#include <rondo/kmeans.h>

#include "lloyd/dataset.h"

#include <math.h>

/** The points as they are stored, not yet prepared. `kernel` must exist. They are taken for all the
 * rows there are, unless the caller sets `ranks`. */
dataset space_over(rondo_engine *engine, const rondo_points *points, const char *kernel);

/** Check the weights, which may be NULL, give them to the rows, and count the rows. */
RONDO_NODISCARD rondo_status space_take_weights(dataset *data, const double *weights,
                                                rondo_error *err);

/** The same, and refuse rows that have no weight at all. */
RONDO_NODISCARD rondo_status space_weigh(dataset *data, const double *weights, rondo_error *err);

/** Find the scaling that gives each column a weighted mean of 0 and a variance of 1. A constant
 * column gets the factor 1. */
RONDO_NODISCARD rondo_status space_find_scaling(const dataset *data, double *offsets,
                                                double *factors, rondo_error *err);

/** View the rows through the model's scaling and metric; its centers play no part. For cosine, a
 * zero row is refused. Call dataset_prepare next if the filters are needed, and dataset_release. */
RONDO_NODISCARD rondo_status space_enter(dataset *data, const rondo_kmeans_model *model,
                                         rondo_error *err);

/** Fail for a row that has no direction. */
RONDO_NODISCARD rondo_status space_refuse_zero(const dataset *data, size_t row, rondo_error *err);

/** A sum of squared distances in the space, as the metric reports it. */
static inline double space_inertia(rondo_metric metric, double squares) {
    return metric == RONDO_COSINE ? squares / 2 : squares;
}

/** One squared distance, as users see it: Euclidean, or 1 - cos. */
static inline double space_distance(rondo_metric metric, double square) {
    return metric == RONDO_COSINE ? space_inertia(metric, square) : sqrt(square);
}

#endif
