/* Parses one record of a table into features and an id. */
#ifndef RONDO_POINTS_ROW_H
#define RONDO_POINTS_ROW_H

#include "table.h"

typedef struct row_parser {
    const char *file;
    const table *plan;
    cursor text;
    buffer *ids;      /**< Each row's id is appended. */
    int64_t *tallies; /**< Numbers, then words, for each text column. */
    rondo_error *err;
} row_parser;

/** Parse the record at the cursor, and go to the next. */
RONDO_NODISCARD rondo_status row_parse(row_parser *parser, double *features);

#endif
