/* Reads every file in turn into one set of points, or into batches. */
#include "paths.h"
#include "reader.h"
#include "weights.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_BATCH_BYTES = 4 << 20 };

rondo_status reading_deliver(reading *run, rondo_error *err) {
    if (!run->consume || run->points->matrix.rows == 0)
        return RONDO_OK;
    RONDO_TRY(run->consume(run->context, run->points, err));
    run->delivered += run->points->matrix.rows;
    collection_clear(run->points);
    return RONDO_OK;
}

static rondo_status read_opened(reading *run, input *file, rondo_error *err) {
    if (!run->consume)
        RONDO_TRY(input_require(file, SIZE_MAX, err));
    if (file->size == 0) /* Hadoop and Spark leave empty parts */
        return RONDO_OK;
    reader *read = NULL;
    RONDO_TRY(formats_choose(file, &read, err));
    const rondo_points *points = run->points;
    const char *name = file->name;
    RONDO_TRY(read(run, file, err));
    if (points->id_ends.size && points->id_ends.size != points->matrix.rows * sizeof(size_t))
        return rondo_fail(err, RONDO_EDATA,
                          "%s does not fit the files before it: only some of them have ids", name);
    return RONDO_OK;
}

static rondo_status read_all(reading *run, const char *const *paths, size_t count,
                             rondo_error *err) {
    if (count == 0)
        return rondo_fail(err, RONDO_EINVAL, "no input was given");
    if (!(run->points = calloc(1, sizeof *run->points)))
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the points");
    buffer *files = &run->points->files;
    for (size_t i = 0; i < count; i++)
        RONDO_TRY(paths_expand(paths[i], files, err));
    run->single_file = strlen(files->data) + 1 == files->size;
    input file = {0};
    for (size_t at = 0; at < files->size; at += strlen(files->data + at) + 1) {
        rondo_status status = input_open(files->data + at, &file, err);
        if (status == RONDO_OK)
            status = read_opened(run, &file, err);
        input_close(&file);
        RONDO_TRY(status);
    }
    if (run->delivered + run->points->matrix.rows == 0)
        return rondo_fail(err, RONDO_EDATA, "%s is empty: it has no rows of data",
                          run->single_file ? file.name : "every input file");
    return RONDO_OK;
}

rondo_status rondo_points_read(rondo_engine *engine, const char *const *paths, size_t count,
                               const rondo_read_options *options, rondo_points **points,
                               rondo_error *err) {
    *points = NULL;
    reading run = {.engine = engine, .batch_bytes = SIZE_MAX};
    if (options)
        run.options = *options;
    const char *weights = run.options.weights;
    if (weights && weights_are_a_file(weights))
        run.options.weights = NULL;
    rondo_status status = read_all(&run, paths, count, err);
    if (status == RONDO_OK && weights)
        status = run.options.weights ? weights_split_off(run.points, err)
                                     : weights_read(engine, weights, run.points, err);
    if (status == RONDO_OK)
        *points = run.points;
    else
        rondo_points_free(run.points);
    return status;
}

rondo_status rondo_points_stream(rondo_engine *engine, const char *const *paths, size_t count,
                                 const rondo_read_options *options, rondo_points_consumer consume,
                                 void *context, rondo_error *err) {
    reading run = {.engine = engine,
                   .batch_bytes = STREAM_BATCH_BYTES,
                   .consume = consume,
                   .context = context};
    if (options)
        run.options = *options;
    run.options.weights = NULL;
    const rondo_status status = read_all(&run, paths, count, err);
    rondo_points_free(run.points);
    return status;
}
