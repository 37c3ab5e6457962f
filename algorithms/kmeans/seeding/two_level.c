/* A start for large k at the cost of about 2 sqrt(k) centers. Each coarse cluster is one map task,
 * which runs a small fit of its own on a single thread. */
#include "../lloyd/lloyd.h"
#include "sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const lloyd_rules COARSE_RULES = {.max_iter = 8, .tol = 1e-3};
static const lloyd_rules FINE_RULES = {.max_iter = 8, .tol = 1e-3};

typedef struct district {
    size_t first_row, rows; /* in the list of rows by district; only those with weight */
    size_t first_center, centers;
    double claim; /* to the centers */
} district;

typedef struct two_level {
    const dataset *data;
    district *districts;
    size_t count;
    uint32_t *rows;
    double *centers;
    uint64_t seed;
} two_level;

/* Quantization theory gives a region centers in proportion to its error to the power d / (d + 2).
 */
static double claim_of(double error, size_t dim) {
    const double root = sqrt(error);
    return dim <= 3 ? root : dim <= 12 ? root * sqrt(root) : error;
}

/* Highest averages: the next center goes to the district with the most claim for each. */
static void share_centers(const two_level *job, size_t k) {
    for (size_t given = 0; given < k; given++) {
        district *best = NULL;
        double most = -1;
        for (district *d = job->districts; d < job->districts + job->count; d++) {
            const double claim = d->centers ? d->claim / ((double)d->centers + 0.5) : INFINITY;
            if (d->centers < d->rows && claim > most) {
                best = d;
                most = claim;
            }
        }
        if (best)
            best->centers++;
    }
    for (size_t i = 1; i < job->count; i++)
        job->districts[i].first_center =
            job->districts[i - 1].first_center + job->districts[i - 1].centers;
}

static void list_rows_by_district(const two_level *job, const int32_t *labels) {
    const dataset *data = job->data;
    for (size_t row = 0; row < data->rows; row++)
        job->districts[labels[row]].first_row += dataset_weight(data, row) > 0;
    for (size_t i = 1; i < job->count; i++)
        job->districts[i].first_row += job->districts[i - 1].first_row;
    for (size_t row = data->rows; row--;) {
        district *home = &job->districts[labels[row]];
        if (dataset_weight(data, row) > 0) {
            job->rows[--home->first_row] = (uint32_t)row;
            home->rows++;
        }
    }
}

static rondo_status fit_district(rondo_task *task, const rondo_block *block) {
    const two_level *job = task->context;
    const district *home = &job->districts[block->split];
    if (!home->centers)
        return RONDO_OK;
    double *centers = job->centers + home->first_center * job->data->dim;
    dataset whole = *job->data, part = {0};
    chance luck = {0};
    RONDO_TRY(rondo_engine_new(1, &whole.engine, task->err));
    rondo_status status = chance_open(&luck, job->seed, block->split, task->err);
    if (status == RONDO_OK)
        status = sample_rows(&whole, job->rows + home->first_row, home->rows, NULL, home->centers,
                             &part, task->err);
    if (status == RONDO_OK)
        status =
            seed_kmeans_pp(&(workplace){&part, &luck, NULL}, home->centers, centers, task->err);
    if (status == RONDO_OK)
        status = lloyd_improve(&part, home->centers, centers, &FINE_RULES, task->scratch,
                               &(measurement){0}, task->err);
    dataset_release(&part);
    chance_close(&luck);
    rondo_engine_free(whole.engine);
    return status;
}

static rondo_status seed_by_district(const workplace *place, size_t k, two_level *state,
                                     arena *memory, rondo_error *err) {
    const dataset *data = place->data;
    const double start = rondo_seconds();
    int32_t *labels = arena_alloc(memory, data->rows, sizeof *labels);
    measurement coarse = {.errors = arena_alloc(memory, state->count, sizeof(double))};
    state->districts = arena_alloc(memory, state->count, sizeof *state->districts);
    state->rows = arena_alloc(memory, data->rows, sizeof *state->rows);
    RONDO_TRY(arena_check(memory, "the coarse clusters", err));
    RONDO_TRY(seed_kmeans_pp(place, state->count, state->centers, err));
    RONDO_TRY(
        lloyd_improve(data, state->count, state->centers, &COARSE_RULES, labels, &coarse, err));
    RONDO_TRY(reporter_step(place->reports, "seed", state->count, k, 0.5, start, err));

    list_rows_by_district(state, labels);
    size_t largest = 0;
    for (size_t i = 0; i < state->count; i++) {
        state->districts[i].claim = claim_of(coarse.errors[i], data->dim);
        largest = size_max(largest, state->districts[i].rows);
    }
    share_centers(state, k);
    const rondo_job job = {.context = state,
                           .input = rondo_source_resident(NULL, state->count, 0, 1),
                           .scratch_size = largest * sizeof(int32_t),
                           .map = fit_district};
    return rondo_run(data->engine, &job, err);
}

rondo_status seed_two_level(const workplace *place, size_t k, double *centers, rondo_error *err) {
    two_level state = {
        .data = place->data, .count = (size_t)sqrt((double)k), .seed = chance_bits(place->luck)};
    state.centers = centers;
    arena memory = {0};
    const rondo_status status = seed_by_district(place, k, &state, &memory, err);
    arena_free(&memory);
    return status;
}
