/* The working frame, in which every filter measures, and the error of float32 distances there.
 *
 * Coordinates are clamped to +-CLAMP, so that no square overflows. Clamping never lengthens a
 * distance, so lower bounds stay true. Upper bounds do not; but a row within WILD of the origin is
 * more than WILD from any clamped center, so an upper bound that reaches WILD is dropped, and a
 * row beyond WILD gets so much slack that all of its bounds do. */
#define CLAMP 0x1p50f
#define WILD_SQUARED 0x1p96f

/* Covers underflow, both here and in the reference distance: the frame's scale is at most 2^480,
 * so the reference's 2^-1074 per column, for 2^20 columns, is below TINY squared. */
#define TINY 0x1p-40f

KERNEL_INLINE float clamp_working(float value) {
    value = value < CLAMP ? value : CLAMP;
    return value > -CLAMP ? value : -CLAMP;
}

KERNEL_INLINE void wide_to_working(row_form form, const working_frame *frame, row_ref row,
                                   size_t count, float *restrict out) {
    const double *restrict origin = frame->origin, scale = frame->scale;
    row.form = form;
    for (size_t j = 0; j < count; j++)
        out[j] = clamp_working((float)((value_at(row, j) - origin[j]) * scale));
}

/* Each coordinate is within 2^-23 of the true one, relatively. */
KERNEL_INLINE void to_working(const working_frame *frame, row_ref row, size_t count,
                              float *restrict out) {
    if (row.form == DOUBLES) {
        wide_to_working(DOUBLES, frame, row, count, out);
    } else if (row.form == SCALED_FLOATS) {
        wide_to_working(SCALED_FLOATS, frame, row, count, out);
    } else {
        const float *restrict floats = row.values, *restrict origin = frame->narrow_origin;
        const float scale = (float)frame->scale;
        for (size_t j = 0; j < count; j++)
            out[j] = clamp_working((floats[j] - origin[j]) * scale);
    }
}

KERNEL_INLINE size_t working_stride(size_t dim) {
    return size_round_up(dim, LANES);
}

/* One row or center, padded with zeros to whole vectors. */
KERNEL_INLINE void to_padded_working(const working_frame *frame, row_ref row, size_t dim,
                                     float *out) {
    if (dim % LANES)
        v_store(out + working_stride(dim) - LANES, (v_float){0});
    if (row.form != FLOATS || dim < LANES) {
        to_working(frame, row, dim, out);
        return;
    }
    for (size_t done = 0; done < dim; done += LANES) {
        const size_t j = size_min(done, dim - LANES); /* the last vector may overlap */
        const v_float gap =
            v_load((const float *)row.values + j) - v_load(frame->narrow_origin + j);
        v_store(out + j, v_max(v_min(gap * (float)frame->scale, v_splat(CLAMP)), v_splat(-CLAMP)));
    }
}

KERNEL_INLINE float squared_length(const float *padded, size_t dim) {
    v_float squares = {0};
    for (size_t j = 0; j < dim; j += LANES)
        squares = v_fma(v_load(padded + j), v_load(padded + j), squares);
    return v_total(squares);
}

/* Let F be the float32 sum of squared differences between a row x and a center c, and D their true
 * distance. Entering the frame moves them by at most 2^-23 (|x| + |c|) <= 2^-22 |x| + 2^-23 D, and
 * the sum is off by at most (dim + 2) 2^-24 of itself. So, with a = row_slack and r = float_slack,
 *
 *     |D^2 - F| <= r F + 2 a sqrt(F) + a^2,
 *
 * with room to spare for rounding in the bound itself and in the reference distance. */
KERNEL_INLINE float float_slack(size_t dim) {
    return (float)(dim + 16) * 0x1p-23f;
}

KERNEL_INLINE float row_slack(float squared_length) {
    return squared_length < WILD_SQUARED ? 0x1.4p-22f * sqrtf(squared_length) + TINY : 0x1p60f;
}

KERNEL_INLINE v_float float_error(v_float estimate, v_float slack, size_t dim) {
    const v_float absolute = slack * v_fma(v_root_above(estimate), v_splat(2), slack);
    return v_fma(estimate, v_splat(float_slack(dim)), absolute);
}

/* With S = |x|^2 + |c|^2, the float32 value of S - 2 x.c is off by at most dim 2^-24 S for the dot
 * product, as much again for the squares, and 2^-20 S for entering the frame and the last sums. */
KERNEL_INLINE float dot_slack(float square, size_t dim) {
    return square * ((float)(dim + 16) * 0x1p-23f) + TINY * TINY;
}
