#include "model.h"

#include "store/hdf5_file.h"

#include <string.h>

static const hdf5_format model_format = {"rondo kmeans model", 1};

static hdf5_field column_names(const rondo_points *points, size_t dim, arena *memory) {
    size_t width = 1;
    for (size_t column = 0; column < dim; column++)
        width = size_max(width, strlen(rondo_points_column(points, column)));
    char *cells = arena_alloc(memory, dim, width);
    for (size_t column = 0; cells && column < dim; column++)
        strncpy(cells + column * width, rondo_points_column(points, column), width);
    return (hdf5_field){"columns", HDF5_TEXT, cells, .rows = dim, .text_size = width};
}

/* A row is compared with the centers as (row - offset) / scale. */
rondo_status model_write(const char *path, const rondo_points *points,
                         const rondo_kmeans_result *result, rondo_error *err) {
    const size_t dim = result->dim;
    arena memory = {0};
    char metric[] = "euclidean";
    double *offset = arena_alloc(&memory, dim, sizeof *offset);
    double *scale = arena_alloc(&memory, dim, sizeof *scale);
    const hdf5_field fields[] = {
        {"centers", HDF5_DOUBLE, result->centers, .rows = result->k, .columns = dim},
        {"metric", HDF5_TEXT, metric, .text_size = strlen(metric)},
        column_names(points, dim, &memory),
        {"offset", HDF5_DOUBLE, offset, .rows = dim},
        {"scale", HDF5_DOUBLE, scale, .rows = dim},
    };
    rondo_status status = arena_check(&memory, "the model", err);
    if (status == RONDO_OK) {
        for (size_t column = 0; column < dim; column++)
            scale[column] = 1;
        status = hdf5_write(path, model_format, fields, RONDO_COUNT(fields), err);
    }
    arena_free(&memory);
    return status;
}

bool model_is_at(const char *path) {
    return hdf5_read(path, model_format, NULL, 0, NULL) == RONDO_OK;
}

rondo_status model_read_centers(const char *path, arena *memory, rondo_matrix *centers,
                                rondo_error *err) {
    hdf5_field field = {.name = "centers", .type = HDF5_DOUBLE};
    RONDO_TRY(hdf5_shape(path, model_format, &field, err));
    if (field.columns == 0 || field.columns > RONDO_MAX_COLUMNS || field.rows > RONDO_KMEANS_MAX_K)
        return rondo_fail(err, RONDO_EDATA, "%s is damaged: its centers are %zu by %zu", path,
                          field.rows, field.columns);
    field.data = arena_alloc(memory, field.rows, field.columns * sizeof(double));
    RONDO_TRY(arena_check(memory, "the model's centers", err));
    *centers = (rondo_matrix){field.data, field.rows, field.columns, RONDO_FLOAT64};
    return hdf5_read(path, model_format, &field, 1, err);
}
