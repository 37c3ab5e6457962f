#include "search.h"

#include "../lloyd/lloyd.h"
#include "../lloyd/means.h"
#include "../seeding/sample.h"

#include <gsl/gsl_interp.h>
#include <math.h>
#include <string.h>

/* One batch may miss the clusters that still move, so this many in a row must be below tol. */
enum { CALM_BATCHES = 10 };

typedef struct batching {
    const workplace *place;
    size_t k, size;
    double *centers, *means, *seen; /* seen: the weight that each center has had */
    uint32_t *rows;
    int32_t *labels;
    double *weights;       /* in this batch */
    double *weight_before; /* each row, and past the last; NULL without weights */
} batching;

/* Returns CHANGE, by this batch's weights. */
static double blend(const batching *self) {
    const dataset *data = self->place->data;
    double change = 0;
    for (size_t c = 0; c < self->k; c++) {
        if (self->weights[c] == 0)
            continue;
        double *center = self->centers + c * data->dim, *mean = self->means + c * data->dim;
        self->seen[c] += self->weights[c];
        const double share = self->weights[c] / self->seen[c];
        for (size_t j = 0; j < data->dim; j++)
            mean[j] = share == 1 ? mean[j] : center[j] + (mean[j] - center[j]) * share;
        if (data->spherical && !means_normalize(data, mean))
            continue;
        change += self->weights[c] * data->kernel->distance(mean, center, data->dim);
        memcpy(center, mean, data->dim * sizeof *center);
    }
    return change;
}

/* As likely as its weight makes it, so that the rows of a batch all count the same. */
static uint32_t draw_row(const batching *self) {
    const size_t rows = self->place->data->rows;
    if (!self->weight_before)
        return (uint32_t)chance_below(self->place->luck, rows);
    const double share = (double)(chance_bits(self->place->luck) >> 11) * 0x1p-53;
    return (uint32_t)gsl_interp_bsearch(self->weight_before, share * self->weight_before[rows], 0,
                                        rows);
}

static rondo_status take_batch(const batching *self, rondo_kmeans_round *report, rondo_error *err) {
    dataset unweighted = *self->place->data;
    unweighted.view.weights = NULL;
    for (size_t i = 0; i < self->size; i++)
        self->rows[i] = draw_row(self);
    dataset batch;
    lloyd run = {0};
    rondo_status status =
        sample_rows(&unweighted, self->rows, self->size, NULL, self->k, &batch, err);
    batch.spherical = false; /* the blend is normalized, not the batch's mean */
    if (status == RONDO_OK)
        status = lloyd_open(&run, &batch, self->k, self->centers, self->labels, err);
    if (status == RONDO_OK)
        status = lloyd_step(&run, err);
    measurement found = {.weights = self->weights};
    const clustering clusters = lloyd_clustering(&run);
    if (status == RONDO_OK)
        status = measure_clusters(&batch, &clusters, &found, err);
    if (status == RONDO_OK) {
        lloyd_copy_next_centers(&run, self->means);
        report->change = blend(self);
        report->inertia = found.inertia;
        report->centers = (int64_t)found.occupied;
    }
    lloyd_close(&run);
    dataset_release(&batch);
    return status;
}

rondo_status search_batches(const workplace *place, const rondo_kmeans_options *options,
                            double *centers, size_t *iterations, const char **stop_reason,
                            rondo_error *err) {
    const size_t k = options->k, size = size_min(options->batch_size, place->data->rows);
    arena memory = {0};
    batching self = {.place = place,
                     .k = k,
                     .size = size,
                     .means = arena_alloc(&memory, k * place->data->dim, sizeof(double)),
                     .seen = arena_alloc(&memory, k, sizeof(double)),
                     .rows = arena_alloc(&memory, size, sizeof(uint32_t)),
                     .labels = arena_alloc(&memory, size, sizeof(int32_t)),
                     .weights = arena_alloc(&memory, k, sizeof(double))};
    self.centers = centers;
    const dataset *data = place->data;
    if (data->view.weights)
        self.weight_before = arena_alloc(&memory, data->rows + 1, sizeof(double));
    for (size_t row = 0; self.weight_before && row < data->rows; row++)
        self.weight_before[row + 1] = self.weight_before[row] + dataset_weight(data, row);
    rondo_status status = arena_check(&memory, "the batches", err);
    *stop_reason = "max_iter";
    size_t calm = 0;
    for (*iterations = 0;
         status == RONDO_OK && *iterations < options->max_iter && calm < CALM_BATCHES;) {
        const double start = rondo_seconds();
        rondo_kmeans_round report = {.phase = "batch", .number = ++*iterations};
        status = take_batch(&self, &report, err);
        report.seconds = rondo_seconds() - start;
        calm = report.change < options->tol * report.inertia ? calm + 1 : 0;
        if (status == RONDO_OK)
            status = reporter_round(
                place->reports, (rondo_kmeans_progress){report, .round_limit = options->max_iter},
                err);
    }
    if (calm == CALM_BATCHES)
        *stop_reason = "tolerance";
    arena_free(&memory);
    return status;
}
