#include "fitting.h"

#include "oracle/cases.h"

#include <criterion/criterion.h>
#include <string.h>

rondo_status try_fit(rondo_matrix rows, rondo_kmeans_options options, const double *start,
                     size_t threads, rondo_kmeans_result **result, rondo_error *err) {
    rondo_engine *engine;
    rondo_points *points, *centers = NULL;
    cr_assert_eq(rondo_engine_new(threads, &engine, NULL), RONDO_OK);
    cr_assert_eq(rondo_points_wrap(&rows, &points, NULL), RONDO_OK);
    if (start) {
        const rondo_matrix given = {start, options.k, rows.dim, RONDO_FLOAT64};
        cr_assert_eq(rondo_points_wrap(&given, &centers, NULL), RONDO_OK);
        options.init = RONDO_INIT_GIVEN;
        options.start = centers;
    }
    const rondo_status status = rondo_kmeans_fit(engine, points, &options, result, err);
    rondo_points_free(centers);
    rondo_points_free(points);
    rondo_engine_free(engine);
    return status;
}

rondo_kmeans_result *must_fit(rondo_matrix rows, rondo_kmeans_options options,
                              const double *start) {
    rondo_kmeans_result *result;
    rondo_error err;
    cr_assert_eq(try_fit(rows, options, start, 2, &result, &err), RONDO_OK, "%s", err.message);
    return result;
}

void expect_refusal(rondo_matrix rows, rondo_kmeans_options options, const double *start,
                    rondo_status status, const char *words) {
    rondo_kmeans_result *result;
    rondo_error err = {""};
    cr_expect_eq(try_fit(rows, options, start, 2, &result, &err), status, "%s", words);
    cr_expect_not_null(strstr(err.message, words), "'%s' lacks '%s'", err.message, words);
    cr_expect_null(result);
}

void expect_same_bits(const rondo_kmeans_result *a, const rondo_kmeans_result *b) {
    cr_expect_arr_eq(a->labels, b->labels, a->rows * sizeof *a->labels);
    cr_expect_arr_eq(a->centers, b->centers, a->k * a->dim * sizeof *a->centers);
    cr_expect_eq(a->inertia, b->inertia);
    cr_expect_eq(a->iterations, b->iterations);
    cr_expect_str_eq(a->stop_reason, b->stop_reason);
}

rondo_matrix uniform_rows(size_t rows, size_t dim) {
    float *values = must_alloc(rows * dim, sizeof *values);
    uint64_t state = rows;
    for (size_t i = 0; i < rows * dim; i++)
        values[i] = (float)next_uniform(&state);
    return (rondo_matrix){values, rows, dim, RONDO_FLOAT32};
}
