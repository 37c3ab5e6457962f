/* Which array is meant, in a file that may hold several. */
#ifndef RONDO_POINTS_CATALOG_H
#define RONDO_POINTS_CATALOG_H

#include "points/reader.h"

/** Starts zeroed. */
typedef struct catalog {
    rondo_buffer names; /**< Each ended by a zero byte. */
    size_t count;
    size_t tables, last_table; /**< Numeric arrays of several columns, and the last one's index. */
} catalog;

RONDO_NODISCARD rondo_status catalog_add(catalog *arrays, const char *name, size_t length,
                                         bool is_table, rondo_error *err);

typedef struct catalog_entry {
    const char *name;  /**< Lasts as long as the catalog. */
    const char *label; /**< Such as "a.npz (train)"; lasts as long as the points. */
} catalog_entry;

/** The array that --dataset names; else the only one, or the only one of several columns. */
RONDO_NODISCARD rondo_status catalog_choose(reading *run, const char *file, const catalog *arrays,
                                            catalog_entry *chosen, rondo_error *err);

#endif
