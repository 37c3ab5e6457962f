/* Tells the monitor and the trace what a fit is doing. */
#ifndef RONDO_REPORTER_H
#define RONDO_REPORTER_H

#include <rondo/kmeans.h>

typedef struct reporter {
    rondo_kmeans_monitor monitor;
    void *context;
    rondo_kmeans_round *trace; /**< Grows; the owner frees it. */
    size_t trace_size, trace_capacity;
} reporter;

/** Add a round to the trace and show it to the monitor. A NULL reporter ignores it. */
RONDO_NODISCARD rondo_status reporter_round(reporter *self, rondo_kmeans_progress progress,
                                            rondo_error *err);

/** Show the monitor step `done` of `total`, of a phase that began at `start`, with no trace. */
RONDO_NODISCARD rondo_status reporter_step(const reporter *self, const char *phase, size_t done,
                                           size_t total, double start, rondo_error *err);

#endif
