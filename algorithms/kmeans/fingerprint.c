#include "fingerprint.h"

#include "store/number_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { HASHED_BYTES_PER_SPLIT = 1 << 20 };

/* Each split is hashed with its number, so the hashes can be added in any order. Halves of 32 bits
 * keep the sums from overflowing. */
static rondo_status hash_split(rondo_task *task, const rondo_block *block) {
    const uint64_t hash = XXH3_64bits_withSeed(block->data, block->count, block->split);
    int64_t *halves = task->partial;
    halves[0] += (int64_t)(hash >> 32);
    halves[1] += (int64_t)(hash & UINT32_MAX);
    return RONDO_OK;
}

static rondo_status join_halves(rondo_task *task, size_t reducer) {
    (void)reducer;
    const uint64_t *halves = task->partial;
    *(uint64_t *)task->context = (halves[0] << 32) + halves[1];
    return RONDO_OK;
}

static rondo_status describe(rondo_engine *engine, const rondo_matrix *matrix, char *text,
                             size_t size, rondo_error *err) {
    const size_t value_size = rondo_type_size(matrix->type);
    uint64_t hash = 0;
    const rondo_job job = {
        .context = &hash,
        .input = rondo_source_resident(matrix->data, matrix->rows * matrix->dim * value_size, 1,
                                       HASHED_BYTES_PER_SPLIT),
        .map = hash_split,
        .partial_size = 2 * sizeof(int64_t),
        .reduce = join_halves,
    };
    RONDO_TRY(rondo_run(engine, &job, err));
    snprintf(text, size, "%zux%zux%zu:%016" PRIx64, matrix->rows, matrix->dim, value_size, hash);
    return RONDO_OK;
}

rondo_status fingerprint_take(rondo_engine *engine, const rondo_points *points,
                              const rondo_kmeans_options *options, run_fingerprint *fingerprint,
                              rondo_error *err) {
    static const char *const init_names[] = {"auto", "kmeans++", "two-level", "random", "first"};
    *fingerprint = (run_fingerprint){0};
    RONDO_TRY(describe(engine, rondo_points_matrix(points), fingerprint->input,
                       sizeof fingerprint->input, err));
    char start[sizeof fingerprint->input], weights[sizeof start] = "none", tol[32] = "";
    const bool given = options->init == RONDO_INIT_GIVEN;
    if (given)
        RONDO_TRY(describe(engine, rondo_points_matrix(options->start), start, sizeof start, err));
    const rondo_matrix column = {options->weights, rondo_points_matrix(points)->rows, 1,
                                 RONDO_FLOAT64};
    if (options->weights)
        RONDO_TRY(describe(engine, &column, weights, sizeof weights, err));
    number_put_double(tol, options->tol);
    snprintf(fingerprint->options, sizeof fingerprint->options,
             "k=%zu init=%s max-iter=%zu tol=%s seed=%" PRIu64 " search=%" PRId64
             " restarts=%zu metric=%s standardize=%d weights=%s sizes=%zu..%zu fit-sample=%zu "
             "batch-size=%zu",
             options->k, given ? start : init_names[options->init], options->max_iter, tol,
             options->seed, options->search, options->restarts,
             options->metric == RONDO_COSINE ? "cosine" : "euclidean", options->standardize,
             weights, options->min_size, options->max_size, options->fit_sample,
             options->batch_size);
    return RONDO_OK;
}

rondo_status fingerprint_match(const run_fingerprint *saved, const run_fingerprint *current,
                               const char *path, rondo_error *err) {
    if (strncmp(saved->input, current->input, sizeof saved->input) != 0)
        return rondo_fail(err, RONDO_EDATA, "cannot resume from %s: the input has changed", path);
    if (strncmp(saved->options, current->options, sizeof saved->options) != 0)
        return rondo_fail(err, RONDO_EDATA,
                          "cannot resume from %s: the options have changed from '%.*s' to '%s'",
                          path, (int)sizeof saved->options, saved->options, current->options);
    return RONDO_OK;
}
