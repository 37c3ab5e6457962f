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

KERNEL_INLINE uint16_t bound_from_square(float square) {
    return bound_from_bits(float_bits(sqrtf(square > 0 ? square : 0) * (1 - 0x1p-20f)));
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

KERNEL_INLINE void bound_lower_to(uint16_t *bound, float square) {
    const uint16_t code = bound_from_square(square);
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

/* List the rows whose bound is below their limit. A limit of 0 leaves a row out. */
KERNEL_INLINE size_t list_below(const uint16_t *bounds, const uint16_t *limits, size_t capacity,
                                uint16_t *list) {
    size_t count = 0;
    for (size_t base = 0; base < capacity; base += 64) {
        uint64_t mask = below_mask(bounds + base, limits + base);
        if (base + 32 < capacity)
            mask |= (uint64_t)below_mask(bounds + base + 32, limits + base + 32) << 32;
        for (; mask; mask &= mask - 1)
            list[count++] = (uint16_t)(base + (size_t)__builtin_ctzll(mask));
    }
    return count;
}
