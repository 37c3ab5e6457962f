#include "seeding.h"

#include "sample.h"

#include <stdlib.h>

void seed_first(const dataset *data, size_t k, double *centers) {
    for (size_t row = 0, taken = 0; taken < k; row++)
        if (dataset_weight(data, row) > 0)
            data->kernel->read_row(&data->view, row, centers + taken++ * data->dim);
}

rondo_status seed_random(const workplace *place, size_t k, double *centers, rondo_error *err) {
    const dataset *data = place->data;
    uint32_t *rows = malloc(k * sizeof *rows);
    if (!rows)
        return rondo_fail(err, RONDO_ENOMEM, "no memory for drawing rows");
    const rondo_status status = sample_list(place, k, rows, err);
    for (size_t center = 0; center < k && status == RONDO_OK; center++)
        data->kernel->read_row(&data->view, rows[center], centers + center * data->dim);
    free(rows);
    return status;
}

rondo_status seed_kmeans_pp(const workplace *place, size_t k, double *centers, rondo_error *err) {
    const size_t sample_size = size_max(24 * k, 4096);
    if (place->data->rows <= 2 * sample_size)
        return seed_greedy(place, k, centers, err);
    dataset sample;
    rondo_status status = sample_for_clusters(place, k, sample_size, centers, &sample, err);
    if (status == RONDO_OK)
        status = seed_greedy(&(workplace){&sample, place->luck, place->reports}, k, centers, err);
    dataset_release(&sample);
    return status;
}
