/* What each column of a table is for. The first file decides; the others must agree with it. */
#ifndef RONDO_POINTS_TABLE_H
#define RONDO_POINTS_TABLE_H

#include "layout.h"
#include "points/reader.h"

#include <stdint.h>

typedef enum column_role {
    COLUMN_IGNORED,
    COLUMN_FEATURE,
    COLUMN_ID,
    COLUMN_WEIGHTS, /**< Only while the roles are given out; then the last feature. */
    COLUMN_TEXT     /**< Ignored too, as long as it does not turn out to be mostly numbers. */
} column_role;

typedef struct column {
    column_role role;
    size_t slot;            /**< Its place among the features, or among the text columns. */
    int64_t numbers, words; /**< Seen so far in a text column. */
    size_t first_gap;       /**< The first line on which a text column has no number. */
} column;

typedef struct table {
    const char *file; /**< The one that decided. */
    size_t width, dim, text_columns;
    column *columns;
    size_t *features;   /**< Each one's column. */
    const char **names; /**< As in a layout. */
    bool has_id;
    bool guessed; /**< The features were not asked for, but found. */
} table;

/** Set `run->table` from this file, or check the file against it. */
RONDO_NODISCARD rondo_status table_settle(reading *run, const sample *head, const layout *shape,
                                          rondo_error *err);

enum { COLUMN_LABEL_SIZE = 96 };

/** Writes "column 3 (height)" or "column 3", and returns `label`. */
const char *table_label(const table *plan, size_t index, char label[COLUMN_LABEL_SIZE]);

#endif
