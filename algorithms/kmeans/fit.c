/* A whole fit: prepare the rows, find or restore the starting centers, refine them, and report. */
#include <rondo/kmeans.h>

#include "center_file.h"
#include "checkpoint.h"
#include "counters.h"
#include "seeding/sample.h"
#include "space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* By default a checkpoint waits for both, which keeps its cost near 1% of a run. */
#define CHECKPOINT_SECONDS 10.0
#define CHECKPOINT_COST_RATIO 100.0

typedef struct owned_result {
    rondo_kmeans_result result;
    arena memory;
} owned_result;

typedef struct fit {
    const rondo_points *points;
    const rondo_kmeans_options *options;
    rondo_kmeans_result *result;
    dataset data;
    chance luck;
    reporter reports;
    lloyd run;

    checkpoint saved; /* its fingerprint is taken when first needed */
    double checkpoint_due;
} fit;

static rondo_status copy_given_centers(const fit *self, double *centers, rondo_error *err) {
    const rondo_kmeans_options *options = self->options;
    if (!options->start)
        return rondo_fail(err, RONDO_EINVAL, "no starting centers were given");
    const dataset given = space_over(self->data.engine, options->start, options->kernel);
    const rondo_matrix *matrix = &given.view.matrix;
    if (matrix->rows != options->k || matrix->dim != self->data.dim)
        return rondo_fail(err, RONDO_EDATA,
                          "there are %zu starting centers of %zu columns, but k is %zu and the "
                          "input has %zu columns",
                          matrix->rows, matrix->dim, options->k, self->data.dim);
    RONDO_TRY(dataset_check_values(&given, 0, options->k, dataset_value_limit(&self->data), err));
    for (size_t center = 0; center < options->k; center++)
        given.kernel->read_row(&given.view, center, centers + center * matrix->dim);
    return RONDO_OK;
}

static rondo_status find_start(fit *self, double *centers, rondo_error *err) {
    const workplace place = {&self->data, &self->luck, &self->reports};
    const size_t k = self->options->k;
    const double start = rondo_seconds();
    switch (self->options->init) {
    case RONDO_INIT_GIVEN:
        return copy_given_centers(self, centers, err);
    case RONDO_INIT_FIRST:
        return seed_first(&self->data, k, centers, err);
    case RONDO_INIT_RANDOM:
        return seed_random(&place, k, centers, err);
    default:
        RONDO_TRY(seed_kmeans_pp(&place, k, centers, err));
        const rondo_kmeans_round seeded = {"seed", k, (int64_t)k, .inertia = NAN,
                                           .seconds = rondo_seconds() - start};
        return reporter_round(&self->reports, (rondo_kmeans_progress){seeded, .round_limit = k},
                              err);
    }
}

/* The result's centers are free until the end, so they serve as one of the two sets. */
static rondo_status open_checkpoint(fit *self, rondo_error *err) {
    checkpoint *saved = &self->saved;
    if (!saved->k)
        RONDO_TRY(fingerprint_take(self->data.engine, self->points, self->options,
                                   &saved->fingerprint, err));
    saved->k = self->options->k;
    saved->dim = self->data.dim;
    saved->previous = self->result->centers;
    if (!saved->current && !(saved->current = calloc(saved->k * saved->dim, sizeof(double))))
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the checkpoint");
    return RONDO_OK;
}

static rondo_status save_checkpoint(fit *self, rondo_error *err) {
    RONDO_TRY(open_checkpoint(self, err));
    const double start = rondo_seconds();
    self->saved.state = self->run.state;
    lloyd_copy_centers(&self->run, self->saved.previous);
    lloyd_copy_next_centers(&self->run, self->saved.current);
    RONDO_TRY(checkpoint_save(self->options->checkpoint, &self->saved, err));
    const double now = rondo_seconds();
    self->checkpoint_due = now + fmax(CHECKPOINT_SECONDS, CHECKPOINT_COST_RATIO * (now - start));
    return RONDO_OK;
}

static rondo_status observe(void *context, const lloyd *run, const rondo_kmeans_round *report,
                            const rondo_round *round, rondo_error *err) {
    fit *self = context;
    const rondo_kmeans_options *options = self->options;
    counters_merge(self->result->counters, round->counters);
    rondo_kmeans_progress progress = {*report, .round_limit = 1};
    if (strcmp(report->phase, "lloyd") == 0) {
        progress.round_limit = options->max_iter;
        progress.center_file = run->next_centers;
        progress.center_file_size = center_file_size(run->k, self->data.dim);
    }
    const rondo_status status = reporter_round(&self->reports, progress, err);
    const bool interrupted = status == RONDO_EINTERRUPTED;
    if (run->stop_reason)
        return interrupted ? RONDO_OK : status; /* nothing is left to interrupt */
    const bool due = options->checkpoint_every ? report->number % options->checkpoint_every == 0
                                               : rondo_seconds() >= self->checkpoint_due;
    if (options->checkpoint && (interrupted || (due && status == RONDO_OK)))
        RONDO_TRY(save_checkpoint(self, err));
    return status;
}

static rondo_status open_run(fit *self, rondo_error *err) {
    const rondo_kmeans_options *options = self->options;
    rondo_kmeans_result *result = self->result;
    const bool resuming =
        options->resume && options->checkpoint && !access(options->checkpoint, F_OK);
    if (resuming) {
        RONDO_TRY(open_checkpoint(self, err));
        RONDO_TRY(checkpoint_load(options->checkpoint, &self->saved, err));
    } else {
        RONDO_TRY(find_start(self, result->centers, err));
    }
    RONDO_TRY(
        lloyd_open(&self->run, &self->data, options->k, result->centers, result->labels, err));
    if (!resuming)
        return RONDO_OK;
    result->resumed_from = (size_t)self->saved.state.iterations;
    return lloyd_restore(&self->run, self->saved.current, self->saved.state, err);
}

static void set_counter(rondo_counters *counters, const char *name, int64_t count, double real) {
    counter_entry *entry = counters_entry(counters, KMEANS_COUNTERS, name);
    if (entry) {
        entry->count = count;
        entry->real = (exact_sum){0};
        exact_sum_add(&entry->real, real);
    }
}

static void fill_result(const fit *self) {
    const lloyd *run = &self->run;
    rondo_kmeans_result *result = self->result;
    lloyd_copy_centers(run, result->centers);
    result->model = (rondo_kmeans_model){result->k, result->dim, .centers = result->centers};
    result->inertia = run->measured.inertia;
    result->iterations = (size_t)run->state.iterations;
    result->stop_reason = run->stop_reason;
    const size_t occupied = run->measured.occupied;
    result->distinct_points = occupied < run->k && result->inertia == 0 ? occupied : 0;
    set_counter(result->counters, "CENTERS", (int64_t)occupied, 0);
    set_counter(result->counters, "CHANGE", 0, run->state.change);
    set_counter(result->counters, "ITERATIONS", run->state.iterations, 0);
}

static rondo_status run_fit(fit *self, arena *memory, rondo_error *err) {
    const rondo_kmeans_options *options = self->options;
    const rondo_matrix *matrix = &self->data.view.matrix;
    const size_t k = options->k;
    if (matrix->rows && matrix->rows < k)
        return rondo_fail(err, RONDO_EDATA, "k is %zu, but the input has only %zu row%s", k,
                          matrix->rows, matrix->rows == 1 ? "" : "s");
    RONDO_TRY(dataset_prepare(&self->data, k, err));
    *self->result = (rondo_kmeans_result){
        .rows = matrix->rows,
        .dim = matrix->dim,
        .k = k,
        .centers = arena_alloc(memory, k * matrix->dim, sizeof(double)),
        .labels = arena_alloc(memory, matrix->rows, sizeof(int32_t)),
        .sizes = arena_alloc(memory, k, sizeof(int64_t)),
        .errors = arena_alloc(memory, k, sizeof(double)),
        .kernel = self->data.kernel->name,
        .counters = arena_alloc(memory, 1, sizeof(rondo_counters)),
    };
    RONDO_TRY(arena_check(memory, "the result", err));
    RONDO_TRY(chance_open(&self->luck, options->seed, err));
    RONDO_TRY(open_run(self, err));
    self->run.measured =
        (measurement){.errors = self->result->errors, .sizes = self->result->sizes};
    const lloyd_rules rules = {options->max_iter, options->tol, observe, self};
    RONDO_TRY(lloyd_refine(&self->run, &rules, err));
    fill_result(self);
    return RONDO_OK;
}

rondo_status rondo_kmeans_fit(rondo_engine *engine, const rondo_points *points,
                              const rondo_kmeans_options *options, rondo_kmeans_result **result,
                              rondo_error *err) {
    *result = NULL;
    RONDO_TRY(rondo_kmeans_check(options, err));
    owned_result *owned = calloc(1, sizeof *owned);
    if (!owned)
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the result");
    fit self = {
        .points = points,
        .options = options,
        .result = &owned->result,
        .data = space_over(engine, points, options->kernel),
        .reports = {.monitor = options->monitor, .context = options->monitor_context},
        .checkpoint_due = rondo_seconds() + CHECKPOINT_SECONDS,
    };
    const rondo_status status = run_fit(&self, &owned->memory, err);
    owned->result.trace = self.reports.trace;
    owned->result.trace_size = self.reports.trace_size;
    free(self.saved.current);
    lloyd_close(&self.run);
    chance_close(&self.luck);
    dataset_release(&self.data);
    if (status == RONDO_OK)
        *result = &owned->result;
    else
        rondo_kmeans_result_free(&owned->result);
    return status;
}

void rondo_kmeans_result_free(rondo_kmeans_result *result) {
    if (!result)
        return;
    free(result->trace);
    arena_free(&((owned_result *)result)->memory);
    free(result);
}
