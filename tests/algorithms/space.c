/* Weights, cosine and scaling, with answers worked out on paper. */
#include "fitting.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

Test(space, light_rows_do_not_attract_a_center) {
    static const double ROWS[] = {1, 1, 5, 5, 100, 100};
    rondo_kmeans_options options = rondo_kmeans_defaults(2);
    options.weights = (double[]){1e8, 1e8, 1e8, 1e8, 1e-8, 1e-8};
    for (options.init = 0; options.init <= RONDO_INIT_RANDOM; options.init++) {
        rondo_kmeans_result *result = must_fit(COLUMN(ROWS), options, NULL);
        cr_expect_float_eq(fmin(result->centers[0], result->centers[1]), 1, 1e-9);
        cr_expect_float_eq(fmax(result->centers[0], result->centers[1]), 5, 1e-9);
        rondo_kmeans_result_free(result);
    }
}

Test(space, weights_count_in_the_mean_and_the_inertia) {
    rondo_kmeans_options options = rondo_kmeans_defaults(1);
    options.weights = (double[]){1, 3};
    rondo_kmeans_result *result = must_fit(COLUMN(((double[]){0, 2})), options, NULL);
    cr_expect_eq(result->centers[0], 1.5);
    cr_expect_eq(result->inertia, 3);
    rondo_kmeans_result_free(result);
}

Test(space, a_row_of_weight_zero_is_labelled_but_never_a_seed) {
    static const double ROWS[] = {-1000, 0, 1000, 10};
    rondo_kmeans_options options = rondo_kmeans_defaults(2);
    options.weights = (double[]){0, 1, 0, 1};
    options.max_iter = 0;
    for (options.init = 0; options.init < RONDO_INIT_GIVEN; options.init++)
        for (options.seed = 0; options.seed < 8; options.seed++) {
            rondo_kmeans_result *result = must_fit(COLUMN(ROWS), options, NULL);
            cr_expect(result->centers[result->labels[0]] == 0 &&
                      result->centers[result->labels[2]] == 10);
            cr_expect_eq(result->inertia, 0);
            rondo_kmeans_result_free(result);
        }
}

Test(space, bad_weights_are_refused) {
    static const double ROWS[] = {1, 2, 3};
    rondo_kmeans_options options = rondo_kmeans_defaults(2);
    options.weights = (double[]){1, -1, 1};
    expect_refusal(COLUMN(ROWS), options, NULL, RONDO_EDATA, "row 2: the weight is -1");
    options.weights = (double[]){1, 1, NAN};
    expect_refusal(COLUMN(ROWS), options, NULL, RONDO_EDATA, "row 3");
    options.weights = (double[]){1e-60, 1e-60, 1e-60};
    expect_refusal(COLUMN(((double[]){0, 1e-136, 1e-135})), options, NULL, RONDO_EDATA,
                   "underflow");
    options.weights = (double[]){0, 0, 0};
    expect_refusal(COLUMN(ROWS), options, NULL, RONDO_EDATA, "every weight is 0");
    options.weights = (double[]){0, 1, 0};
    expect_refusal(COLUMN(ROWS), options, NULL, RONDO_EDATA, "only 1 row with a weight");
}

Test(space, cosine_ignores_lengths_and_refuses_a_zero_row) {
    static const double ROWS[] = {100, 0, 0, 1, 0, 0};
    rondo_kmeans_options options = rondo_kmeans_defaults(1);
    options.metric = RONDO_COSINE;
    rondo_kmeans_result *result =
        must_fit((rondo_matrix){ROWS, 2, 2, RONDO_FLOAT64}, options, NULL);
    cr_expect_float_eq(result->centers[0], M_SQRT1_2, 1e-15);
    cr_expect_float_eq(result->centers[1], M_SQRT1_2, 1e-15);
    cr_expect_float_eq(result->inertia, 2 * (1 - M_SQRT1_2), 1e-15);
    rondo_kmeans_result_free(result);
    expect_refusal((rondo_matrix){ROWS, 3, 2, RONDO_FLOAT64}, options, NULL, RONDO_EDATA,
                   "row 3: the row is zero");
}

Test(space, opposite_rows_leave_a_unit_center) {
    rondo_kmeans_options options = rondo_kmeans_defaults(1);
    options.metric = RONDO_COSINE;
    rondo_kmeans_result *result = must_fit(COLUMN(((double[]){3, -5})), options, NULL);
    cr_expect_eq(fabs(result->centers[0]), 1);
    cr_expect_eq(result->inertia, 2);
    rondo_kmeans_result_free(result);
}

/* A huge offset, a tiny column and a constant one. Each varying column adds its rows to the
 * inertia. */
Test(space, standardizing_gives_each_column_unit_variance) {
    static const double ROWS[] = {1e12, 1e-200, 7, 1e12 + 2, 5e-200, 7, 1e12 + 4, 3e-200, 7};
    rondo_kmeans_options options = rondo_kmeans_defaults(1);
    options.standardize = true;
    rondo_kmeans_result *result =
        must_fit((rondo_matrix){ROWS, 3, 3, RONDO_FLOAT64}, options, NULL);
    cr_expect_float_eq(result->inertia, 6, 1e-12);
    cr_expect_eq(result->centers[0], 1e12 + 2);
    cr_expect_eq(result->centers[2], 7);
    cr_expect_float_eq(result->model.factors[0], sqrt(3.0 / 8), 1e-15);
    cr_expect_eq(result->model.factors[2], 1);
    rondo_kmeans_result_free(result);
}

Test(space, a_model_labels_its_own_rows_as_the_fit_did) {
    const rondo_matrix rows = uniform_rows(3000, 40);
    rondo_kmeans_options options = rondo_kmeans_defaults(20);
    options.standardize = true;
    options.metric = RONDO_COSINE;
    options.search = 1;
    rondo_kmeans_result *result = must_fit(rows, options, NULL);
    rondo_engine *engine;
    rondo_points *points;
    static int32_t labels[3000];
    static double distances[3000];
    cr_assert_eq(rondo_engine_new(1, &engine, NULL), RONDO_OK);
    cr_assert_eq(rondo_points_wrap(&rows, &points, NULL), RONDO_OK);
    cr_assert_eq(rondo_kmeans_assign(engine, &result->model, points, NULL, labels, distances, NULL),
                 RONDO_OK);
    cr_expect_arr_eq(labels, result->labels, sizeof labels);
    double total = 0;
    for (size_t row = 0; row < rows.rows; row++)
        total += distances[row];
    cr_expect_float_eq(total, result->inertia, 1e-9);
    rondo_points_free(points);
    rondo_engine_free(engine);
    rondo_kmeans_result_free(result);
    free((void *)rows.data);
}
