/* For seeding: which centers of one panel would be nearer to a row than the nearest so far. */

KERNEL_INLINE size_t sift_nearer(precision by, panel_state *state, const double *nearest,
                                 nearer_pair *pairs) {
    const panel_block *block = state->block;
    const center_set *centers = state->work->centers;
    const panel_terms terms = centers->terms[0];
    size_t count = 0;
    for (size_t row = 0; row < block->count; row++) {
        const float reach = square_rounded_up(working_square(state->work, nearest[row]));
        uint32_t open = 0;
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            const interval found = tile_interval(by, state->sums[row][v], &state->factors[row],
                                                 &terms, v * LANES, centers->dim);
            open |= v_mask(found.low < reach) << (v * LANES);
        }
        if (by == BY_BYTES && !has_code(block->terms[row]))
            open = (1u << centers->k) - 1;
        for (; open; open &= open - 1)
            pairs[count++] = (nearer_pair){(uint32_t)row, (uint32_t)__builtin_ctz(open), 0};
    }
    return count;
}

static size_t find_nearer(assignment *work, const panel_block *block, const double *nearest,
                          nearer_pair *pairs) {
    panel_state *state = open_panel_state(work, block);
    const precision by = block->codes ? BY_BYTES : BY_FLOATS;
    for (size_t row = 0; row < block->count; row++)
        state->list[row] = (uint16_t)row;
    prepare_rows(by, state, state->list, block->count);
    run_tiles(by, &state->rows, state->list, block->count, work->centers, 0, true, state->sums);
    const size_t open = by == BY_BYTES ? sift_nearer(BY_BYTES, state, nearest, pairs)
                                       : sift_nearer(BY_FLOATS, state, nearest, pairs);

    const row_reader reader = reader_of(work->view, work->spare);
    size_t count = 0;
    for (size_t i = 0; i < open; i++) {
        if (i + 2 < open && pairs[i + 2].row != pairs[i + 1].row)
            prefetch_row(work->view, block->first + pairs[i + 2].row);
        nearer_pair pair = pairs[i];
        pair.distance = row_distance(&reader, block->first + pair.row,
                                     work->centers->values + pair.center * work->centers->stride);
        pairs[count] = pair;
        count += pair.distance < nearest[pair.row];
    }
    return count;
}
