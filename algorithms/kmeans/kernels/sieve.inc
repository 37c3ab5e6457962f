/* Narrows each live row of a block to the centers that may be its nearest.
 *
 * A group of panels is visited by the rows whose bound does not rule it out. Most panels then fail
 * a quick floor. The few that pass are contenders, and get an interval for each center. */

/* Lists are filled up with their last row, so that loops can take whole tiles and vectors. */
enum { LIST_SLACK = 32, LIST_ROOM = PANEL_MAX_ROWS + LIST_SLACK };

enum { QUICK, CAREFUL }; /* the rows for the first filter, and those for BY_GAPS */

/* The first visit brings a row's codes in from memory. */
typedef enum visit { OWN_GROUP, FIRST_GROUP, LATER_GROUP } visit;

typedef struct contender {
    uint16_t row;
    uint16_t candidates; /* a bit per slot */
    uint32_t panel;
    uint16_t *bound; /* the row's, for the panel's group */
} contender;

/* Arrays of PANEL_MAX_ROWS are indexed by row, those of LIST_ROOM by place in a list. */
typedef struct sieve {
    v_int sums[LIST_ROOM][PANEL_VECTORS];
    v_float highs[LANES];
    row_factors factors;
    float reach[PANEL_MAX_ROWS];    /* an upper bound, squared, on the least distance */
    int32_t winner[PANEL_MAX_ROWS]; /* one of the candidates */
    int32_t candidates[PANEL_MAX_ROWS];
    double nearest[PANEL_MAX_ROWS];
    uint16_t live[2][PANEL_MAX_ROWS]; /* QUICK and CAREFUL: all bits set, or none */
    uint16_t limits[PANEL_MAX_ROWS], least[PANEL_MAX_ROWS];
    const uint8_t *pointers[LIST_ROOM];
    float rest[LIST_ROOM];
    uint16_t codes[LIST_ROOM], listed[LIST_ROOM], sorted[LIST_ROOM], list[LIST_ROOM],
        passed[LIST_ROOM];
    row_pair pairs[LIST_ROOM];

    assignment *work;
    const panel_block *block;
    const uint8_t *rows; /* as the current filter reads them */
    size_t row_size;
    size_t contender_count;
    contender *contenders;
    v_float (*lows)[PANEL_VECTORS]; /* per contender */
    float *working;
    uint32_t *group_ends;
} sieve;

/* Room for every panel to contend for every row, twice over for its own group. Only the start of
 * it is ever touched on real data. */
KERNEL_INLINE size_t most_contenders(size_t capacity, size_t panels) {
    return 2 * capacity * panels + LIST_SLACK;
}

static size_t panel_scratch(size_t capacity, size_t dim, size_t panels) {
    return sizeof(sieve) +
           most_contenders(capacity, panels) * (PANEL * sizeof(float) + sizeof(contender)) +
           capacity * working_stride(dim) * sizeof(float) + (panels + 1) * sizeof(uint32_t);
}

static sieve *open_sieve(assignment *work, const panel_block *block) {
    sieve *state = work->scratch;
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

static void prepare_rows(precision by, sieve *state, const uint16_t *list, size_t count) {
    const panel_block *block = state->block;
    const size_t dim = state->work->centers->dim;
    if (by == BY_BYTES) {
        state->rows = block->codes;
        state->row_size = code_size(dim);
        unpack_terms(block->terms, block->count, &state->factors);
    } else {
        state->rows = (const uint8_t *)state->working;
        state->row_size = working_stride(dim) * sizeof(float);
        convert_listed(by, state->work, block->first, list, count, state->working, &state->factors);
    }
}

KERNEL_INLINE void fill_up(uint16_t *list, size_t count) {
    const uint16_t last = list[count - 1];
    for (size_t i = 0; i < LIST_SLACK; i++)
        list[count + i] = last;
}

/* Point at the first `count` rows of the sieve's list. */
KERNEL_INLINE void point_at_list(sieve *state, size_t count) {
    const uint8_t *rows = state->rows;
    const uint32_t size = (uint32_t)state->row_size;
    fill_up(state->list, count);
    for (size_t i = 0; i < size_round_up(count + TILE_ROWS, PANEL); i++)
        state->pointers[i] = rows + (uint64_t)state->list[i] * size;
}

/* List the places whose row the panel may win, and lower `rest` for the others. */
KERNEL_INLINE size_t pass_floor(precision by, sieve *state, size_t count,
                                const panel_terms *terms) {
    const size_t dim = state->work->centers->dim;
    size_t passed = 0;
    for (size_t base = 0; base < count; base += 64) {
        const size_t end = size_min(base + 64, count);
        uint64_t mask = 0;
        for (size_t i = base; i < end; i += LANES) {
            const v_float floor =
                panel_floor(by, state->sums + i, &state->factors, state->list + i, terms, dim);
            const v_int open = floor <= v_gather(state->reach, state->list + i);
            const v_float rest = v_load(state->rest + i);
            v_store(state->rest + i, v_select(open, rest, v_min(rest, floor)));
            mask |= (uint64_t)v_mask(open) << (i - base);
        }
        passed = append_bits(mask & UINT64_MAX >> (base + 64 - end), base, state->passed, passed);
    }
    return passed;
}

KERNEL_INLINE interval bar_lanes(interval found, v_int barred) {
    const v_float never = v_splat(INFINITY);
    return (interval){v_select(barred, never, found.low), v_select(barred, never, found.high)};
}

/* Keep the lower ends of the intervals, and tighten the rows' reach by the upper ends. */
KERNEL_INLINE void add_contenders(precision by, sieve *state, size_t count, size_t panel,
                                  uint16_t *lower) {
    const size_t dim = state->work->centers->dim;
    const panel_terms *terms = &state->work->centers->terms[panel];
    const int32_t *barred = state->block->barred;
    const int32_t *centers = state->work->centers->center_at + panel * PANEL;
    contender *restrict contenders = state->contenders + state->contender_count;
    v_float(*restrict lows)[PANEL_VECTORS] = state->lows + state->contender_count;
    state->contender_count += count;
    for (size_t base = 0; base < count; base += LANES) {
        const size_t lanes = size_min(LANES, count - base);
        v_float *highs = state->highs;
        for (size_t i = 0; i < lanes; i++) {
            const size_t place = state->passed[base + i], row = state->list[place];
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                interval found = tile_interval(by, state->sums[place][v], &state->factors, row,
                                               terms, v * LANES, dim);
                if (barred)
                    found = bar_lanes(found, (v_int)v_load(centers + v * LANES) == barred[row]);
                lows[base + i][v] = found.low;
                highs[i] = v ? v_min(highs[i], found.high) : found.high;
            }
            contenders[base + i] = (contender){(uint16_t)row, 0, (uint32_t)panel, lower + row};
        }
        const v_float high = v_least_of_each(highs);
        const v_float trusted = v_select(high < WILD_SQUARED, high, v_splat(FLT_MAX));
        for (size_t i = 0; i < lanes; i++) {
            float *reach = &state->reach[contenders[base + i].row];
            *reach = trusted[i] < *reach ? trusted[i] : *reach;
        }
    }
}

/* Filter the sieve's list against a group. The rows' bounds then cover all but the contenders. */
KERNEL_INLINE void visit_group_by(precision by, sieve *state, size_t count, size_t group,
                                  visit kind) {
    const center_set *centers = state->work->centers;
    const size_t first = group * centers->group_panels, padded = size_round_up(count, PANEL);
    const size_t end = size_min(first + centers->group_panels, centers->panels);
    uint16_t *lower = state->block->lower + group * state->block->capacity;
    point_at_list(state, count);
    for (size_t i = 0; i < padded; i++)
        state->rest[i] = FLT_MAX;
    for (size_t panel = first; panel < end; panel++) {
        run_tiles(by, state->pointers, count, centers, panel, kind != LATER_GROUP && panel == first,
                  state->sums);
        const panel_terms terms = centers->terms[panel];
        const bool home = kind == OWN_GROUP && centers->group_panels == 1; /* it always passes */
        for (size_t i = 0; home && i < padded; i++)
            state->passed[i] = (uint16_t)i;
        add_contenders(by, state, home ? count : pass_floor(by, state, count, &terms), panel,
                       lower);
    }
    for (size_t i = 0; i < padded; i++)
        state->codes[i] = bound_from_square(state->rest[i]);
    for (size_t i = 0; i < count; i += 4) { /* backwards, so that the filling is overwritten */
        uint16_t rows[4];
        memcpy(rows, state->list + i, sizeof rows);
        UNROLLED for (size_t j = 4; j--;) {
            lower[rows[j]] = state->codes[i + j];
        }
    }
    state->work->estimates += count * (end - first) * PANEL;
}

static void visit_group(precision by, sieve *state, size_t count, size_t group, visit kind) {
    if (by == BY_BYTES)
        visit_group_by(BY_BYTES, state, count, group, kind);
    else if (by == BY_DOTS)
        visit_group_by(BY_DOTS, state, count, group, kind);
    else
        visit_group_by(BY_GAPS, state, count, group, kind);
}

/* A row's own group comes first: it tightens the reach, which spares most other groups. */
static void visit_own_groups(precision by, sieve *state, size_t count) {
    const center_set *centers = state->work->centers;
    const int32_t *labels = state->block->labels, *group_of = centers->group_of;
    const uint16_t *listed = state->listed;
    uint32_t *ends = state->group_ends;
    memset(ends, 0, (centers->groups + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        ends[group_of[labels[listed[i]]] + 1]++;
        __builtin_prefetch(state->rows + listed[i] * state->row_size);
    }
    for (size_t group = 1; group < centers->groups; group++)
        ends[group] += ends[group - 1];
    for (size_t i = 0; i < count; i++)
        state->sorted[ends[group_of[labels[listed[i]]]]++] = listed[i];
    for (size_t group = 0, start = 0; group < centers->groups; start = ends[group++]) {
        const size_t members = ends[group] - start;
        if (!members)
            continue;
        memcpy(state->list, state->sorted + start, members * sizeof *state->list);
        const size_t next_end = size_min(ends[group] + (size_t)TILE_ROWS, count);
        for (size_t i = ends[group]; by == BY_BYTES && i < next_end; i++)
            prefetch_bytes(state->rows + state->sorted[i] * state->row_size, state->row_size);
        visit_group(by, state, members, group, OWN_GROUP);
    }
}

static void visit_open_groups(precision by, sieve *state, bool cold) {
    const panel_block *block = state->block;
    for (size_t i = 0; i < block->capacity; i++)
        state->limits[i] =
            bound_limit(root_rounded_up(state->reach[i])) & state->live[by == BY_GAPS][i];
    for (size_t group = 0; group < state->work->centers->groups; group++) {
        const size_t count = list_below(block->lower + group * block->capacity, state->limits,
                                        block->capacity, state->list);
        if (count)
            visit_group(by, state, count, group, cold && group == 0 ? FIRST_GROUP : LATER_GROUP);
    }
}

/* With the reach final, find the candidates; the contenders' other centers join the bounds. */
static void find_candidates(sieve *state) {
    const int32_t *center_at = state->work->centers->center_at;
    const v_float far = v_splat(FLT_MAX);
    for (size_t base = 0; base < state->contender_count; base += PANEL_MAX_ROWS) {
        const size_t count = size_min(PANEL_MAX_ROWS, state->contender_count - base);
        contender *restrict contenders = state->contenders + base;
        const v_float(*lows)[PANEL_VECTORS] = state->lows + base;
        v_float *restrict others = (v_float *)state->sums;
        for (size_t i = 0; i < count; i++) {
            const size_t row = contenders[i].row;
            uint32_t open = 0;
            v_float least = far;
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                const v_int near = lows[i][v] <= state->reach[row];
                open |= v_mask(near) << (v * LANES);
                least = v_min(least, v_select(near, far, lows[i][v]));
            }
            others[i] = least;
            contenders[i].candidates = (uint16_t)open;
            state->candidates[row] += __builtin_popcount(open);
            const int32_t center =
                center_at[contenders[i].panel * PANEL + __builtin_ctz(open | 1u << (PANEL - 1))];
            state->winner[row] += (center - state->winner[row]) & -(open != 0);
        }
        for (size_t i = 0; i < count; i += LANES)
            v_store(state->rest + i, v_least_of_each(others + i));
        for (size_t i = 0; i < count; i++)
            state->codes[i] = bound_from_square(state->rest[i]);
        for (size_t i = 0; i < count; i++)
            bound_lower_to(contenders[i].bound, state->codes[i]);
    }
}

/* Leaves each live row of this precision with its candidates. Returns how many rows there are. */
static size_t sift_live_rows(precision by, sieve *state) {
    const panel_block *block = state->block;
    const size_t count = list_set(state->live[by == BY_GAPS], block->capacity, state->listed);
    if (!count)
        return 0;
    prepare_rows(by, state, state->listed, count);
    const float *upper = block->upper;
    for (size_t i = 0, rows = block->count; i < rows; i++) {
        const float square = square_rounded_up(upper[i] * upper[i]);
        state->reach[i] = square < WILD_SQUARED ? square : FLT_MAX;
    }
    memset(state->candidates, 0, block->capacity * sizeof *state->candidates);
    state->contender_count = 0;

    const bool labelled = block->labels[0] != NO_CENTER;
    if (state->work->centers->groups == 1) {
        memcpy(state->list, state->listed, count * sizeof *state->list);
        visit_group(by, state, count, 0, OWN_GROUP);
    } else {
        if (labelled)
            visit_own_groups(by, state, count);
        visit_open_groups(by, state, !labelled);
    }
    find_candidates(state);
    return count;
}
