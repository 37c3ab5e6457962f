#include <rondo/kmeans_apply.h>

#include "fitting.h"
#include "oracle/cases.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static rondo_engine *engine;

static void start_engine(void) {
    cr_assert_eq(rondo_engine_new(2, &engine, NULL), RONDO_OK);
}

static void stop_engine(void) {
    rondo_engine_free(engine);
}

TestSuite(applying, .init = start_engine, .fini = stop_engine);

static rondo_kmeans_labeller *must_pack(rondo_kmeans_model model, const char *kernel) {
    rondo_kmeans_labeller *labeller;
    rondo_error err;
    cr_assert_eq(rondo_kmeans_labeller_new(&model, kernel, &labeller, &err), RONDO_OK, "%s",
                 err.message);
    return labeller;
}

static void expect_labels(const rondo_kmeans_model *model, const rondo_matrix *rows,
                          const int32_t *expected, const char *name) {
    const size_t size = rows->rows * sizeof(int32_t);
    int32_t *found = must_alloc(rows->rows, sizeof *found);
    for (size_t i = 0; rondo_kmeans_kernel(i); i++) {
        rondo_kmeans_labeller *labeller = must_pack(*model, rondo_kmeans_kernel(i));
        cr_assert_eq(rondo_kmeans_label(engine, labeller, rows, found, NULL), RONDO_OK, "%s", name);
        cr_expect_arr_eq(found, expected, size, "%s on %s", name, rondo_kmeans_kernel(i));
        memset(found, 0, size);
        cr_assert_eq(rondo_kmeans_label_few(labeller, rows, found, NULL), RONDO_OK, "%s", name);
        cr_expect_arr_eq(found, expected, size, "%s on %s", name, rondo_kmeans_kernel(i));
        rondo_matrix one = {rows->data, 1, rows->dim, rows->type};
        for (size_t row = 0; row < rows->rows && row < 300; row++) {
            one.data = (const char *)rows->data + row * one.dim * rondo_type_size(one.type);
            found[row] =
                rondo_kmeans_label_few(labeller, &one, found + row, NULL) ? -1 : found[row];
        }
        cr_expect_arr_eq(found, expected, size, "%s, row by row", name);
        rondo_kmeans_labeller_free(labeller);
    }
    free(found);
}

Test(applying, labels_are_those_of_the_reference) {
    for (size_t number = 0; number < CASE_COUNT; number++) {
        test_case made;
        case_make(number, &made);
        made.task.max_iter = 0;
        solution expected = reference_lloyd(&made.task);
        const rondo_kmeans_model model = {made.task.k,     made.task.dim,     RONDO_EUCLIDEAN,
                                          made.task.start, made.view.offsets, made.view.factors};
        const rondo_matrix scaled = {made.task.values, made.task.rows, model.dim, RONDO_FLOAT64};
        const rondo_kmeans_model plain = {model.k, model.dim, .centers = model.centers};
        if (made.view.row_factors)
            expect_labels(&plain, &scaled, expected.labels, made.name);
        else
            expect_labels(&model, &made.view.matrix, expected.labels, made.name);
        solution_free(&expected);
        case_free(&made);
    }
}

Test(applying, short_rows_among_many_centers_get_the_labels_of_the_reference) {
    enum { ROWS = 3000, K = 150 };
    for (size_t dim = 1; dim <= 4; dim++) {
        const rondo_matrix rows = uniform_rows(ROWS, dim);
        double *values = must_alloc(ROWS * dim, sizeof *values);
        for (size_t row = 0; row < ROWS; row++)
            rondo_matrix_row(&rows, row, values + row * dim);
        const problem task = {.values = values, .rows = ROWS, .dim = dim, .k = K, .start = values};
        const rondo_kmeans_model model = {K, dim, .centers = values};
        solution expected = reference_lloyd(&task);
        expect_labels(&model, &rows, expected.labels, "boxes");

        rondo_kmeans_labeller *labeller = must_pack(model, NULL);
        rondo_error err;
        ((float *)rows.data)[2000 * dim] = NAN;
        cr_expect_eq(rondo_kmeans_label(engine, labeller, &rows, expected.labels, &err),
                     RONDO_EDATA);
        cr_expect_str_eq(err.message, "row 2001, column 1: the value is NaN");
        rondo_kmeans_labeller_free(labeller);
        solution_free(&expected);
        free(values);
        free((void *)rows.data);
    }
}

Test(applying, a_row_that_overflows_is_refused_among_rows_that_nearly_do) {
    enum { ROWS = 600, DIM = 8 };
    static double values[ROWS][DIM];
    uint64_t state = 1;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t j = 0; j < DIM; j++)
            values[row][j] = next_normal(&state) * 1e145;
    values[7][0] = 1e156;
    rondo_kmeans_labeller *labeller =
        must_pack((rondo_kmeans_model){3, DIM, .centers = values[0]}, NULL);
    int32_t labels[ROWS];
    const rondo_matrix rows = {values, ROWS, DIM, RONDO_FLOAT64};
    cr_expect_eq(rondo_kmeans_label(engine, labeller, &rows, labels, NULL), RONDO_EDATA);
    rondo_kmeans_labeller_free(labeller);
}

Test(applying, a_model_repeats_its_fit_in_every_space) {
    const rondo_matrix rows = uniform_rows(1500, 70);
    enum { K = 20 };
    int32_t *labels = must_alloc(rows.rows, sizeof *labels);
    double *table = must_alloc(rows.rows * K, sizeof *table);
    double *nearest = must_alloc(rows.rows, sizeof *nearest);
    rondo_points *points;
    cr_assert_eq(rondo_points_wrap(&rows, &points, NULL), RONDO_OK);
    for (unsigned space = 0; space < 4; space++) {
        rondo_kmeans_options options = rondo_kmeans_defaults(K);
        options.init = RONDO_INIT_FIRST;
        options.max_iter = 3;
        options.metric = space & 1 ? RONDO_COSINE : RONDO_EUCLIDEAN;
        options.standardize = space & 2;
        rondo_kmeans_result *fit = must_fit(rows, options, NULL);
        expect_labels(&fit->model, &rows, fit->labels, "a fit");

        rondo_kmeans_labeller *labeller = must_pack(fit->model, NULL);
        double inertia;
        cr_assert_eq(rondo_kmeans_inertia(engine, labeller, &rows, NULL, labels, &inertia, NULL),
                     RONDO_OK);
        cr_expect_eq(inertia, fit->inertia);
        cr_assert_eq(rondo_kmeans_transform(engine, labeller, &rows, RONDO_FLOAT64, table, NULL),
                     RONDO_OK);
        cr_assert_eq(rondo_kmeans_distances(engine, points, fit, nearest, NULL), RONDO_OK);
        for (size_t row = 0; row < rows.rows; row++)
            cr_assert_eq(table[row * K + (size_t)labels[row]], nearest[row], "row %zu", row);
        rondo_kmeans_labeller_free(labeller);
        rondo_kmeans_result_free(fit);
    }
    rondo_points_free(points);
    free(nearest);
    free(table);
    free(labels);
    free((void *)rows.data);
}

Test(applying, learning_keeps_running_means) {
    const double start[] = {0, 10, 100}, batch[] = {1, 3, 12}, weights[] = {1, 1, 3};
    double seen[] = {2, 0, 5}, centers[3];
    rondo_kmeans_labeller *labeller = must_pack((rondo_kmeans_model){3, 1, .centers = start}, NULL);
    cr_assert_eq(rondo_kmeans_learn(engine, labeller, &COLUMN(batch), weights, seen, centers, NULL),
                 RONDO_OK);
    cr_expect_arr_eq(centers, ((double[]){1, 12, 100}), sizeof centers);
    cr_expect_arr_eq(seen, ((double[]){4, 3, 5}), sizeof seen);
    rondo_kmeans_labeller_free(labeller);
}

Test(applying, bad_rows_and_models_are_refused) {
    const struct {
        double value;
        const char *words;
    } bad[] = {{NAN, "row 70, column 1: the value is NaN"},
               {-INFINITY, "row 70, column 1: the value is infinite"},
               {1e200, "row 70, column 1: 1e+200 is too large"},
               {0, "row 70: the row is zero"}};
    rondo_kmeans_model model = {2, 1, RONDO_COSINE, (double[]){-1, 1}};
    rondo_kmeans_labeller *labeller = must_pack(model, NULL), *refused;
    double values[70];
    int32_t labels[70];
    rondo_error err;
    for (size_t i = 0; i < RONDO_COUNT(bad); i++) {
        for (size_t row = 0; row < RONDO_COUNT(values); row++)
            values[row] = row + 1 < RONDO_COUNT(values) ? 1 : bad[i].value;
        cr_expect_eq(rondo_kmeans_label_few(labeller, &COLUMN(values), labels, &err), RONDO_EDATA);
        cr_expect(strstr(err.message, bad[i].words), "%s", err.message);
    }
    const rondo_matrix wide = {values, 1, 2, RONDO_FLOAT64};
    cr_expect_eq(rondo_kmeans_label(engine, labeller, &wide, labels, NULL), RONDO_EDATA);
    model.centers = (double[]){1, NAN};
    cr_expect_eq(rondo_kmeans_labeller_new(&model, NULL, &refused, NULL), RONDO_EDATA);
    cr_expect_null(refused);
    rondo_kmeans_labeller_free(labeller);
}
