#include "seeding.h"

#include "sample.h"

#include <stdlib.h>

rondo_status seed_first(const dataset *data, size_t k, double *centers, rondo_error *err) {
    size_t taken = 0;
    for (size_t row = 0; row < data->rows && taken < k; row++)
        if (dataset_weight(data, row) > 0)
            data->kernel->read_row(&data->view, row, centers + taken++ * data->dim);
    return taken == k ? RONDO_OK
                      : rondo_fail(err, RONDO_EDATA, "fewer than %zu rows have weight", k);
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

/* Seeds from a small plain sample show where the rows lie, and so guide a better sample. */
rondo_status seed_kmeans_pp(const workplace *place, size_t k, double *centers, rondo_error *err) {
    const size_t rough_rows = size_max(4 * k, 1024), sample_size = size_max(24 * k, 4096);
    if (place->data->rows <= 2 * sample_size)
        return seed_greedy(place, k, centers, err);
    dataset sample;
    const workplace on_sample = {&sample, place->luck, place->reports};
    rondo_status status = sample_plain(place, rough_rows, k, &sample, err);
    if (status == RONDO_OK)
        status = seed_greedy(&on_sample, k, centers, err);
    dataset_release(&sample);
    if (status == RONDO_OK)
        status = sample_by_sensitivity(place, centers, k, sample_size, &sample, err);
    if (status == RONDO_OK)
        status = seed_greedy(&on_sample, k, centers, err);
    dataset_release(&sample);
    return status;
}
