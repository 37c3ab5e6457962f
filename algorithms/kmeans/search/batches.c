#include "search.h"

#include "../lloyd/lloyd.h"
#include "../lloyd/means.h"
#include "../seeding/sample.h"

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
    double *weights; /* in this batch */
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
            mean[j] = center[j] + (mean[j] - center[j]) * share;
        if (data->spherical && !means_normalize(data, mean))
            continue;
        change += self->weights[c] * data->kernel->distance(mean, center, data->dim);
        memcpy(center, mean, data->dim * sizeof *center);
    }
    return change;
}

static rondo_status take_batch(const batching *self, rondo_kmeans_round *report, rondo_error *err) {
    const dataset *data = self->place->data;
    for (size_t i = 0; i < self->size; i++)
        do
            self->rows[i] = (uint32_t)chance_below(self->place->luck, data->rows);
        while (dataset_weight(data, self->rows[i]) == 0);
    dataset batch;
    lloyd run = {0};
    rondo_status status = sample_rows(data, self->rows, self->size, NULL, self->k, &batch, err);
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
