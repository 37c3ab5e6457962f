/* The register tile, TILE_ROWS rows by one panel, and the interval that it gives each squared
 * distance. The 8-bit and the float32 filter differ only in one step and in that interval. */

typedef enum precision { BY_BYTES, BY_FLOATS } precision;

typedef v_int tile_sums[TILE_ROWS][PANEL_VECTORS];

KERNEL_INLINE v_int tile_step(precision by, v_int sum, v_int row, v_int centers) {
    if (by == BY_BYTES)
        return v_dot(sum, row, centers);
    const v_float gap = (v_float)row - (v_float)centers;
    return (v_int)v_fma(gap, gap, (v_float)sum);
}

KERNEL_INLINE void tile_steps(precision by, const uint8_t *const rows[TILE_ROWS], size_t start,
                              size_t end, const uint8_t *panel, tile_sums sums) {
    for (size_t step = start; step < end; step++, panel += PANEL_STEP_BYTES) {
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

/* Dot products of codes. */
KERNEL_INLINE void byte_tile(const uint8_t *const rows[TILE_ROWS], size_t steps,
                             const uint8_t *panel, tile_sums out) {
    for (size_t start = 0; start < steps; start += segment_steps(steps)) {
        const size_t end = size_min(start + segment_steps(steps), steps);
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

/* Sums of squared differences. Unlike dot products, they do not cancel far from the origin. */
KERNEL_INLINE void float_tile(const uint8_t *const rows[TILE_ROWS], size_t dim, const float *panel,
                              tile_sums out) {
    tile_sums sums = {{{0}}};
    tile_steps(BY_FLOATS, rows, 0, dim, (const uint8_t *)panel, sums);
    UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            out[r][v] = sums[r][v];
        }
    }
}

/* What the intervals need of a row. */
typedef struct row_factors {
    float unit, angle, twice_length, low_square, high_square; /* BY_BYTES */
    float slack;                                              /* BY_FLOATS */
} row_factors;

/* The rows of one block as one filter reads them. */
typedef struct filter_rows {
    const uint8_t *data;
    size_t size; /* of one */
    row_factors *factors;
} filter_rows;

static void prepare_byte_rows(const filter_rows *rows, const row_terms *terms, size_t dim,
                              const uint16_t *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const code_terms row = unpack_terms(terms[list[i]]);
        const float square = row.length * row.length, slack = square * code_slack(dim);
        rows->factors[list[i]] =
            (row_factors){row.unit, row.angle, 2 * row.length, square - slack, square + slack, 0};
    }
}

/* Converts the listed rows into `working`. */
static void prepare_float_rows(const filter_rows *rows, const assignment *work, size_t first,
                               const uint16_t *list, size_t count, float *working) {
    const row_reader reader = reader_of(work->view, work->spare);
    const size_t stride = working_stride(reader.dim), ahead = reader.dim <= 128 ? 4 : 1;
    for (size_t i = 0; i < count; i++) {
        if (i + ahead < count)
            prefetch_row(work->view, first + list[i + ahead]);
        to_padded_working(work->frame, fetch_rows(&reader, first + list[i], 1), reader.wide,
                          reader.dim, working + list[i] * stride);
    }
    for (size_t i = 0; i < count; i++) {
        v_float squares = {0};
        for (size_t j = 0; j < stride; j += LANES) {
            const v_float value = v_load(working + list[i] * stride + j);
            squares = v_fma(value, value, squares);
        }
        rows->factors[list[i]].slack = row_slack(v_total(squares));
    }
}

/* The tiles of the listed rows against one panel. `list` and `sums` have room for whole tiles. */
static __attribute__((noinline)) void run_tiles(precision by, const filter_rows *rows,
                                                const uint16_t *list, size_t count,
                                                const center_set *centers, size_t panel, bool cold,
                                                v_int (*sums)[PANEL_VECTORS]) {
    const size_t dim = centers->dim;
    for (size_t i = 0; i < count; i += TILE_ROWS) {
        const uint8_t *tile_rows[TILE_ROWS];
        UNROLLED for (size_t r = 0; r < TILE_ROWS; r++) {
            tile_rows[r] = rows->data + list[size_min(i + r, count - 1)] * rows->size;
        }
        for (size_t next = i + TILE_ROWS; cold && next < size_min(i + 2 * (size_t)TILE_ROWS, count);
             next++)
            prefetch_bytes(rows->data + list[next] * rows->size, size_min(rows->size, 1024));
        if (by == BY_BYTES)
            byte_tile(tile_rows, code_size(dim) / STEP_BYTES,
                      centers->codes + panel * centers->panel_bytes, sums + i);
        else
            float_tile(tile_rows, dim, centers->floats + panel * PANEL * dim, sums + i);
    }
}

typedef struct interval {
    v_float low, high;
} interval;

/* D^2 = |x|^2 + |c|^2 - 2 |x| |c| cos(t), where t is the angle between row and center. The codes
 * meet at a known angle u, and by the triangle inequality on the sphere |t - u| <= p, the sum of
 * the angles between each vector and its code. By Taylor's theorem,
 *
 *     |cos(t) - cos(u)| <= p (sin(u) + p / 2).
 *
 * The sine makes this tighter than both the triangle inequality on the distances, which is good
 * for a center near the row, and Cauchy-Schwarz on the product, good for one near the origin. */
KERNEL_INLINE interval byte_interval(v_int dot, const row_factors *row, const panel_terms *terms,
                                     size_t at, float slack) {
    const v_float cosine =
        __builtin_convertvector(dot, v_float) * (v_load(terms->unit + at) * row->unit);
    const v_float sine = v_root_above(v_fma(cosine, -cosine, v_splat(1 + 2 * slack)));
    const v_float angle = v_load(terms->angle + at) + row->angle;
    const v_float error = angle * v_fma(angle, v_splat(0.5f), sine);
    const v_float lengths = v_load(terms->length + at) * -row->twice_length;
    return (interval){
        v_fma(lengths, cosine + error, v_load(terms->low_square + at) + row->low_square),
        v_fma(lengths, cosine - error, v_load(terms->high_square + at) + row->high_square)};
}

/* Holds the squared distances from a row to LANES centers, from slot `at` of a panel. Unused slots
 * get infinity. An upper end of WILD_SQUARED or more is not to be trusted. */
KERNEL_INLINE interval tile_interval(precision by, v_int sum, const row_factors *row,
                                     const panel_terms *terms, size_t at, size_t dim) {
    if (by == BY_BYTES)
        return byte_interval(sum, row, terms, at, code_slack(dim));
    const v_float error = float_error((v_float)sum, v_splat(row->slack), dim);
    const v_float estimate = (v_float)sum + v_load(terms->padding + at);
    return (interval){estimate - error, estimate + error};
}
