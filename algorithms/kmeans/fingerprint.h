/* What identifies a run, so that --resume continues only the run that it left. */
#ifndef RONDO_FINGERPRINT_H
#define RONDO_FINGERPRINT_H

#include <rondo/kmeans.h>

typedef struct run_fingerprint {
    char input[64];    /**< The shape and a hash of the values. */
    char options[448]; /**< Every option that shapes the result, as "k=8 init=first ...". */
} run_fingerprint;

/** Costs one pass over the points. */
RONDO_NODISCARD rondo_status fingerprint_take(rondo_engine *engine, const rondo_points *points,
                                              const rondo_kmeans_options *options,
                                              run_fingerprint *fingerprint, rondo_error *err);

/** Fail with RONDO_EDATA, saying what changed, unless the run saved at `path` is this one. */
RONDO_NODISCARD rondo_status fingerprint_match(const run_fingerprint *saved,
                                               const run_fingerprint *current, const char *path,
                                               rondo_error *err);

#endif
