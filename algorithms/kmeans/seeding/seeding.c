#include "seeding.h"

#include "draws.h"
#include "sample.h"

#include <string.h>

rondo_status seed_first(const dataset *data, size_t k, double *centers, rondo_error *err) {
    memset(centers, 0, k * data->dim * sizeof *centers);
    for (size_t row = 0, center = data->usable.first; row < data->rows && center < k; row++) {
        dataset_pace(data, row);
        if (dataset_weight(data, row) > 0)
            dataset_read_row(data, row, centers + center++ * data->dim);
    }
    return rondo_ranks_sum(data->ranks, centers, k * data->dim, err);
}

static rondo_status read_drawn(const dataset *data, const drawn_rows *drawn, double *centers,
                               rondo_error *err) {
    rondo_span span;
    RONDO_TRY(rondo_ranks_span(data->ranks, drawn->count, &span, err));
    memset(centers, 0, span.total * data->dim * sizeof *centers);
    for (size_t i = 0; i < drawn->count; i++)
        dataset_read_row(data, drawn->rows[i], centers + (span.first + i) * data->dim);
    return rondo_ranks_sum(data->ranks, centers, span.total * data->dim, err);
}

rondo_status seed_random(const workplace *place, size_t k, double *centers, rondo_error *err) {
    arena memory = {0};
    drawn_rows drawn;
    rondo_status status = draws_take(place, k, &memory, &drawn, err);
    if (status == RONDO_OK)
        status = read_drawn(place->data, &drawn, centers, err);
    arena_free(&memory);
    return status;
}

rondo_status seed_kmeans_pp(const workplace *place, size_t k, double *centers, rondo_error *err) {
    const size_t sample_size = size_max(24 * k, 4096);
    if (place->data->share.total <= 2 * sample_size)
        return seed_greedy(place, k, greed_for(k), centers, err);
    dataset sample;
    rondo_status status = sample_for_clusters(place, k, sample_size, centers, &sample, err);
    if (status == RONDO_OK)
        status = seed_greedy(&(workplace){&sample, place->luck, place->reports}, k, greed_for(k),
                             centers, err);
    dataset_release(&sample);
    return status;
}
