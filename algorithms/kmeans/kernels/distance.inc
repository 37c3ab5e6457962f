/* The reference distance, which defines every label. */

/* Column j goes into accumulator j mod 16, and accumulator i then takes in i + 8, i + 4, i + 2 and
 * i + 1. Adding the zeros of padding changes nothing. */
KERNEL_INLINE double distance_as(row_ref row, const double *center, size_t dim, const char *ahead) {
    quad sums[4] = {{0}};
    size_t j = 0;
    for (; j + 16 <= dim; j += 16) {
        if (ahead)
            prefetch_along(ahead, row.form, j);
        UNROLLED for (size_t q = 0; q < 4; q++) {
            const quad gap = quad_at(row, j + q * QUAD) - quad_load(center + j + q * QUAD);
            sums[q] += gap * gap;
        }
    }
    UNROLLED for (size_t q = 0; q < 4; q++) {
        const size_t at = j + q * QUAD;
        if (at >= dim)
            break;
        const quad gap = quad_up_to(row, at, dim) - quad_up_to(doubles_at(center), at, dim);
        sums[q] += gap * gap;
    }
    const quad folded = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

static double distance(const double *a, const double *b, size_t dim) {
    return distance_as(doubles_at(a), b, dim, NULL);
}

KERNEL_INLINE void measure_pairs_as(row_form form, const row_reader *reader,
                                    const center_set *centers, row_pair *pairs, size_t count) {
    const double *values = centers->values;
    const size_t stride = centers->stride, lead = rows_ahead(reader);
    for (size_t i = 0; i < count; i++) {
        const char *ahead = stored_row(reader, pairs[size_min(i + lead, count - 1)].row);
        __builtin_prefetch(ahead + reader->row_size - 1);
        pairs[i].distance = distance_as(fetch_rows(reader, form, pairs[i].row, 1),
                                        values + pairs[i].center * stride, reader->dim, ahead);
    }
}

static void measure_pairs(assignment *work, const row_reader *reader, row_pair *pairs,
                          size_t count) {
    WITH_FORM(reader->form, measure_pairs_as, reader, work->centers, pairs, count);
    work->distances += count;
}

KERNEL_INLINE void distances_as(size_t dim, row_form form, const row_reader *reader, size_t first,
                                size_t count, const int32_t *labels, const double *centers,
                                size_t stride, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = distance_as(fetch_rows(reader, form, first + i, 1),
                             centers + (size_t)labels[i] * stride, dim,
                             stored_row(reader, first + i) + PREFETCH_DISTANCE);
}

KERNEL_INLINE void distances_in(row_form form, const row_reader *reader, size_t first, size_t count,
                                const int32_t *labels, const double *centers, size_t stride,
                                double *out) {
    WITH_SMALL_DIM(reader->dim, distances_as, form, reader, first, count, labels, centers, stride,
                   out);
}

static void distances(const row_view *view, size_t first, size_t count, const int32_t *labels,
                      const double *centers, size_t stride, double *out, void *spare) {
    const row_reader reader = reader_of(view, spare);
    WITH_FORM(reader.form, distances_in, &reader, first, count, labels, centers, stride, out);
}
