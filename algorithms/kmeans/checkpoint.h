/* The HDF5 checkpoint of a fit, taken between two of its Lloyd rounds. It is small, because labels
 * follow from centers. */
#ifndef RONDO_CHECKPOINT_H
#define RONDO_CHECKPOINT_H

#include "fingerprint.h"
#include "lloyd/lloyd.h"

/** How one restart ended. */
typedef struct outcome {
    double inertia; /**< Infinity until there is one. */
    int64_t iterations;
    char stop_reason[16];
} outcome;

/** Where a fit stands among its restarts. */
typedef struct standing {
    int64_t restart; /**< The one under way, from 0. */
    outcome best;    /**< Of those before it. */
    double *best_centers;
} standing;

typedef struct checkpointer {
    /* Set by the caller. */
    rondo_engine *engine;
    const rondo_points *points;
    const rondo_kmeans_options *options;
    standing *progress;
    double started;

    bool opened;
    double due;
    run_fingerprint fingerprint;
    lloyd_state state;
    double *previous, *current; /**< The last two sets of centers. */
    arena memory;
} checkpointer;

/** Save the run if the options have a path, and it is `urgent` or due. */
RONDO_NODISCARD rondo_status checkpoint_offer(checkpointer *self, const lloyd *run, bool urgent,
                                              rondo_error *err);

/** If the options ask to resume and there is a checkpoint of this very run, load it. */
RONDO_NODISCARD rondo_status checkpoint_load(checkpointer *self, bool *loaded, rondo_error *err);

void checkpoint_close(checkpointer *self);

#endif
