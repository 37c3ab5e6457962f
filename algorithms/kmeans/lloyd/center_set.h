/* Keeps a center_set: where each center sits, and the copies that the filters read. */
#ifndef RONDO_CENTER_SET_H
#define RONDO_CENTER_SET_H

#include "dataset.h"

/** Room for k centers in at most `most_groups` groups, each in the slot of its own number. */
RONDO_NODISCARD rondo_status center_set_init(center_set *centers, const dataset *data,
                                             filter_kind filter, size_t k, size_t most_groups,
                                             arena *memory, rondo_error *err);

/** Seat near centers in the same panel, so that a row has few panels to fear.
 * @param values k rows of `stride`. */
RONDO_NODISCARD rondo_status center_set_arrange(center_set *centers, const dataset *data,
                                                const double *values, size_t stride,
                                                rondo_error *err);

static inline double *center_values(const center_set *centers, size_t center) {
    return centers->values + center * centers->stride;
}

#endif
