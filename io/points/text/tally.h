/* Watches the columns that were left out as text, in case they turn out to be mostly numbers. */
#ifndef RONDO_POINTS_TALLY_H
#define RONDO_POINTS_TALLY_H

#include "points/table.h"

/** What such a column has held so far. */
typedef struct text_tally {
    size_t numbers, words;
    size_t first_gap; /**< The first line without a number; 0 for none. */
} text_tally;

static inline void tally_add(text_tally *tally, size_t line, bool is_number, bool is_word) {
    tally->numbers += is_number;
    tally->words += is_word;
    if (!is_number && (tally->first_gap == 0 || line < tally->first_gap))
        tally->first_gap = line;
}

void tallies_add(text_tally *sums, const text_tally *more, size_t count);

/** Judges this rank's rows alone; text_check_columns judges all. */
RONDO_NODISCARD rondo_status tallies_check(const table *plan, rondo_error *err);

#endif
