/* Starting centers from a model or a point file. */
#include "folder.h"
#include "model.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct rondo_kmeans_start {
    rondo_points *points;
    arena memory;
};

/* A damaged model still counts by its name, so that the error is about the damage. Only regular
 * files are probed, as a pipe can be read just once. */
static bool find_model(const char *path, char model[PATH_MAX]) {
    if (path_join(model, path, FILE_MODEL, NULL) == RONDO_OK && path_exists(model))
        return true;
    snprintf(model, PATH_MAX, "%s", path);
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
           (strcmp(basename(path), FILE_MODEL) == 0 || model_is_at(path));
}

static rondo_status read_point_file(rondo_engine *engine, const char *path, size_t dim,
                                    const rondo_read_options *options, rondo_points **points,
                                    rondo_error *err) {
    const rondo_status status = rondo_points_read(engine, &path, 1, NULL, points, err);
    const bool fits = status == RONDO_OK && rondo_points_matrix(*points)->dim == dim;
    if (fits || !options || !(options->columns || options->id))
        return status;
    rondo_points_free(*points);
    *points = NULL;
    return rondo_points_read(engine, &path, 1, options, points, err);
}

static rondo_status read_model(const char *path, rondo_kmeans_start *start, rondo_error *err) {
    rondo_matrix centers;
    RONDO_TRY(model_read_centers(path, &start->memory, &centers, err));
    return rondo_points_wrap(&centers, &start->points, err);
}

rondo_status rondo_kmeans_start_read(rondo_engine *engine, const char *path, size_t dim,
                                     const rondo_read_options *options, rondo_kmeans_start **start,
                                     rondo_error *err) {
    if (!(*start = calloc(1, sizeof **start)))
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the starting centers");
    char model[PATH_MAX];
    const rondo_status status =
        find_model(path, model)
            ? read_model(model, *start, err)
            : read_point_file(engine, path, dim, options, &(*start)->points, err);
    if (status != RONDO_OK) {
        rondo_kmeans_start_free(*start);
        *start = NULL;
    }
    return status;
}

const rondo_points *rondo_kmeans_start_points(const rondo_kmeans_start *start) {
    return start->points;
}

void rondo_kmeans_start_free(rondo_kmeans_start *start) {
    if (!start)
        return;
    rondo_points_free(start->points);
    arena_free(&start->memory);
    free(start);
}
