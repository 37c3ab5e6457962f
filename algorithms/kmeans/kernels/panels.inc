/* Assigns a block of rows: bounds skip rows and groups, a filter narrows the rest to a few
 * candidates, and the reference distance decides between them.
 *
 * Each row starts on the 8-bit filter and turns to float32 if that leaves it too many. */

enum { LIST_ROOM = PANEL_MAX_ROWS + TILE_ROWS };

/* A panel that may hold a row's nearest center. */
typedef struct contender {
    uint16_t row;
    uint16_t candidates; /* a bit per slot */
    uint32_t panel;
    uint16_t *bound; /* the row's, for the panel's group */
} contender;

typedef enum verdict { DECIDED, CONTESTED, REFILTERED } verdict;

/* Arrays of PANEL_MAX_ROWS are indexed by row, those of LIST_ROOM by place in a list. */
typedef struct panel_state {
    v_int sums[LIST_ROOM][PANEL_VECTORS];
    row_factors factors[PANEL_MAX_ROWS];
    float reach[PANEL_MAX_ROWS]; /* an upper bound, squared, on the least distance */
    double nearest[PANEL_MAX_ROWS];
    int32_t winner[PANEL_MAX_ROWS]; /* a slot */
    uint32_t candidates[PANEL_MAX_ROWS], visits[PANEL_MAX_ROWS];
    uint16_t limits[PANEL_MAX_ROWS], least[PANEL_MAX_ROWS];
    uint8_t verdicts[PANEL_MAX_ROWS];
    float rest[LIST_ROOM];
    uint16_t rest_codes[LIST_ROOM];
    uint16_t list[LIST_ROOM], live[2][LIST_ROOM];
    size_t live_count[2];

    assignment *work;
    const panel_block *block;
    filter_rows rows;
    size_t contender_count;
    contender *contenders;
    v_float (*lows)[PANEL_VECTORS]; /* per contender */
    float *working;
    uint32_t *group_ends;
} panel_state;

/* Room for every panel to contend for every row, twice over for its own group. Only the start of
 * it is ever touched on real data. */
KERNEL_INLINE size_t most_contenders(size_t capacity, size_t panels) {
    return 2 * capacity * panels;
}

static size_t panel_scratch(size_t capacity, size_t dim, size_t panels) {
    return sizeof(panel_state) +
           most_contenders(capacity, panels) * (PANEL * sizeof(float) + sizeof(contender)) +
           capacity * working_stride(dim) * sizeof(float) + (panels + 1) * sizeof(uint32_t);
}

static panel_state *open_panel_state(assignment *work, const panel_block *block) {
    panel_state *state = work->scratch;
    const size_t most = most_contenders(block->capacity, work->centers->panels);
    state->work = work;
    state->block = block;
    state->lows = (void *)(state + 1);
    state->working = (float *)(state->lows + most);
    state->contenders =
        (contender *)(state->working + block->capacity * working_stride(work->centers->dim));
    state->group_ends = (uint32_t *)(state->contenders + most);
    return state;
}

/* Keep the panel as a contender for the rows that it may win, and lower `rest` for the others. */
KERNEL_INLINE void sift_panel(precision by, panel_state *state, const uint16_t *list, size_t count,
                              size_t panel, uint16_t *lower) {
    const size_t dim = state->work->centers->dim;
    const panel_terms terms = state->work->centers->terms[panel];
    contender *contenders = state->contenders;
    v_float(*lows)[PANEL_VECTORS] = state->lows;
    size_t kept = state->contender_count;
    for (size_t i = 0; i < count; i++) {
        const size_t row = list[i];
        interval parts[PANEL_VECTORS], least;
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            parts[v] =
                tile_interval(by, state->sums[i][v], &state->factors[row], &terms, v * LANES, dim);
            least.low = v ? v_min(least.low, parts[v].low) : parts[v].low;
            least.high = v ? v_min(least.high, parts[v].high) : parts[v].high;
        }
        const float low = v_least(least.low), reach = state->reach[row];
        if (low > reach) {
            state->rest[i] = low < state->rest[i] ? low : state->rest[i];
            continue;
        }
        const float high = v_least(least.high), trusted = high < WILD_SQUARED ? high : FLT_MAX;
        state->reach[row] = trusted < reach ? trusted : reach;
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            lows[kept][v] = parts[v].low;
        }
        contenders[kept++] = (contender){(uint16_t)row, 0, (uint32_t)panel, lower + row};
    }
    state->contender_count = kept;
}

/* Filter the listed rows against a group. Their bounds for it then cover all but the contenders. */
static void visit_group(precision by, panel_state *state, const uint16_t *list, size_t count,
                        size_t group, bool cold) {
    const center_set *centers = state->work->centers;
    const size_t first = group * centers->group_panels;
    const size_t end = size_min(first + centers->group_panels, centers->panels);
    uint16_t *lower = state->block->lower + group * state->block->capacity;
    for (size_t i = 0; i < count; i++)
        state->rest[i] = FLT_MAX;
    for (size_t panel = first; panel < end; panel++) {
        run_tiles(by, &state->rows, list, count, centers, panel, cold && panel == first,
                  state->sums);
        if (by == BY_BYTES)
            sift_panel(BY_BYTES, state, list, count, panel, lower);
        else
            sift_panel(BY_FLOATS, state, list, count, panel, lower);
    }
    for (size_t i = 0; i < count; i++)
        state->rest_codes[i] = bound_from_square(state->rest[i]);
    for (size_t i = 0; i < count; i++) {
        lower[list[i]] = state->rest_codes[i];
        state->visits[list[i]] += (uint32_t)(end - first);
    }
    state->work->estimates += count * (end - first) * PANEL;
}

/* A row's own group comes first: it tightens the reach, which spares most other groups. */
static void visit_own_groups(precision by, panel_state *state, const uint16_t *live, size_t count) {
    const center_set *centers = state->work->centers;
    const int32_t *labels = state->block->labels, *group_of = centers->group_of;
    if (centers->groups == 1) {
        visit_group(by, state, live, count, 0, by == BY_BYTES);
        return;
    }
    uint32_t *ends = state->group_ends;
    memset(ends, 0, (centers->groups + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        ends[group_of[labels[live[i]]] + 1]++;
        if (by == BY_BYTES)
            prefetch_bytes(state->rows.data + live[i] * state->rows.size, state->rows.size);
    }
    for (size_t group = 1; group < centers->groups; group++)
        ends[group] += ends[group - 1];
    for (size_t i = 0; i < count; i++)
        state->list[ends[group_of[labels[live[i]]]]++] = live[i];
    for (size_t group = 0, start = 0; group < centers->groups; start = ends[group++])
        if (ends[group] > start)
            visit_group(by, state, state->list + start, ends[group] - start, group, false);
}

static void visit_open_groups(precision by, panel_state *state, const uint16_t *live,
                              size_t count) {
    const panel_block *block = state->block;
    memset(state->limits, 0, block->capacity * sizeof *state->limits);
    for (size_t i = 0; i < count; i++)
        state->limits[live[i]] = bound_limit(root_rounded_up(state->reach[live[i]]));
    for (size_t group = 0; group < state->work->centers->groups; group++) {
        const size_t listed = list_below(block->lower + group * block->capacity, state->limits,
                                         block->capacity, state->list);
        if (listed)
            visit_group(by, state, state->list, listed, group, false);
    }
}

/* With the reach final, find the candidates; the contenders' other centers join the bounds. */
static void find_candidates(panel_state *state) {
    for (size_t i = 0; i < state->contender_count; i++) {
        contender *entry = &state->contenders[i];
        const size_t row = entry->row;
        const v_float reach = v_splat(state->reach[row]), far = v_splat(FLT_MAX);
        v_float others = far;
        uint32_t candidates = 0;
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            const v_int open = state->lows[i][v] <= reach;
            candidates |= v_mask(open) << (v * LANES);
            others = v_min(others, v_select(open, far, state->lows[i][v]));
        }
        bound_lower_to(entry->bound, v_least(others));
        entry->candidates = (uint16_t)candidates;
        state->candidates[row] += (uint32_t)__builtin_popcount(candidates);
        const int32_t slot =
            (int32_t)entry->panel * PANEL + __builtin_ctz(candidates | 1u << PANEL);
        state->winner[row] += (slot - state->winner[row]) & -(candidates != 0);
    }
}

KERNEL_INLINE float working_square(const assignment *work, double reference_distance) {
    return (float)(reference_distance * work->frame->scale * work->frame->scale);
}

/* Measure a contender's candidates. Whichever center loses joins its group's bound. */
KERNEL_INLINE void contest(panel_state *state, const row_reader *reader, const contender *entry) {
    const panel_block *block = state->block;
    const center_set *centers = state->work->centers;
    const size_t row = entry->row;
    for (uint32_t open = entry->candidates; open; open &= open - 1) {
        const int32_t slot = (int32_t)entry->panel * PANEL + __builtin_ctz(open);
        const int32_t center = centers->center_at[slot];
        const double found = row_distance(reader, block->first + row,
                                          centers->values + (size_t)center * centers->stride);
        const double held = state->nearest[row];
        const int32_t holder = centers->center_at[state->winner[row]];
        const bool wins = found < held || (found == held && center < holder);
        const int32_t loser = wins ? holder : center;
        state->nearest[row] = wins ? found : held;
        state->winner[row] = wins ? slot : state->winner[row];
        if (center != holder)
            bound_lower_to(block->lower + (size_t)centers->group_of[loser] * block->capacity + row,
                           working_square(state->work, wins ? held : found));
    }
    state->work->distances += (size_t)__builtin_popcount(entry->candidates);
}

static void settle_contests(panel_state *state) {
    const row_reader reader = reader_of(state->work->view, state->work->spare);
    contender *contenders = state->contenders;
    size_t count = 0;
    for (size_t i = 0; i < state->contender_count; i++) {
        const contender entry = contenders[i];
        if (state->verdicts[entry.row] == REFILTERED && entry.candidates)
            *entry.bound = 0;
        contenders[count] = entry;
        count += (state->verdicts[entry.row] == CONTESTED) & (entry.candidates != 0);
    }
    const size_t ahead = reader.dim <= 128 ? 4 : 1;
    for (size_t i = 0; i < count; i++) {
        if (i + ahead < count)
            prefetch_row(reader.view, state->block->first + contenders[i + ahead].row);
        contest(state, &reader, &contenders[i]);
    }
}

/* Returns whether any row is still open. A panel in float32 costs about two reference distances
 * more than in 8 bits. */
static bool reach_verdicts(precision by, panel_state *state, const uint16_t *live, size_t count) {
    uint32_t open = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t row = live[i];
        const uint32_t candidates = state->candidates[row];
        state->verdicts[row] = candidates > 1 ? CONTESTED : DECIDED;
        state->nearest[row] = INFINITY;
        open |= candidates - 1;
        if (by == BY_BYTES && candidates > 2 * state->visits[row] + 4) {
            state->verdicts[row] = REFILTERED;
            state->block->wants_floats[row] = true;
            state->live[BY_FLOATS][state->live_count[BY_FLOATS]++] = (uint16_t)row;
        }
    }
    return open;
}

static void record_winners(panel_state *state, const uint16_t *live, size_t count) {
    assignment *work = state->work;
    const panel_block *block = state->block;
    size_t moves = work->move_count;
    for (size_t i = 0; i < count; i++) {
        const size_t row = live[i];
        const float exact = square_rounded_up(working_square(work, state->nearest[row]));
        const float filtered = state->reach[row] < FLT_MAX ? state->reach[row] : INFINITY;
        block->upper[row] = root_rounded_up(exact < filtered ? exact : filtered);
        const int32_t from = block->labels[row], to = work->centers->center_at[state->winner[row]];
        work->moves[moves] = (row_move){(uint32_t)(block->first + row), from, to};
        moves += (from != to) & (state->verdicts[row] != REFILTERED);
    }
    work->move_count = moves;
}

static void prepare_rows(precision by, panel_state *state, const uint16_t *live, size_t count) {
    const panel_block *block = state->block;
    const size_t dim = state->work->centers->dim;
    if (by == BY_BYTES) {
        state->rows = (filter_rows){block->codes, code_size(dim), state->factors};
        prepare_byte_rows(&state->rows, block->terms, dim, live, count);
    } else {
        state->rows = (filter_rows){(const uint8_t *)state->working,
                                    working_stride(dim) * sizeof(float), state->factors};
        prepare_float_rows(&state->rows, state->work, block->first, live, count, state->working);
    }
}

static void run_filter(precision by, panel_state *state) {
    const panel_block *block = state->block;
    const uint16_t *live = state->live[by];
    const size_t count = state->live_count[by];
    prepare_rows(by, state, live, count);
    for (size_t i = 0; i < block->count; i++) {
        const float square = square_rounded_up(block->upper[i] * block->upper[i]);
        state->reach[i] = square < WILD_SQUARED ? square : FLT_MAX;
        state->candidates[i] = state->visits[i] = 0;
    }
    state->contender_count = 0;

    const bool labelled = block->labels[0] != NO_CENTER;
    if (labelled)
        visit_own_groups(by, state, live, count);
    if (!labelled || state->work->centers->groups > 1)
        visit_open_groups(by, state, live, count);
    find_candidates(state);
    if (reach_verdicts(by, state, live, count))
        settle_contests(state);
    record_winners(state, live, count);
}

static void assign_panels(assignment *work, const panel_block *block) {
    panel_state *state = open_panel_state(work, block);
    if (block->labels[0] == NO_CENTER) {
        for (size_t i = 0; i < block->count; i++)
            block->upper[i] = INFINITY;
        memset(state->least, 0, sizeof state->least);
    } else {
        loosen_bounds(block, work->centers, state->least);
    }
    memset(state->limits, 0, block->capacity * sizeof *state->limits);
    for (size_t i = 0; i < block->count; i++)
        state->limits[i] = bound_limit(block->upper[i]);
    const size_t live = list_below(state->least, state->limits, block->capacity, state->list);

    size_t by_bytes = 0, by_floats = 0;
    for (size_t i = 0; i < live; i++) {
        const uint16_t row = state->list[i];
        const bool coded =
            block->codes && (has_code(block->terms[row]) & !block->wants_floats[row]);
        state->live[BY_BYTES][by_bytes] = state->live[BY_FLOATS][by_floats] = row;
        by_bytes += coded;
        by_floats += !coded;
    }
    state->live_count[BY_BYTES] = by_bytes;
    state->live_count[BY_FLOATS] = by_floats;
    for (precision by = BY_BYTES; by <= BY_FLOATS; by++)
        if (state->live_count[by])
            run_filter(by, state);
}
