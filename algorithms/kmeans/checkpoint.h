/* The HDF5 checkpoint of a Lloyd run. It is small, because labels follow from centers. */
#ifndef RONDO_CHECKPOINT_H
#define RONDO_CHECKPOINT_H

#include "fingerprint.h"
#include "lloyd/lloyd.h"

typedef struct checkpoint {
    run_fingerprint fingerprint;
    lloyd_state state;
    size_t k, dim;
    double *previous, *current; /**< k x dim each; the caller's. */
} checkpoint;

RONDO_NODISCARD rondo_status checkpoint_save(const char *path, checkpoint *saved, rondo_error *err);

/** Fill the state and the centers, if the file's fingerprint is the one in `saved`. */
RONDO_NODISCARD rondo_status checkpoint_load(const char *path, checkpoint *saved, rondo_error *err);

#endif
