/* A start for large k at the cost of about 2 sqrt(k) centers. Each coarse cluster, a district,
 * gets a small fit of its own. */
#include "../lloyd/lloyd.h"
#include "../lloyd/means.h"
#include "sample.h"

#include <math.h>

enum { DISTRICTS_PER_THREAD = 16 }; /* between two chances to stop */

typedef struct effort {
    size_t rows_per_center, rounds;
} effort;

/* The fit's own rounds soon make up for rough centers within a district, but not for rough
 * districts, between which centers hardly move. */
static const effort COARSE = {256, 10}, FINE = {128, 3};

/* A step costs a whole panel however few of its lanes hold a trial. */
static const greed FULL_PANELS = {PANEL, 3};

typedef struct district {
    size_t first_row, own_rows; /* in this rank's list of rows by district */
    size_t rows;                /* of all ranks; only those with weight */
    size_t first_center, centers;
    double claim; /* to the centers */
} district;

typedef struct two_level {
    const dataset *data;
    district *districts;
    size_t count, done;
    uint32_t *rows;
    double *centers;
    uint64_t seed;
} two_level;

static rondo_status seed_and_refine(const workplace *place, size_t k, size_t rounds,
                                    double *centers, rondo_error *err) {
    RONDO_TRY(seed_greedy(place, k, FULL_PANELS, centers, err));
    const lloyd_rules rules = {.max_iter = rounds, .overshoot = LLOYD_OVERSHOOT};
    arena memory = {0};
    int32_t *labels = dataset_array(place->data, &memory, sizeof *labels);
    rondo_status status = arena_check(&memory, "the labels", err);
    if (status == RONDO_OK)
        status = lloyd_improve(place->data, k, centers, &rules, labels, &(measurement){0}, err);
    arena_free(&memory);
    return status;
}

/* Sensitivity to the mean alone is cheap, and keeps the rows that lie far out. */
static rondo_status fit_level(const dataset *data, chance *luck, size_t k, effort care,
                              double *centers, rondo_error *err) {
    const workplace on_all = {data, luck};
    const size_t size = size_max(care.rows_per_center * k, 512);
    if (data->share.total <= size * 3 / 2)
        return seed_and_refine(&on_all, k, care.rounds, centers, err);
    RONDO_TRY(means_of_all(data, centers, err));
    dataset sample;
    rondo_status status = sample_by_sensitivity(&on_all, centers, 1, k, size, &sample, err);
    if (status == RONDO_OK)
        status = seed_and_refine(&(workplace){&sample, luck}, k, care.rounds, centers, err);
    dataset_release(&sample);
    return status;
}

/* Quantization theory gives a region centers in proportion to error^(d / (d + 2)). */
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

static rondo_status list_rows_by_district(const two_level *job, const int32_t *labels,
                                          size_t *sizes, rondo_error *err) {
    const dataset *data = job->data;
    for (size_t row = 0; row < data->rows; row++) {
        dataset_pace(data, row);
        sizes[labels[row]] += dataset_weight(data, row) > 0;
    }
    for (size_t i = 1; i < job->count; i++)
        job->districts[i].first_row = job->districts[i - 1].first_row + sizes[i - 1];
    for (size_t row = 0; row < data->rows; row++) {
        district *home = &job->districts[labels[row]];
        if (row % 4 == 0) /* each district's rows go to other pages */
            pager_trim(data->engine->pager);
        if (dataset_weight(data, row) > 0)
            job->rows[home->first_row + home->own_rows++] = (uint32_t)row;
    }
    RONDO_TRY(rondo_ranks_sum(data->ranks, sizes, job->count, err));
    for (size_t i = 0; i < job->count; i++)
        job->districts[i].rows = sizes[i];
    return RONDO_OK;
}

static rondo_status fit_district(const two_level *job, size_t number, rondo_engine *engine,
                                 rondo_error *err) {
    const district *home = &job->districts[number];
    if (!home->centers)
        return RONDO_OK;
    double *centers = job->centers + home->first_center * job->data->dim;
    dataset whole = *job->data, part = {0};
    whole.engine = engine;
    chance luck;
    RONDO_TRY(chance_open(&luck, job->seed, number, err));
    rondo_status status = sample_rows(&whole, job->rows + home->first_row, home->own_rows, NULL,
                                      home->centers, &part, err);
    if (status == RONDO_OK)
        status = fit_level(&part, &luck, home->centers, FINE, centers, err);
    dataset_release(&part);
    chance_close(&luck);
    return status;
}

static rondo_status fit_on_one_thread(rondo_task *task, const rondo_block *block) {
    const two_level *job = task->context;
    rondo_engine engine = engine_for_task(job->data->engine);
    return fit_district(job, job->done + block->split, &engine, task->err);
}

/* Threads take a district each, unless its rows are on several ranks or memory is short. */
static rondo_status fit_next_districts(two_level *state, rondo_error *err) {
    rondo_engine *engine = state->data->engine;
    if (state->data->ranks || pager_is_paging(engine->pager))
        return fit_district(state, state->done++, engine, err);
    const size_t count =
        size_min(DISTRICTS_PER_THREAD * engine->threads, state->count - state->done);
    const rondo_job job = {.context = state,
                           .input = rondo_source_resident(NULL, count, 0, 1),
                           .map = fit_on_one_thread,
                           .long_tasks = true};
    RONDO_TRY(rondo_run(engine, &job, err));
    state->done += count;
    return RONDO_OK;
}

static rondo_status draw_districts(const workplace *place, size_t k, two_level *state,
                                   arena *memory, rondo_error *err) {
    const dataset *data = place->data;
    int32_t *labels = dataset_array(data, memory, sizeof *labels);
    size_t *sizes = arena_alloc(memory, state->count, sizeof *sizes);
    measurement coarse = {.errors = arena_alloc(memory, state->count, sizeof(double))};
    state->districts = arena_alloc(memory, state->count, sizeof *state->districts);
    state->rows = dataset_array(data, memory, sizeof *state->rows);
    RONDO_TRY(arena_check(memory, "the coarse clusters", err));
    RONDO_TRY(fit_level(data, place->luck, state->count, COARSE, state->centers, err));
    RONDO_TRY(lloyd_label(data, state->count, state->centers, labels, &coarse, err));
    RONDO_TRY(list_rows_by_district(state, labels, sizes, err));
    for (size_t i = 0; i < state->count; i++)
        state->districts[i].claim = claim_of(coarse.errors[i], data->dim);
    share_centers(state, k);
    return RONDO_OK;
}

static rondo_status seed_by_district(const workplace *place, size_t k, two_level *state,
                                     arena *memory, rondo_error *err) {
    RONDO_TRY(draw_districts(place, k, state, memory, err));
    const double start = rondo_seconds();
    const journal_entry entry = {
        "districts",
        {{"centers", HDF5_DOUBLE, state->centers, k, place->data->dim},
         {"done", HDF5_INT64, &state->done}},
    };
    RONDO_TRY(journal_enter(workplace_journal(place), &entry, err));
    while (state->done < state->count) {
        RONDO_TRY(fit_next_districts(state, err));
        const district *last = &state->districts[state->done - 1];
        RONDO_TRY(reporter_step(place->reports, "seed", last->first_center + last->centers, k,
                                (double)state->done / (double)state->count, start, err));
    }
    return journal_keep(workplace_journal(place), err);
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
