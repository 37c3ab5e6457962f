/* Bounds on distances that outlive a round.
 *
 * A lower bound is kept in 16 bits: 5 of exponent and 11 of mantissa, for 2^-22 to 2^10 in the
 * working frame. Codes are rounded down and order as the distances do; 0 says nothing. A group is
 * skipped when its code reaches the limit of the row's upper bound. Its centers are then farther
 * than the row's own by 2^-21 of their distance, far more than the reference distance can err. */
enum { BOUND_SHIFT = 12, BOUND_BIAS = (127 - 22) << 11, BOUND_MAX = UINT16_MAX - 1 };

KERNEL_INLINE int32_t float_bits(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KERNEL_INLINE uint16_t bound_from_bits(int32_t bits) {
    int32_t code = (bits >> BOUND_SHIFT) - BOUND_BIAS;
    code = code > 0 ? code : 0;
    return (uint16_t)(code < BOUND_MAX ? code : BOUND_MAX);
}

/* A negative square counts as zero. */
KERNEL_INLINE uint16_t bound_from_square(float square) {
    return bound_from_bits(float_bits(sqrtf(fabsf(square)) * (1 - 0x1p-20f)) &
                           ~(float_bits(square) >> 31));
}

KERNEL_INLINE uint16_t bound_limit(float upper) {
    return bound_from_bits(float_bits(upper)) + 1;
}

KERNEL_INLINE float square_rounded_up(float square) {
    return square * (1 + 0x1p-22f) + TINY * TINY;
}

KERNEL_INLINE float root_rounded_up(float square) {
    return sqrtf(square) * (1 + 0x1p-22f);
}

KERNEL_INLINE void bound_lower_to(uint16_t *bound, uint16_t code) {
    *bound = code < *bound ? code : *bound;
}

/* A center that moved by `drift` came no nearer than that. Stepping down one float undoes a
 * rounding up in the subtraction. */
static void loosen_group(uint16_t *restrict lower, size_t count, float drift) {
    for (size_t i = 0; i < count; i++) {
        const int32_t bits = (lower[i] + BOUND_BIAS) << BOUND_SHIFT;
        float bound;
        memcpy(&bound, &bits, sizeof bound);
        lower[i] = bound_from_bits(float_bits(bound - drift) - 1);
    }
}

/* Allow for the centers' moves, and leave each row's least lower bound in `least`. */
static void loosen_bounds(const panel_block *block, const center_set *centers,
                          uint16_t *restrict least) {
    const size_t count = block->count;
    float *restrict upper = block->upper;
    const float *restrict drift = centers->drift;
    for (size_t i = 0; i < count; i++)
        upper[i] = (upper[i] + drift[block->labels[i]]) * (1 + 0x1p-22f);

    memset(least, 0xff, block->capacity * sizeof *least);
    for (size_t group = 0, panel = 0; group < centers->groups; group++) {
        float group_drift = 0;
        for (; panel < size_min((group + 1) * centers->group_panels, centers->panels); panel++)
            if (centers->panel_drift[panel] > group_drift)
                group_drift = centers->panel_drift[panel];
        uint16_t *restrict lower = block->lower + group * block->capacity;
        if (group_drift > 0)
            loosen_group(lower, count, group_drift);
        for (size_t i = 0; i < count; i++)
            least[i] = lower[i] < least[i] ? lower[i] : least[i];
    }
}

/* Append base + i for each set bit i. Dense masks go four bits at a time, without a branch to
 * mispredict; that may write up to three entries past the end. */
KERNEL_INLINE size_t append_bits(uint64_t mask, size_t base, uint16_t *list, size_t count) {
    typedef uint16_t four __attribute__((vector_size(4 * sizeof(uint16_t))));
    static const four PLACES[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                    {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                    {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    if (!mask)
        return count;
    four start = (uint16_t)base - (four){0};
    UNROLLED for (size_t shift = 0; shift < 64; shift += 4) {
        const unsigned bits = mask >> shift & 15;
        const four places = PLACES[bits] + start;
        memcpy(list + count, &places, sizeof places);
        count += (size_t)__builtin_popcount(bits);
        start += 4;
    }
    return count;
}

/* List the rows whose bound is below their limit. A limit of 0 leaves a row out. */
static size_t list_below(const uint16_t *bounds, const uint16_t *limits, size_t capacity,
                         uint16_t *list) {
    uint64_t masks[PANEL_MAX_ROWS / 64];
    size_t count = 0;
    for (size_t base = 0; base < capacity; base += 64)
        masks[base / 64] = below_mask(bounds + base, limits + base) |
                           (uint64_t)below_mask(bounds + base + 32, limits + base + 32) << 32;
    for (size_t base = 0; base < capacity; base += 64)
        count = append_bits(masks[base / 64], base, list, count);
    return count;
}

/* List the rows whose flag is not zero. */
static size_t list_set(const uint16_t *flags, size_t capacity, uint16_t *list) {
    static const uint16_t ZEROS[PANEL_MAX_ROWS];
    return list_below(ZEROS, flags, capacity, list);
}
