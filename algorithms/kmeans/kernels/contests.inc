/* Where the bounds leave a row several candidates, the reference distance decides between them. */

/* The pairs that wait to be measured name their rows by lane. */
typedef struct standings {
    double best[PANEL], next[PANEL];
    int32_t center[PANEL];
    size_t waiting;
    uint32_t measured; /* lanes */
} standings;

/* A pass over the keys counts each row's candidates, and notes one of them. */
typedef struct tally {
    panel_ints limits, counts, slots;
} tally;

KERNEL_INLINE tally start_tally(precision by, const panel *self) {
    tally found;
    EACH_VECTOR(v) {
        found.limits[v] = key_limit(by, yardstick_of(by, self, v), self->reach[v]);
        found.counts[v] = found.slots[v] = (v_int){0};
    }
    return found;
}

/* Returns the key, but NO_KEY for the rows of which the slot is a candidate. */
KERNEL_INLINE v_int tally_key(tally *found, size_t v, v_int key, const int32_t *slot) {
    const v_int near = key < found->limits[v];
    found->counts[v] -= near;
    found->slots[v] = (v_int)v_select(near, (v_float)v_spread(slot), (v_float)found->slots[v]);
    return key_unless(near, key);
}

KERNEL_INLINE uint32_t lanes_below(const panel_ints values, const panel_ints limits) {
    uint32_t below = 0;
    EACH_VECTOR(v) {
        below |= v_mask(values[v] < limits[v]) << (v * LANES);
    }
    return below;
}

static void measure_waiting(panel *self, standings *table) {
    uint8_t lanes[MOST_PAIRS];
    row_pair *pairs = self->pairs;
    const size_t count = table->waiting;
    for (size_t i = 0; i < count; i++) {
        lanes[i] = (uint8_t)pairs[i].row;
        pairs[i].row = self->rows[lanes[i]];
    }
    measure_pairs(self->work, &self->reader, pairs, count);
    for (size_t i = 0; i < count; i++) {
        const size_t lane = lanes[i];
        const int32_t center = (int32_t)pairs[i].center, holder = table->center[lane];
        const double found = pairs[i].distance, held = table->best[lane];
        const int32_t wins = -((found < held) | ((found == held) & (center < holder)));
        const double lost = found > held ? found : held;
        table->center[lane] = holder ^ ((holder ^ center) & wins);
        table->best[lane] = found < held ? found : held;
        table->next[lane] = lost < table->next[lane] ? lost : table->next[lane];
    }
    table->waiting = 0;
}

KERNEL_INLINE void enter_pair(panel *self, standings *table, size_t lane, size_t slot) {
    self->pairs[table->waiting++] =
        (row_pair){(uint32_t)lane, (uint32_t)self->work->centers->center_at[slot]};
    table->measured |= 1u << lane;
    if (table->waiting == MOST_PAIRS)
        measure_waiting(self, table);
}

/* Each candidate challenges the holder, at first the one with the least key. The loser is out,
 * and only the undecided are measured. */
static void hold_duels(panel *self, standings *table, size_t lane, size_t count) {
    int32_t *holder = (int32_t *)self->winner + lane;
    float *gap = (float *)self->gap + lane;
    const uint32_t first = (uint32_t)*holder;
    for (const candidate *next = self->candidates; next < self->candidates + count; next++) {
        if (!(next->lanes >> lane & 1) || next->slot == first)
            continue;
        const duel found = hold_duel(self, lane, (size_t)*holder, next->slot);
        const float proven = fabsf(found.gap) - found.error;
        if (proven > 0) {
            *holder = found.gap < 0 ? (int32_t)next->slot : *holder;
            *gap = proven < *gap ? proven : *gap;
        } else {
            enter_pair(self, table, lane, next->slot);
        }
    }
    if (table->measured >> lane & 1)
        enter_pair(self, table, lane, (size_t)*holder);
}

/* If there are margins, the candidates lose theirs. */
static size_t list_candidates(panel *self, const panel_ints limits, uint32_t contested,
                              uint16_t *margins) {
    candidate *list = self->candidates;
    size_t count = 0;
    for (size_t at = 0, tried = self->tried; at < tried; at++) {
        list[count] = (candidate){(uint32_t)at, lanes_below(self->keys[at], limits) & contested};
        count += list[count].lanes != 0;
    }
    panel_ints least;
    copy_lanes(least, limits);
    for (candidate *found = list; found < list + count; found++) {
        const int32_t *slot = self->slots + found->slot;
        EACH_VECTOR(v) {
            const v_int key = self->keys[found->slot][v];
            self->winner[v] =
                (v_int)v_select(key < least[v], (v_float)v_spread(slot), (v_float)self->winner[v]);
            least[v] = v_lesser(least[v], key);
        }
        found->slot = (uint32_t)*slot;
        if (margins)
            margins[*slot >> self->work->centers->group_bits] = 0;
    }
    return count;
}

static void settle_contests(panel *self, size_t count, uint32_t contested, bool by_duels) {
    const center_set *centers = self->work->centers;
    standings table;
    table.waiting = table.measured = 0;
    for (size_t lane = 0; lane < PANEL; lane++) {
        table.best[lane] = table.next[lane] = INFINITY;
        table.center[lane] = (int32_t)centers->k - 1; /* it stays if the row is not finite */
        ((float *)self->gap)[lane] = BOUNDLESS;
    }
    for (uint32_t open = by_duels ? contested : 0; open; open &= open - 1)
        hold_duels(self, &table, (size_t)__builtin_ctz(open), count);
    for (size_t i = 0; !by_duels && i < count; i++)
        for (uint32_t open = self->candidates[i].lanes; open; open &= open - 1)
            enter_pair(self, &table, (size_t)__builtin_ctz(open), self->candidates[i].slot);
    measure_waiting(self, &table);
    for (uint32_t open = table.measured; open; open &= open - 1) {
        const size_t lane = (size_t)__builtin_ctz(open);
        const double gap = table.next[lane] * (1 - 0x1p-20) - table.best[lane];
        const float scaled = (float)(gap * self->frame.scale * self->frame.scale) - TINY * TINY;
        ((int32_t *)self->winner)[lane] = centers->slot_of[table.center[lane]];
        ((float *)self->gap)[lane] =
            scaled < lane_of(self->gap, lane) ? scaled : lane_of(self->gap, lane);
    }
}

/* Whether a code that gives no upper bound may have set a row's reach. */
KERNEL_INLINE bool reach_is_unsound(const panel *self, const tally *found) {
    const center_terms *terms = self->work->centers->terms;
    uint32_t unsound = 0;
    for (size_t at = 0; at < self->tried; at++)
        if (terms[self->slots[at]].shorts.drawn_in)
            unsound |= lanes_below(self->keys[at], found->limits);
    return unsound;
}

/* Make each row's winner final, among the slots that were tried. False if BY_GAPS has to do that,
 * or would be quicker at it than the reference distance. */
KERNEL_INLINE bool settle_panel(precision by, panel *self, const tally *found, uint16_t *margins) {
    v_float pairs = {0};
    uint32_t contested = 0;
    EACH_VECTOR(v) {
        const v_int open = found->counts[v] != 1;
        self->winner[v] = found->slots[v];
        contested |= v_mask(open) << (v * LANES);
        pairs += __builtin_convertvector(found->counts[v] & open, v_float);
    }
    if (by == BY_SHORTS && self->any_drawn_in && reach_is_unsound(self, found))
        return false;
    contested &= seated_lanes(self);
    if (!contested)
        return true;
    const size_t most = by == BY_BYTES ? 4 * self->tried + 32 : self->tried / 2 + 8;
    if (by != BY_GAPS && v_total(pairs) > (float)most)
        return false;
    panel_ints limits;
    copy_lanes(limits, found->limits);
    settle_contests(self, list_candidates(self, limits, contested, margins), contested,
                    by == BY_BYTES && !lanes_boundless(self));
    return true;
}

/* The quick filter rests after it has failed, and the longer the more often in a row. */
KERNEL_INLINE precision next_precision(panel *self) {
    if (!self->resting)
        return self->work->centers->first_filter;
    self->resting--;
    return BY_GAPS;
}

KERNEL_INLINE void note_outcome(panel *self, precision by, bool settled) {
    if (by == BY_GAPS)
        return;
    self->resting = settled ? 0 : self->rest;
    self->rest = settled ? 0 : 4 * self->rest + 2;
}

KERNEL_INLINE uint32_t lanes_differing(const panel_ints a, const void *b) {
    uint32_t same = 0;
    EACH_VECTOR(v) {
        same |= v_mask(a[v] == (v_int)v_load((const int32_t *)b + v * LANES)) << (v * LANES);
    }
    return ~same;
}

/* Append base + i for each set bit i. They go eight at a time, which saves mispredicted branches
 * and may write as many entries past the end. */
KERNEL_INLINE size_t append_bits(uint64_t mask, size_t base, uint16_t *list, size_t count) {
    uint16_t *next = list + count;
    count += (size_t)__builtin_popcountll(mask);
    do {
        UNROLLED for (size_t i = 0; i < 8; i++) {
            *next++ = (uint16_t)(base + (size_t)__builtin_ctzll(mask | UINT64_C(1) << 63));
            mask &= mask - 1;
        }
    } while (mask);
    return count;
}
