/* From a tile's sums to intervals that hold the true squared distances.
 * An upper end of WILD_SQUARED or more is not to be trusted. Unused slots get infinity. */

/* What the intervals need of a block's rows. */
typedef struct row_factors {
    /* BY_BYTES: the length. BY_DOTS: its square, less the slack. BY_GAPS: the row_slack. */
    float size[PANEL_MAX_ROWS];
    /* BY_BYTES: -2 * length * unit. BY_DOTS: the square plus the slack. */
    float scale[PANEL_MAX_ROWS];
    float unit[PANEL_MAX_ROWS], angle[PANEL_MAX_ROWS]; /* BY_BYTES */
} row_factors;

static void unpack_terms(const row_terms *restrict terms, size_t count,
                         row_factors *restrict rows) {
    for (size_t i = 0; i < count; i++) {
        float unit; /* the angle in its low bits is noise that code_slack allows for */
        memcpy(&unit, &terms[i].unit_and_angle, sizeof unit);
        rows->size[i] = terms[i].length;
        rows->unit[i] = unit;
        rows->angle[i] = (float)(int32_t)(terms[i].unit_and_angle & ANGLE_MASK) * ANGLE_UNIT;
        rows->scale[i] = -2 * terms[i].length * unit;
    }
}

/* Convert the listed rows into `working`, and note their factors. */
static void convert_listed(precision by, const assignment *work, size_t first, const uint16_t *list,
                           size_t count, float *working, row_factors *rows) {
    const row_reader reader = reader_of(work->view, work->spare);
    const size_t dim = reader.dim, stride = working_stride(dim), ahead = rows_ahead(&reader);
    const working_frame frame = *work->frame;
    for (size_t i = 0; i < count; i++) {
        prefetch_bytes(stored_row(&reader, first + list[size_min(i + ahead, count - 1)]),
                       size_min(reader.row_size, 4096));
        to_padded_working(&frame, fetch_rows(&reader, reader.form, first + list[i], 1), dim,
                          working + list[i] * stride);
    }
    float sizes[PANEL_MAX_ROWS], scales[PANEL_MAX_ROWS];
    for (size_t i = 0; i < count; i++)
        sizes[i] = squared_length(working + list[i] * stride, dim);
    for (size_t i = 0; i < count; i++) {
        const float square = sizes[i];
        sizes[i] = by == BY_GAPS ? row_slack(square) : square - dot_slack(square, dim);
        scales[i] = square < WILD_SQUARED ? square + dot_slack(square, dim) : INFINITY;
    }
    for (size_t i = 0; i < count; i++) {
        rows->size[list[i]] = sizes[i];
        rows->scale[list[i]] = scales[i];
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
KERNEL_INLINE interval byte_interval(v_int dot, const row_factors *rows, size_t row,
                                     const panel_terms *terms, size_t at, float slack) {
    const v_float length = v_splat(rows->size[row]), square = length * length;
    const v_float cosine =
        __builtin_convertvector(dot, v_float) * (v_load(terms->unit + at) * rows->unit[row]);
    const v_float sine = v_root_above(v_fma(cosine, -cosine, v_splat(1 + 2 * slack)));
    const v_float angle = v_load(terms->angle + at) + rows->angle[row];
    const v_float spread = v_fma(angle, v_splat(0.5f), sine);
    const v_float lengths = v_load(terms->length + at) * (length * -2);
    return (interval){v_fma(lengths, v_fma(angle, spread, cosine),
                            v_fma(square, v_splat(1 - slack), v_load(terms->low_square + at))),
                      v_fma(lengths, v_fma(-angle, spread, cosine),
                            v_fma(square, v_splat(1 + slack), v_load(terms->high_square + at)))};
}

/* From one row to LANES centers, starting at slot `at` of a panel. */
KERNEL_INLINE interval tile_interval(precision by, v_int sum, const row_factors *rows, size_t row,
                                     const panel_terms *terms, size_t at, size_t dim) {
    if (by == BY_BYTES)
        return byte_interval(sum, rows, row, terms, at, code_slack(dim));
    if (by == BY_DOTS)
        return (interval){
            v_fma((v_float)sum, v_splat(-2), v_load(terms->low_square + at)) + rows->size[row],
            v_fma((v_float)sum, v_splat(-2), v_load(terms->high_square + at)) + rows->scale[row]};
    const v_float error = float_error((v_float)sum, v_splat(rows->size[row]), dim);
    const v_float estimate = (v_float)sum + v_load(terms->padding + at);
    return (interval){estimate - error, estimate + error};
}

/* The part of an estimate that differs from center to center. */
KERNEL_INLINE v_float floor_estimate(precision by, v_int sum, const row_factors *rows, size_t row,
                                     const panel_terms *terms, size_t at) {
    if (by == BY_GAPS)
        return (v_float)sum + v_load(terms->padding + at);
    if (by == BY_DOTS)
        return v_fma((v_float)sum, v_splat(-2), v_load(terms->low_square + at));
    return v_fma(__builtin_convertvector(sum, v_float) * v_load(terms->scale + at),
                 v_splat(rows->scale[row]), v_load(terms->low_square + at));
}

/* From each of LANES listed rows, a lower bound on all of a panel at once. It is looser than the
 * intervals and a quarter of the work, since the error is taken after the minimum.
 *
 * For 8 bits, let E be D^2 with cos(u) for cos(t). Then |c| sin(u) is the height of c above the
 * row's line, so it is at most both |c| and sqrt(E), and byte_interval gives
 *
 *     D^2 >= E - 2 |x| p (min(|c|, sqrt(E)) + |c| p / 2).
 *
 * The panel's largest |c| and p may stand in. Each bound grows with the estimate
 * wherever it is positive, so the least estimate gives the least bound. */
KERNEL_INLINE v_float panel_floor(precision by, const v_int (*sums)[PANEL_VECTORS],
                                  const row_factors *rows, const uint16_t *list,
                                  const panel_terms *terms, size_t dim) {
    v_float least[LANES];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            const v_float estimate =
                floor_estimate(by, sums[i][v], rows, list[i], terms, v * LANES);
            least[i] = v ? v_min(least[i], estimate) : estimate;
        }
    }
    const v_float size = v_gather(rows->size, list), partial = v_least_of_each(least);
    if (by == BY_DOTS)
        return partial + size;
    if (by == BY_GAPS)
        return partial - float_error(partial, size, dim);

    const float slack = code_slack(dim);
    const v_float square = size * size, longest = v_splat(terms->longest);
    const v_float estimate = v_max(v_fma(square, v_splat(1 - slack), partial), (v_float){0});
    const v_float unslacked = v_fma(v_fma(longest, longest, square), v_splat(2 * slack), estimate);
    const v_float angle = v_gather(rows->angle, list) + terms->widest_angle;
    const v_float height = v_min(longest, v_root_above(unslacked));
    return estimate - size * angle * v_fma(longest, angle, height + height);
}
