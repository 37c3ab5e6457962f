/* Shorthand for fits through the public API. */
#ifndef RONDO_TEST_FITTING_H
#define RONDO_TEST_FITTING_H

#include <rondo/kmeans.h>

#include "arena.h"

#define COLUMN(values) ((rondo_matrix){values, RONDO_COUNT(values), 1, RONDO_FLOAT64})

/** @param start k x dim, or NULL to leave the options' own way to start. */
rondo_status try_fit(rondo_matrix rows, rondo_kmeans_options options, const double *start,
                     size_t threads, rondo_kmeans_result **result, rondo_error *err);

/** The same on two threads; it must succeed. */
rondo_kmeans_result *must_fit(rondo_matrix rows, rondo_kmeans_options options, const double *start);

/** The fit must fail with this status and these words. */
void expect_refusal(rondo_matrix rows, rondo_kmeans_options options, const double *start,
                    rondo_status status, const char *words);

void expect_same_bits(const rondo_kmeans_result *a, const rondo_kmeans_result *b);

/** Uniform float32 rows; the caller frees `data`. */
rondo_matrix uniform_rows(size_t rows, size_t dim);

#endif
