/* Assigns a block of rows: bounds skip rows and groups, the sieve narrows the rest to a few
 * candidates, and the reference distance decides between them.
 *
 * Each row starts on a quick filter and turns to BY_GAPS if that leaves it too many. */

KERNEL_INLINE float working_square(const assignment *work, double reference_distance) {
    return (float)(reference_distance * work->frame->scale * work->frame->scale);
}

/* Each pair challenges its row's holder, and the loser joins its group's bound. */
static void hold_contests(sieve *state, size_t count) {
    const panel_block *block = state->block;
    const assignment work = *state->work;
    row_pair *restrict pairs = state->pairs;
    measure_pairs(&work, block->first, pairs, count);
    for (size_t i = 0; i < count; i++) {
        const size_t row = pairs[i].row;
        const int32_t center = (int32_t)pairs[i].center, holder = state->winner[row];
        const double found = pairs[i].distance, held = state->nearest[row];
        const int32_t wins = -((found < held) | ((found == held) & (center < holder)));
        state->nearest[row] = found < held ? found : held;
        state->winner[row] = holder ^ ((holder ^ center) & wins);
        pairs[i].center = (uint32_t)(center ^ ((holder ^ center) & wins));
        state->rest[i] = working_square(&work, found > held ? found : held);
        state->passed[i] = (uint16_t) - (center == holder); /* no center beats itself */
    }
    for (size_t i = 0; i < count; i++)
        state->codes[i] = bound_from_square(state->rest[i]) | state->passed[i];
    const int32_t *group_of = work.centers->group_of;
    for (size_t i = 0; i < count; i++) {
        const size_t row = pairs[i].row, group = (size_t)group_of[pairs[i].center];
        bound_lower_to(block->lower + group * block->capacity + row, state->codes[i]);
        const float exact = square_rounded_up(working_square(&work, state->nearest[row]));
        state->reach[row] = exact < state->reach[row] ? exact : state->reach[row];
    }
    state->work->distances += count;
}

/* Rows with up to `most` candidates are settled; the others lose their bounds on them. */
static void settle_contests(sieve *state, int32_t most) {
    contender *restrict contenders = state->contenders;
    size_t contested = 0, count = 0;
    for (size_t i = 0, all = state->contender_count; i < all; i++) {
        const contender entry = contenders[i];
        const int32_t candidates = state->candidates[entry.row];
        if (candidates == 1 || !entry.candidates)
            continue;
        if (candidates > most)
            *entry.bound = 0;
        else
            contenders[contested++] = entry;
    }
    for (size_t i = 0; i < contested; i++) {
        const int32_t *centers = state->work->centers->center_at + contenders[i].panel * PANEL;
        const uint32_t row = contenders[i].row;
        uint32_t open = contenders[i].candidates;
        do { /* three at a time, which nearly always saves a mispredicted branch */
            UNROLLED for (size_t turn = 0; turn < 3; turn++) {
                const int32_t center = centers[__builtin_ctz(open | 1u << (PANEL - 1))];
                state->pairs[count].row = row;
                state->pairs[count].center = (uint32_t)center;
                count += open != 0;
                open &= open - 1;
            }
        } while (open);
        if (count >= PANEL_MAX_ROWS || i + 1 == contested) {
            hold_contests(state, count);
            count = 0;
        }
    }
}

static void record_winners(precision by, sieve *state) {
    assignment *work = state->work;
    const panel_block *block = state->block;
    const int32_t *restrict labels = block->labels;
    float *restrict upper = block->upper;
    for (size_t i = 0, count = block->count; i < count; i++) {
        const float reach = state->reach[i] < FLT_MAX ? state->reach[i] : INFINITY;
        const float old = upper[i], fresh = root_rounded_up(reach);
        upper[i] = state->candidates[i] ? fresh : old;
        state->live[by == BY_GAPS][i] &= (uint16_t) - (state->winner[i] != labels[i]);
    }
    const size_t count = list_set(state->live[by == BY_GAPS], block->capacity, state->list);
    for (size_t i = 0; i < count; i++) {
        const size_t row = state->list[i];
        work->moves[work->move_count++] =
            (row_move){(uint32_t)(block->first + row), labels[row], state->winner[row]};
    }
}

static void run_filter(precision by, sieve *state) {
    const size_t before = state->work->estimates, live = sift_live_rows(by, state);
    if (!live)
        return;
    /* A panel BY_GAPS costs about two reference distances more than in 8 bits, and next to nothing
     * more than BY_DOTS. */
    const int32_t panels_per_row = (int32_t)((state->work->estimates - before) / PANEL / live);
    const int32_t most = by == BY_BYTES ? 2 * panels_per_row + 4 : by == BY_DOTS ? 2 : INT32_MAX;
    const size_t count = state->block->count;
    uint8_t *restrict wants_gaps = state->block->wants_gaps;
    int32_t busiest = 0;
    for (size_t i = 0; i < count; i++) {
        busiest = state->candidates[i] > busiest ? state->candidates[i] : busiest;
        state->nearest[i] = INFINITY;
    }
    if (busiest > 1)
        settle_contests(state, most);
    for (size_t i = 0; busiest > most && i < count; i++) {
        const uint16_t turns = (uint16_t) - (state->candidates[i] > most);
        wants_gaps[i] |= turns & 1;
        state->live[CAREFUL][i] |= turns;
        state->live[QUICK][i] &= (uint16_t)~turns;
    }
    record_winners(by, state);
}

static void assign_panels(assignment *work, const panel_block *block) {
    sieve *state = open_sieve(work, block);
    const size_t count = block->count;
    float *restrict upper = block->upper;
    if (block->labels[0] == NO_CENTER) {
        for (size_t i = 0; i < count; i++)
            upper[i] = INFINITY;
        memset(state->least, 0, sizeof state->least);
    } else {
        loosen_bounds(block, work->centers, state->least);
    }
    memset(state->live, 0, sizeof state->live);
    for (size_t i = 0; i < count; i++)
        state->live[CAREFUL][i] = (uint16_t) - (state->least[i] < bound_limit(upper[i]));
    const row_terms *restrict terms = block->terms;
    const uint8_t *restrict wants_gaps = block->wants_gaps;
    const precision first = work->centers->first_filter;
    for (size_t i = 0; first != BY_GAPS && i < count; i++)
        state->live[QUICK][i] = state->live[CAREFUL][i] & (uint16_t) - (wants_gaps[i] == 0);
    for (size_t i = 0; first == BY_BYTES && i < count; i++)
        state->live[QUICK][i] &= (uint16_t)-has_code(terms[i].unit_and_angle);
    for (size_t i = 0; i < count; i++)
        state->live[CAREFUL][i] &= (uint16_t)~state->live[QUICK][i];
    if (first != BY_GAPS)
        run_filter(first, state);
    run_filter(BY_GAPS, state);
}
