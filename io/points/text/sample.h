/* The first records of a text file, cut into cells in the dialect that explains them best. */
#ifndef RONDO_POINTS_SAMPLE_H
#define RONDO_POINTS_SAMPLE_H

#include "cell.h"
#include "points/input.h"

enum { SAMPLE_RECORDS = 256 };

typedef struct sample_cell {
    cell text;
    cell_kind kind;
    double value;
} sample_cell;

typedef struct sample_record {
    cursor start;
    size_t first_cell;
    size_t width;
    size_t filled; /**< The width without the empty cells at the end. */
    bool is_comment;
} sample_record;

typedef struct sample {
    const char *file;
    dialect style;
    sample_record records[SAMPLE_RECORDS]; /**< No blank ones. */
    size_t count;
    size_t width; /**< The most common one. */
    bool ran_out; /**< The text ended before the sample was full, in some dialect. */
    rondo_buffer cells;
} sample;

/** `head` starts zeroed. Call sample_free even after a failure. */
RONDO_NODISCARD rondo_status sample_take(const input *file, sample *head, rondo_error *err);
void sample_free(sample *head);

/** A cell past the end of its record is empty. */
sample_cell sample_at(const sample *head, size_t record, size_t column);

/** Does the record have the common width, give or take empty cells at its end? */
bool sample_fits(const sample *head, size_t record);

#endif
