/* The register tile, one panel by a few centers. All precisions share its loop. */

#define EACH_SUM(c, v, width) UNROLLED for (size_t c = 0; (c) < (width); (c)++) EACH_VECTOR(v)

KERNEL_INLINE v_int tile_step(precision by, v_int sum, v_int rows, v_int center) {
    if (by == BY_BYTES)
        return v_dot_bytes(sum, rows, center);
    if (by == BY_SHORTS)
        return v_dot_shorts(sum, rows, center);
    const v_float gap = (v_float)rows - (v_float)center;
    return (v_int)v_fma(gap, gap, (v_float)sum);
}

/* Take the centers' steps from byte `start` to `end`. */
KERNEL_INLINE void tile_steps(precision by, size_t width, const uint8_t *const *centers,
                              size_t start, size_t end, const uint8_t *values, panel_ints *sums) {
    size_t at = start;
    do {
        panel_ints rows;
        EACH_VECTOR(v) {
            rows[v] = (v_int)v_load(values + v * VECTOR_BYTES);
        }
        UNROLLED for (size_t c = 0; c < width; c++) {
            const v_int center = v_spread(centers[c] + at);
            EACH_VECTOR(v) {
                sums[c][v] = tile_step(by, sums[c][v], rows[v], center);
            }
        }
        values += PANEL_STEP_BYTES;
    } while ((at += STEP_BYTES) < end);
}

KERNEL_INLINE void byte_tile(size_t width, panel *self, const uint8_t *const *centers, size_t size,
                             const uint8_t *codes, const int32_t *next, panel_ints *out) {
    const size_t segment = SEGMENT_STEPS ? (size_t)(SEGMENT_STEPS + 1) * STEP_BYTES : size;
    const uint8_t *values = self->values;
    EACH_SUM(c, v, width) {
        out[c][v] = (v_int){0};
    }
    for (size_t start = 0; start < size; start += segment) {
        for (size_t done = 0; done < segment; done += 2 * (size_t)CACHE_LINE)
            fetch_ahead(&self->ahead);
        UNROLLED for (size_t c = 0; c < width; c++) {
            __builtin_prefetch(codes + (size_t)next[c] * size + start);
        }
        panel_ints sums[TILE_CENTERS];
        EACH_SUM(c, v, width) {
            sums[c][v] = v_spread(centers[c] + start);
        }
        tile_steps(BY_BYTES, width, centers, start + STEP_BYTES, size_min(start + segment, size),
                   values, sums);
        values += (size_t)SEGMENT_STEPS * PANEL_STEP_BYTES;
        EACH_SUM(c, v, width) {
            out[c][v] += v_widen(sums[c][v]);
        }
    }
}

KERNEL_INLINE void run_tile(precision by, size_t width, panel *self, const center_set *set,
                            const int32_t *slots, panel_ints *out) {
    const uint8_t *base = by == BY_GAPS ? (const uint8_t *)set->floats : set->codes;
    const size_t stride = by == BY_GAPS ? set->dim * sizeof(float) : set->code_bytes;
    const uint8_t *centers[TILE_CENTERS];
    UNROLLED for (size_t c = 0; c < width; c++) {
        centers[c] = base + (size_t)slots[c] * stride;
    }
    if (by == BY_BYTES) {
        byte_tile(width, self, centers, stride, base, slots + width, out);
        return;
    }
    for (size_t done = 0; done < set->dim; done += 32)
        fetch_ahead(&self->ahead);
    panel_ints sums[TILE_CENTERS];
    EACH_SUM(c, v, width) {
        sums[c][v] = by == BY_SHORTS
                         ? self->half_square[v] + set->terms[slots[c]].shorts.half_square
                         : (v_int){0};
    }
    tile_steps(by, width, centers, 0, by == BY_GAPS ? stride : set->dim * sizeof(int16_t),
               self->values, sums);
    EACH_SUM(c, v, width) {
        out[c][v] = sums[c][v];
    }
}

/* Leave in `keys` the sums for the listed slots from `start` to `end`. Up to a tile more of both
 * is touched, so those slots must be valid. */
KERNEL_INLINE void run_tiles_by(precision by, panel *self, size_t start, size_t end) {
    const center_set set = *self->work->centers;
    /* Differences take registers of their own. */
    const size_t width = by == BY_GAPS && TILE_CENTERS > 2 ? TILE_CENTERS - 2 : TILE_CENTERS;
    const size_t tail = TAIL_CENTERS < width ? width - TAIL_CENTERS : 0;
    size_t at = start;
    for (; at + tail < end; at += width)
        run_tile(by, width, self, &set, self->slots + at, self->keys + at);
    for (; tail && at < end; at += TAIL_CENTERS)
        run_tile(by, TAIL_CENTERS, self, &set, self->slots + at, self->keys + at);
}

/* Each in a function of its own, or the compiler runs out of registers for the sums. */
static __attribute__((noinline)) void run_byte_tiles(panel *self, size_t start, size_t end) {
    run_tiles_by(BY_BYTES, self, start, end);
}

static __attribute__((noinline)) void run_short_tiles(panel *self, size_t start, size_t end) {
    run_tiles_by(BY_SHORTS, self, start, end);
}

static __attribute__((noinline)) void run_gap_tiles(panel *self, size_t start, size_t end) {
    run_tiles_by(BY_GAPS, self, start, end);
}
