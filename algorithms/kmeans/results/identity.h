/* What a finished result depends on: the fit's fingerprint, and what the fit never sees. */
#ifndef RONDO_KMEANS_IDENTITY_H
#define RONDO_KMEANS_IDENTITY_H

#include <rondo/kmeans_choose.h>

#include "kmeans/fingerprint.h"

enum { IDENTITY_HASH_SIZE = 17 };

typedef struct run_identity {
    run_fingerprint fit;
    char names[IDENTITY_HASH_SIZE];      /**< Of the columns, and the ids. */
    char candidates[IDENTITY_HASH_SIZE]; /**< Of the values of k; empty for a single fit. */
} run_identity;

/** @param candidates May be NULL. */
RONDO_NODISCARD rondo_status identity_take(rondo_engine *engine, const rondo_points *points,
                                           const rondo_kmeans_options *options,
                                           const rondo_kmeans_candidates *candidates,
                                           run_identity *identity, rondo_error *err);

/** Fail with RONDO_EDATA, saying what changed, unless the run saved at `path` is this one. */
RONDO_NODISCARD rondo_status identity_match(const run_identity *saved, const run_identity *current,
                                            const char *path, rondo_error *err);

#endif
