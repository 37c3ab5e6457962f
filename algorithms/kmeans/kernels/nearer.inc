/* For seeding: which centers of one panel would be nearer to a row than the nearest so far. */

KERNEL_INLINE size_t sift_nearer(precision by, sieve *state, row_pair *pairs) {
    const center_set *centers = state->work->centers;
    const panel_terms terms = centers->terms[0];
    const size_t passed = pass_floor(by, state, state->block->count, &terms);
    size_t count = 0;
    for (size_t i = 0; i < passed; i++) {
        const size_t row = state->passed[i];
        uint32_t open = 0;
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            const interval found = tile_interval(by, state->sums[row][v], &state->factors, row,
                                                 &terms, v * LANES, centers->dim);
            open |= v_mask(found.low < state->reach[row]) << (v * LANES);
        }
        for (; open; open &= open - 1)
            pairs[count++] = (row_pair){(uint32_t)row, (uint32_t)__builtin_ctz(open), 0};
    }
    return count;
}

static size_t find_nearer(assignment *work, const panel_block *block, const double *nearest,
                          row_pair *pairs) {
    sieve *state = open_sieve(work, block);
    const precision by = block->codes ? BY_BYTES : BY_GAPS;
    const size_t rows = block->count;
    const assignment local = *work;
    for (size_t row = 0; row < rows; row++) {
        state->list[row] = (uint16_t)row;
        state->reach[row] = square_rounded_up(working_square(&local, nearest[row]));
    }
    for (size_t row = 0; by == BY_BYTES && row < rows; row++)
        state->reach[row] =
            has_code(block->terms[row].unit_and_angle) ? state->reach[row] : INFINITY;
    prepare_rows(by, state, state->list, rows);
    point_at_list(state, rows);
    run_tiles(by, state->pointers, rows, work->centers, 0, true, state->sums);
    const size_t open =
        by == BY_BYTES ? sift_nearer(BY_BYTES, state, pairs) : sift_nearer(BY_GAPS, state, pairs);
    measure_pairs(work, block->first, pairs, open);
    size_t count = 0;
    for (size_t i = 0; i < open; i++) {
        pairs[count] = pairs[i];
        count += pairs[i].distance < nearest[pairs[i].row];
    }
    return count;
}
