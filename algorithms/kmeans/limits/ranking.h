/* Finds the centers with the least offers to a row, among all k. */
#ifndef RONDO_RANKING_H
#define RONDO_RANKING_H

#include "transport.h"

/** Least first. No center outside the first SHORTLIST offers less than the last entry. */
typedef struct ranking {
    double offers[SHORTLIST + 1];
    int32_t centers[SHORTLIST + 1];
    uint32_t row;
} ranking;

RONDO_NODISCARD rondo_status ranking_allocate(transport *self, arena *memory, rondo_error *err);

/** Pack the present centers for the filter. */
void ranking_prepare(const transport *self);

size_t ranking_scratch_size(const transport *self);

/** @param ceiling Exceeds the offers of SHORTLIST centers, or is infinite. */
ranking ranking_start(size_t row, double ceiling);

/** Complete the rankings of some rows of a block, which has at most dataset_block_rows. */
void ranking_fill(const transport *self, const rondo_block *block, ranking *rankings, size_t count,
                  void *scratch);

#endif
