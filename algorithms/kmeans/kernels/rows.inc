/* Reading rows of any type, their ranges, and the reference distance. */

enum { PREFETCH_DISTANCE = 2048 }; /* bytes */

KERNEL_INLINE size_t stored_row_size(const row_view *view) {
    const rondo_type type = view->matrix.type;
    const size_t size = type == RONDO_FLOAT32   ? 4
                        : type == RONDO_FLOAT64 ? 8
                        : type == RONDO_FLOAT16 ? 2
                                                : 1;
    return view->matrix.dim * size;
}

KERNEL_INLINE void prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
}

KERNEL_INLINE void prefetch_row(const row_view *view, size_t row) {
    const size_t size = stored_row_size(view);
    prefetch_bytes((const char *)view->matrix.data + row * size, size_min(size, 4096));
}

static void widen_to_floats(const rondo_matrix *matrix, size_t start, size_t count,
                            float *restrict out) {
    if (matrix->type == RONDO_FLOAT16) {
        const uint16_t *halves = (const uint16_t *)matrix->data + start;
        for (size_t i = 0; i < count; i++)
            out[i] = float16_widen(halves[i]);
    } else {
        const uint8_t *bytes = (const uint8_t *)matrix->data + start;
        for (size_t i = 0; i < count; i++)
            out[i] = bytes[i];
    }
}

static void read_row(const row_view *view, size_t row, double *restrict values) {
    const rondo_matrix *matrix = &view->matrix;
    const size_t dim = matrix->dim;
    if (matrix->type == RONDO_FLOAT64) {
        memcpy(values, (const double *)matrix->data + row * dim, dim * sizeof *values);
    } else {
        float converted[256];
        for (size_t done = 0; done < dim; done += RONDO_COUNT(converted)) {
            const size_t count = size_min(dim - done, RONDO_COUNT(converted));
            const float *floats = converted;
            if (matrix->type == RONDO_FLOAT32)
                floats = (const float *)matrix->data + row * dim + done;
            else
                widen_to_floats(matrix, row * dim + done, count, converted);
            for (size_t j = 0; j < count; j++)
                values[done + j] = floats[j];
        }
    }
    if (view->factors)
        for (size_t j = 0; j < dim; j++)
            values[j] = (values[j] - view->offsets[j]) * view->factors[j];
    for (size_t j = 0; view->squared && j < dim; j++)
        values[j] *= values[j];
    if (view->row_factors) {
        const double factor = view->row_factors[row];
        for (size_t j = 0; j < dim; j++)
            values[j] *= factor;
    }
}

static const void *convert_rows(const row_view *view, size_t row, size_t count, void *spare) {
    const size_t dim = view->matrix.dim;
    if (view_is_transformed(view))
        for (size_t i = 0; i < count; i++)
            read_row(view, row + i, (double *)spare + i * dim);
    else
        widen_to_floats(&view->matrix, row * dim, count * dim, spare);
    return spare;
}

/* A copy of what fetching needs, which stays in registers while a loop stores through pointers. */
typedef struct row_reader {
    const row_view *view;
    const char *in_place; /* NULL if rows must be converted */
    size_t row_size, dim;
    bool wide;
    void *spare; /* its first third takes converted rows */
} row_reader;

KERNEL_INLINE row_reader reader_of(const row_view *view, void *spare) {
    const rondo_type type = view->matrix.type;
    const bool plain =
        !view_is_transformed(view) && (type == RONDO_FLOAT32 || type == RONDO_FLOAT64);
    return (row_reader){view,
                        plain ? view->matrix.data : NULL,
                        stored_row_size(view),
                        view->matrix.dim,
                        view_is_wide(view),
                        spare};
}

/* At most rows_per_run rows, as doubles if the view is wide and else as floats. */
KERNEL_INLINE const void *fetch_rows(const row_reader *reader, size_t row, size_t count) {
    if (reader->in_place)
        return reader->in_place + row * reader->row_size;
    return convert_rows(reader->view, row, count, reader->spare);
}

KERNEL_INLINE void *rest_of_spare(void *spare, size_t dim) {
    return (char *)spare + spare_size(dim) / 3;
}

KERNEL_INLINE double value_at(const void *values, bool wide, size_t j) {
    return wide ? ((const double *)values)[j] : ((const float *)values)[j];
}

KERNEL_INLINE quad quad_at(const void *values, bool wide, size_t j) {
    return wide ? quad_load((const double *)values + j)
                : quad_from_floats((const float *)values + j);
}

/* The same near the end of a row, padded with zeros. */
KERNEL_INLINE quad quad_up_to(const void *values, bool wide, size_t j, size_t dim) {
    if (j + QUAD <= dim)
        return quad_at(values, wide, j);
    return (quad){value_at(values, wide, j), j + 1 < dim ? value_at(values, wide, j + 1) : 0,
                  j + 2 < dim ? value_at(values, wide, j + 2) : 0, 0};
}

/* The reference distance: column j goes into accumulator j mod 16, and accumulator i then takes
 * in i + 8, i + 4, i + 2 and i + 1. Adding the zeros of padding changes nothing.
 * A row that is needed soon, `ahead`, is fetched along the way. */
KERNEL_INLINE double distance_as(const void *row, bool wide, const double *center, size_t dim,
                                 const char *ahead) {
    quad sums[4] = {{0}};
    size_t j = 0;
    for (; j + 16 <= dim; j += 16) {
        if (ahead)
            prefetch_bytes(ahead + j * (wide ? 8 : 4), wide ? 128 : 64);
        UNROLLED for (size_t q = 0; q < 4; q++) {
            const quad gap = quad_at(row, wide, j + q * QUAD) - quad_load(center + j + q * QUAD);
            sums[q] += gap * gap;
        }
    }
    UNROLLED for (size_t q = 0; q < 4; q++) {
        const size_t at = j + q * QUAD;
        if (at >= dim)
            break;
        const quad gap = quad_up_to(row, wide, at, dim) - quad_up_to(center, true, at, dim);
        sums[q] += gap * gap;
    }
    const quad folded = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

static double distance(const double *a, const double *b, size_t dim) {
    return distance_as(a, true, b, dim, NULL);
}

KERNEL_INLINE double row_distance(const row_reader *reader, size_t dim, size_t row,
                                  const double *center, size_t row_ahead) {
    const char *ahead = reader->in_place ? reader->in_place + row_ahead * reader->row_size : NULL;
    if (!ahead || dim < 16)
        prefetch_row(reader->view, row_ahead);
    const void *values = fetch_rows(reader, row, 1);
    return reader->wide ? distance_as(values, true, center, dim, ahead)
                        : distance_as(values, false, center, dim, ahead);
}

KERNEL_INLINE size_t rows_ahead(const row_reader *reader) {
    return size_clamp(PREFETCH_DISTANCE / reader->row_size, 2, 16);
}

static void measure_pairs(const assignment *work, size_t first, row_pair *pairs, size_t count) {
    const row_reader reader = reader_of(work->view, work->spare);
    const double *centers = work->centers->values;
    const size_t stride = work->centers->stride, ahead = rows_ahead(&reader);
    for (size_t i = 0; i < count; i++)
        pairs[i].distance = row_distance(&reader, reader.dim, first + pairs[i].row,
                                         centers + pairs[i].center * stride,
                                         first + pairs[size_min(i + ahead, count - 1)].row);
}

/* Calls `function` with a constant first argument for the few-dimension shapes. */
#define WITH_SMALL_DIM(dim, function, ...)                                                         \
    do {                                                                                           \
        switch (dim) {                                                                             \
        case 1:                                                                                    \
            function(1, __VA_ARGS__);                                                              \
            break;                                                                                 \
        case 2:                                                                                    \
            function(2, __VA_ARGS__);                                                              \
            break;                                                                                 \
        case 3:                                                                                    \
            function(3, __VA_ARGS__);                                                              \
            break;                                                                                 \
        case 4:                                                                                    \
            function(4, __VA_ARGS__);                                                              \
            break;                                                                                 \
        default:                                                                                   \
            function(dim, __VA_ARGS__);                                                            \
        }                                                                                          \
    } while (0)

KERNEL_INLINE void distances_as(size_t dim, const row_reader *reader, size_t first, size_t count,
                                const int32_t *labels, const double *centers, size_t stride,
                                double *out) {
    for (size_t i = 0; i < count; i++) {
        const void *row = fetch_rows(reader, first + i, 1);
        const char *ahead = reader->in_place ? (const char *)row + PREFETCH_DISTANCE : NULL;
        const double *center = centers + (size_t)labels[i] * stride;
        out[i] = reader->wide ? distance_as(row, true, center, dim, ahead)
                              : distance_as(row, false, center, dim, ahead);
    }
}

static void distances(const row_view *view, size_t first, size_t count, const int32_t *labels,
                      const double *centers, size_t stride, double *out, void *spare) {
    const row_reader reader = reader_of(view, spare);
    WITH_SMALL_DIM(reader.dim, distances_as, &reader, first, count, labels, centers, stride, out);
}

/* Ranges are tracked in the rows' own type, so that a vector takes as many values as it can.
 * `state` holds `span` lows, then highs, then finest magnitudes. */
#define DEFINE_TRACK(name, type, magnitude_of, largest)                                            \
    static bool name(const type *restrict values, size_t count, void *state, size_t span) {        \
        typeof(type) *restrict low = state, *restrict high = low + span,                           \
                               *restrict finest = high + span;                                     \
        int broken = 0;                                                                            \
        for (size_t j = 0; j < count; j++) {                                                       \
            const type value = values[j], size = magnitude_of(value);                              \
            const type nonzero = value != 0 ? size : INFINITY;                                     \
            broken |= !(size <= (largest));                                                        \
            low[j] = value < low[j] ? value : low[j];                                              \
            high[j] = value > high[j] ? value : high[j];                                           \
            finest[j] = nonzero < finest[j] ? nonzero : finest[j];                                 \
        }                                                                                          \
        return !broken;                                                                            \
    }
DEFINE_TRACK(track_floats, float, fabsf, FLT_MAX)
DEFINE_TRACK(track_doubles, double, fabs, DBL_MAX)

static bool survey(const row_view *view, size_t first, size_t count, column_range *ranges,
                   void *spare) {
    const row_reader reader = reader_of(view, spare);
    const size_t dim = reader.dim, run = rows_per_run(dim), span = run * dim;
    void *state = rest_of_spare(spare, dim);
    for (size_t j = 0; j < 3 * span; j++) {
        const float empty = j >= span && j < 2 * span ? -INFINITY : INFINITY;
        if (reader.wide)
            ((double *)state)[j] = empty;
        else
            ((float *)state)[j] = empty;
    }
    bool finite = true;
    for (size_t done = 0; done < count; done += run) {
        const size_t rows = size_min(run, count - done);
        const void *values = fetch_rows(&reader, first + done, rows);
        finite &= reader.wide ? track_doubles(values, rows * dim, state, span)
                              : track_floats(values, rows * dim, state, span);
    }
    for (size_t at = 0; at < span; at += dim)
        for (size_t j = 0; j < dim; j++)
            column_range_cover(&ranges[j],
                               (column_range){value_at(state, reader.wide, at + j),
                                              value_at(state, reader.wide, span + at + j),
                                              value_at(state, reader.wide, 2 * span + at + j)});
    return finite;
}
