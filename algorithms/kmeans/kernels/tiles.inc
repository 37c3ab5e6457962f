/* The register tile, TILE_ROWS rows by one panel. All precisions share its loop.
 */

typedef v_int tile_sums[TILE_ROWS][PANEL_VECTORS];

KERNEL_INLINE v_int tile_step(precision by, v_int sum, v_int row, v_int centers) {
    if (by == BY_BYTES)
        return v_dot(sum, row, centers);
    if (by == BY_DOTS)
        return (v_int)v_fma((v_float)row, (v_float)centers, (v_float)sum);
    const v_float gap = (v_float)row - (v_float)centers;
    return (v_int)v_fma(gap, gap, (v_float)sum);
}

KERNEL_INLINE void tile_steps(precision by, const uint8_t *const rows[TILE_ROWS], size_t start,
                              size_t end, const uint8_t *panel, tile_sums sums) {
    _Pragma("GCC unroll 4") for (size_t step = start; step < end;
                                 step++, panel += PANEL_STEP_BYTES) {
        v_int centers[PANEL_VECTORS];
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            centers[v] = (v_int)v_load(panel + v * VECTOR_BYTES);
        }
        UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
            int32_t bits;
            memcpy(&bits, rows[r] + step * STEP_BYTES, sizeof bits);
            const v_int row = bits - (v_int){0};
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                sums[r][v] = tile_step(by, sums[r][v], row, centers[v]);
            }
        }
    }
}

/* Dot products of codes. Rows that come from memory are fetched a tile `ahead`, unless NULL. */
KERNEL_INLINE void byte_tile(const uint8_t *const rows[TILE_ROWS], const uint8_t *const *ahead,
                             size_t steps, const uint8_t *panel, tile_sums out) {
    for (size_t start = 0; start < steps; start += segment_steps(steps)) {
        const size_t end = size_min(start + segment_steps(steps), steps);
        for (size_t r = 0; ahead && r < TILE_ROWS; r++)
            prefetch_bytes(ahead[r] + start * STEP_BYTES, (end - start) * STEP_BYTES);
        tile_sums sums;
        UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                sums[r][v] = (v_int)v_load(panel + v * VECTOR_BYTES);
            }
        }
        tile_steps(BY_BYTES, rows, start, end, panel + PANEL_STEP_BYTES, sums);
        panel += (end - start + 1) * PANEL_STEP_BYTES;
        UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                out[r][v] = start ? out[r][v] + v_widen(sums[r][v]) : v_widen(sums[r][v]);
            }
        }
    }
}

KERNEL_INLINE void float_tile(precision by, const uint8_t *const rows[TILE_ROWS], size_t dim,
                              const float *panel, tile_sums out) {
    tile_sums sums = {{{0}}};
    tile_steps(by, rows, 0, dim, (const uint8_t *)panel, sums);
    UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            out[r][v] = sums[r][v];
        }
    }
}

/* Tiles of some rows against one panel. Both arrays have room for a tile more than `count`, and
 * each pointer there is valid. */
static __attribute__((noinline)) void run_tiles(precision by, const uint8_t *const *rows,
                                                size_t count, const center_set *centers,
                                                size_t panel, bool cold,
                                                v_int (*sums)[PANEL_VECTORS]) {
    const size_t dim = centers->dim, steps = code_size(dim) / STEP_BYTES;
    const float *floats = centers->floats + panel * PANEL * dim;
    for (size_t i = 0; by == BY_DOTS && i < count; i += TILE_ROWS)
        float_tile(BY_DOTS, rows + i, dim, floats, sums + i);
    for (size_t i = 0; by == BY_GAPS && i < count; i += TILE_ROWS)
        float_tile(BY_GAPS, rows + i, dim, floats, sums + i);
    if (by != BY_BYTES)
        return;
    const uint8_t *codes = centers->codes + panel * centers->panel_bytes;
    if (steps <= SEGMENT_STEPS) /* lets the compiler drop the segment loop */
        for (size_t i = 0; i < count; i += TILE_ROWS)
            byte_tile(rows + i, NULL, steps, codes, sums + i);
    else
        for (size_t i = 0; i < count; i += TILE_ROWS)
            byte_tile(rows + i, cold && i + TILE_ROWS < count ? rows + i + TILE_ROWS : NULL, steps,
                      codes, sums + i);
}
