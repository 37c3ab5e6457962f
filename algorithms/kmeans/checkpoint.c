#include "checkpoint.h"

#include "store/hdf5_file.h"

#include <math.h>
#include <unistd.h>

static const hdf5_format FORMAT = {"rondo kmeans checkpoint", 1};

/* By default a checkpoint waits for both, which keeps its cost near 1% of a run. */
#define LEAST_SECONDS 10.0
#define COST_RATIO 100.0

/* The first identify the run; the last are there only after a first restart. */
enum { FINGERPRINT_FIELDS = 2, RUN_FIELDS = 9, ALL_FIELDS = 13 };

typedef struct field_list {
    hdf5_field fields[ALL_FIELDS];
} field_list;

static field_list fields_of(checkpointer *self, run_fingerprint *fingerprint) {
    const size_t k = self->options->k, dim = rondo_points_matrix(self->points)->dim;
    standing *progress = self->progress;
    return (field_list){{
        {"input", HDF5_TEXT, fingerprint->input, 0, 0, sizeof fingerprint->input},
        {"options", HDF5_TEXT, fingerprint->options, 0, 0, sizeof fingerprint->options},
        {"previous_centers", HDF5_DOUBLE, self->previous, k, dim, 0},
        {"centers", HDF5_DOUBLE, self->current, k, dim, 0},
        {"iterations", HDF5_INT64, &self->state.iterations, 0, 0, 0},
        {"repaired", HDF5_INT64, &self->state.repaired, 0, 0, 0},
        {"change", HDF5_DOUBLE, &self->state.change, 0, 0, 0},
        {"inertia", HDF5_DOUBLE, &self->state.inertia, 0, 0, 0},
        {"restart", HDF5_INT64, &progress->restart, 0, 0, 0},
        {"best_centers", HDF5_DOUBLE, progress->best_centers, k, dim, 0},
        {"best_inertia", HDF5_DOUBLE, &progress->best.inertia, 0, 0, 0},
        {"best_iterations", HDF5_INT64, &progress->best.iterations, 0, 0, 0},
        {"best_stop_reason", HDF5_TEXT, progress->best.stop_reason, 0, 0,
         sizeof progress->best.stop_reason},
    }};
}

/* Most runs end before their first checkpoint, and never pay for this. */
static rondo_status open_once(checkpointer *self, rondo_error *err) {
    if (self->opened)
        return RONDO_OK;
    const size_t values = self->options->k * rondo_points_matrix(self->points)->dim;
    self->previous = arena_alloc(&self->memory, values, sizeof(double));
    self->current = arena_alloc(&self->memory, values, sizeof(double));
    RONDO_TRY(arena_check(&self->memory, "the checkpoint", err));
    self->opened = true;
    return fingerprint_take(self->engine, self->points, self->options, &self->fingerprint, err);
}

rondo_status checkpoint_offer(checkpointer *self, const lloyd *run, bool urgent, rondo_error *err) {
    const size_t every = self->options->checkpoint_every;
    const bool due = every ? (size_t)run->state.iterations % every == 0
                           : rondo_seconds() >= fmax(self->due, self->started + LEAST_SECONDS);
    if (!self->options->checkpoint || !(urgent || due))
        return RONDO_OK;
    RONDO_TRY(open_once(self, err));
    const double start = rondo_seconds();
    self->state = run->state;
    lloyd_copy_centers(run, self->previous);
    lloyd_copy_next_centers(run, self->current);
    const field_list list = fields_of(self, &self->fingerprint);
    RONDO_TRY(hdf5_write(self->options->checkpoint, FORMAT, list.fields,
                         self->progress->restart ? ALL_FIELDS : RUN_FIELDS, err));
    const double now = rondo_seconds();
    self->due = now + fmax(LEAST_SECONDS, COST_RATIO * (now - start));
    return RONDO_OK;
}

rondo_status checkpoint_load(checkpointer *self, bool *loaded, rondo_error *err) {
    const char *path = self->options->checkpoint;
    *loaded = self->options->resume && path && access(path, F_OK) == 0;
    if (!*loaded)
        return RONDO_OK;
    RONDO_TRY(open_once(self, err));
    run_fingerprint found = {0};
    const field_list list = fields_of(self, &found);
    RONDO_TRY(hdf5_read(path, FORMAT, list.fields, FINGERPRINT_FIELDS, err));
    RONDO_TRY(fingerprint_match(&found, &self->fingerprint, path, err));
    RONDO_TRY(hdf5_read(path, FORMAT, list.fields + FINGERPRINT_FIELDS,
                        RUN_FIELDS - FINGERPRINT_FIELDS, err));
    if (!self->progress->restart)
        return RONDO_OK;
    return hdf5_read(path, FORMAT, list.fields + RUN_FIELDS, ALL_FIELDS - RUN_FIELDS, err);
}

void checkpoint_close(checkpointer *self) {
    arena_free(&self->memory);
}
