/* The --columns and --id options. */
#ifndef RONDO_POINTS_SELECTION_H
#define RONDO_POINTS_SELECTION_H

#include "arena.h"

/** The columns that a file offers. */
typedef struct column_set {
    const char *file;
    size_t count;
    const char *const *names; /**< It and its entries may be NULL. */
} column_set;

/** Resolve --id to a column, from 0. */
RONDO_NODISCARD rondo_status selection_id(const column_set *columns, const char *text,
                                          size_t *column, rondo_error *err);

/** Resolve --columns to distinct columns, from 0, in the order given. */
RONDO_NODISCARD rondo_status selection_features(const column_set *columns, const char *text,
                                                arena *memory, size_t **chosen, size_t *count,
                                                rondo_error *err);

#endif
