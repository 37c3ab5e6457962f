#include "rows.h"

#include "decimal.h"
#include "fields.h"
#include "texts.h"

#include <string.h>

/* Columns are written across this much of the matrix at a time, which stays in the cache. */
enum { TILE_BYTES = 1 << 17, LEAST_TILE_ROWS = 512 };

/* Columns that make one wide store, the most that go together, and how far ahead rows are fetched.
 */
enum { BUNDLE = 4, MOST_BUNDLED = 32, ROWS_AHEAD = 16 };

/** One feature column on its way into the matrix. Rows count from the first of these. */
typedef struct transfer {
    const reading *run;
    arrow_column from;
    size_t index; /**< In the table. */
    size_t first, count;
    rondo_type type;
    size_t value_size, row_size;
    char *to;
    rondo_error *err;
} transfer;

static rondo_status bad_row(const transfer *job, size_t row, const char *fault) {
    char label[COLUMN_LABEL_SIZE];
    return collection_bad_row(job->run->points, job->first + row, job->err, "%s: %s",
                              table_label(job->run->table, job->index, label), fault);
}

static rondo_status wrong_length(const transfer *job, size_t row, size_t length) {
    char label[COLUMN_LABEL_SIZE];
    return collection_bad_row(job->run->points, job->first + row, job->err,
                              "%s: the vector has %zu values, but the others have %zu",
                              table_label(job->run->table, job->index, label), length,
                              job->run->table->columns[job->index].length);
}

static rondo_status inexact(const transfer *job, size_t row) {
    char place[sizeof job->err->message / 2], label[COLUMN_LABEL_SIZE];
    collection_locate(job->run->points, job->first + row, place, sizeof place);
    return rondo_fail(job->err, RONDO_EDATA, "%s, %s: " NUMBER_IS_INEXACT, place,
                      table_label(job->run->table, job->index, label));
}

/* As numbers_convert. */
static size_t convert(const arrow_column *from, arrow_span span, rondo_type type, char *to,
                      size_t step) {
    if (from->kind == ARROW_DECIMAL) {
        for (size_t i = 0; i < span.count; i++)
            *(double *)(to + i * step) = decimal_value(from, span.first + i);
        return span.count;
    }
    const size_t size = number_size(from->number);
    const number_run run = {from->number, arrow_place(from, size, span.first), size, span.count};
    return numbers_convert(run, type, to, step);
}

/* How many come before the first null. */
static size_t count_present(const arrow_column *from, arrow_span span) {
    if (!arrow_may_be_null(from))
        return span.count;
    size_t count = 0;
    while (count < span.count && !arrow_is_null(from, span.first + count))
        count++;
    return count;
}

static rondo_status take_numbers(const transfer *job) {
    for (size_t row = 0; row < job->count; row++) {
        const arrow_span span = {row,
                                 count_present(&job->from, (arrow_span){row, job->count - row})};
        row += convert(&job->from, span, job->type, job->to + row * job->row_size, job->row_size);
        if (row < span.first + span.count)
            return inexact(job, row);
        if (row < job->count)
            RONDO_TRY(bad_row(job, row, "the value is null"));
    }
    return RONDO_OK;
}

static rondo_status take_list(const transfer *job, const arrow_column *list,
                              const arrow_column *values, size_t row) {
    if (arrow_is_null(list, row))
        return bad_row(job, row, "the vector is null");
    const arrow_span span = arrow_span_of(list, row);
    if (span.count != job->run->table->columns[job->index].length)
        return wrong_length(job, row, span.count);
    if (count_present(values, span) < span.count)
        return bad_row(job, row, "the vector holds a null");
    const size_t done =
        convert(values, span, job->type, job->to + row * job->row_size, job->value_size);
    return done == span.count ? RONDO_OK : inexact(job, row);
}

/* Whether the lists lie one after another, and are all good: then they are the matrix's rows. */
static bool are_whole_rows(const transfer *job, const arrow_column *values, arrow_span *all) {
    const size_t length = job->run->table->columns[job->index].length;
    if (length != job->run->table->dim || arrow_may_be_null(&job->from) ||
        arrow_may_be_null(values))
        return false;
    *all = (arrow_span){arrow_span_of(&job->from, 0).first, job->count * length};
    return arrow_lists_are_even(&job->from, job->count, length);
}

static rondo_status take_lists(const transfer *job) {
    const arrow_column values = arrow_child(&job->from, 0);
    arrow_span all;
    if (are_whole_rows(job, &values, &all)) {
        const size_t done = convert(&values, all, job->type, job->to, job->value_size);
        return done == all.count ? RONDO_OK : inexact(job, done / job->run->table->dim);
    }
    for (size_t row = 0; row < job->count; row++)
        RONDO_TRY(take_list(job, &job->from, &values, row));
    return RONDO_OK;
}

typedef struct spark_vectors {
    arrow_column fields[SPARK_FIELDS];
    arrow_column indices, values; /**< What the two lists hold. */
} spark_vectors;

static rondo_status take_sparse(const transfer *job, const spark_vectors *from, size_t row) {
    for (size_t i = SPARK_SIZE; i < SPARK_FIELDS; i++)
        if (arrow_is_null(&from->fields[i], row))
            return bad_row(job, row, "the sparse vector holds a null");
    const size_t length = (size_t)arrow_integer(&from->fields[SPARK_SIZE], row);
    if (length != job->run->table->columns[job->index].length)
        return wrong_length(job, row, length);
    const arrow_span indices = arrow_span_of(&from->fields[SPARK_INDICES], row);
    const arrow_span values = arrow_span_of(&from->fields[SPARK_VALUES], row);
    if (count_present(&from->indices, indices) != values.count ||
        count_present(&from->values, values) != indices.count)
        return bad_row(job, row, "the sparse vector's indices and values do not pair up");
    double *to = memset(job->to + row * job->row_size, 0, length * sizeof *to);
    for (size_t i = 0, least = 0; i < indices.count; i++) {
        const size_t index = (size_t)arrow_integer(&from->indices, indices.first + i);
        if (index < least || index >= length)
            return bad_row(job, row, "the sparse vector's indices are out of order or of range");
        memcpy(&to[index], arrow_place(&from->values, sizeof *to, values.first + i), sizeof *to);
        least = index + 1;
    }
    return RONDO_OK;
}

static rondo_status take_spark_vectors(const transfer *job) {
    spark_vectors from;
    for (size_t i = 0; i < SPARK_FIELDS; i++)
        from.fields[i] = arrow_child(&job->from, i);
    from.indices = arrow_child(&from.fields[SPARK_INDICES], 0);
    from.values = arrow_child(&from.fields[SPARK_VALUES], 0);
    const arrow_column *is_dense = &from.fields[SPARK_IS_DENSE];
    for (size_t row = 0; row < job->count; row++)
        if (arrow_is_null(&job->from, row) || arrow_is_null(is_dense, row))
            RONDO_TRY(bad_row(job, row, "the vector is null"));
        else if (arrow_integer(is_dense, row))
            RONDO_TRY(take_list(job, &from.fields[SPARK_VALUES], &from.values, row));
        else
            RONDO_TRY(take_sparse(job, &from, row));
    return RONDO_OK;
}

/* Inlined with a constant size, each bundle is one store. */
static inline __attribute__((always_inline)) void
interleave(const transfer *job, const char *const *from, size_t width, size_t size) {
    char *to = job->to;
    const size_t count = job->count, step = job->row_size;
    for (size_t row = 0; row < count; row++) {
        const char *ahead = to + size_min(row + ROWS_AHEAD, count - 1) * step;
        for (size_t j = 0; j < width; j += BUNDLE) {
            char values[BUNDLE * sizeof(double)];
            for (size_t i = 0; i < BUNDLE; i++)
                memcpy(values + i * size, from[j + i] + row * size, size);
            memcpy(to + row * step + j * size, values, BUNDLE * size);
            __builtin_prefetch(ahead + (j + BUNDLE - 1) * size, 1);
        }
    }
}

/* Takes the fields from `first` on together, as far as they are neighbours in the matrix and need
 * neither a check nor a conversion. Returns how many. */
static size_t take_bundles(const transfer *job, const arrow_rows *rows, size_t first) {
    const size_t most = size_min(arrow_width(&rows->root) - first, MOST_BUNDLED);
    const column *columns = job->run->table->columns;
    const char *values[MOST_BUNDLED];
    size_t count = 0;
    for (; count < most && job->value_size >= sizeof(float); count++) {
        const column *plan = &columns[rows->places ? rows->places[first + count] : first + count];
        const arrow_column from = arrow_field(&rows->root, first + count);
        if (plan->role != COLUMN_FEATURE || plan->slot != columns[job->index].slot + count ||
            from.kind != ARROW_NUMBER || arrow_may_be_null(&from) ||
            !number_is_stored_as(from.number, job->type))
            break;
        values[count] = arrow_place(&from, job->value_size, job->first - rows->first);
    }
    count -= count % BUNDLE;
    if (count && job->value_size == sizeof(float))
        interleave(job, values, count, sizeof(float));
    else if (count)
        interleave(job, values, count, sizeof(double));
    return count;
}

static rondo_status fill_tile(const reading *run, const arrow_rows *rows, arrow_span tile,
                              rondo_error *err) {
    const rondo_matrix *matrix = &run->points->matrix;
    transfer job = {run, .first = rows->first + tile.first, .count = tile.count, .err = err};
    job.type = matrix->type;
    job.value_size = rondo_type_size(matrix->type);
    job.row_size = matrix->dim * job.value_size;
    for (size_t j = 0, width = arrow_width(&rows->root); j < width; j++) {
        job.index = rows->places ? rows->places[j] : j;
        const column *plan = &run->table->columns[job.index];
        if (plan->role != COLUMN_FEATURE)
            continue;
        job.to = run->points->values.data + job.first * job.row_size + plan->slot * job.value_size;
        const size_t bundled = take_bundles(&job, rows, j);
        if (bundled) {
            j += bundled - 1;
            continue;
        }
        job.from = arrow_field(&rows->root, j);
        job.from.offset += tile.first;
        RONDO_TRY(job.from.kind == ARROW_SPARK_VECTOR ? take_spark_vectors(&job)
                  : plan->length                      ? take_lists(&job)
                                                      : take_numbers(&job));
    }
    return RONDO_OK;
}

static rondo_status fill_texts(const reading *run, const arrow_rows *rows, rondo_error *err) {
    for (size_t j = 0, width = arrow_width(&rows->root); j < width; j++) {
        const column *plan = &run->table->columns[rows->places ? rows->places[j] : j];
        if (plan->role != COLUMN_ID && !plan->carried)
            continue;
        const arrow_column from = arrow_field(&rows->root, j);
        if (plan->role == COLUMN_ID)
            RONDO_TRY(arrow_add_texts(&from, rows->count, &rows->texts[ID_TEXT], err));
        if (plan->carried)
            RONDO_TRY(arrow_add_texts(&from, rows->count, &rows->texts[plan->carried], err));
    }
    return RONDO_OK;
}

rondo_status arrow_rows_fill(const reading *run, const arrow_rows *rows, rondo_error *err) {
    const rondo_matrix *matrix = &run->points->matrix;
    const size_t step =
        size_max(TILE_BYTES / (matrix->dim * rondo_type_size(matrix->type)), LEAST_TILE_ROWS);
    const bool has_null_rows = rows->root.kind == ARROW_OTHER && arrow_may_be_null(&rows->root);
    for (size_t row = 0; has_null_rows && row < rows->count; row++)
        if (arrow_is_null(&rows->root, row))
            RONDO_TRY(collection_bad_row(run->points, rows->first + row, err, "all is null"));
    for (size_t row = 0; row < rows->count; row += step)
        RONDO_TRY(fill_tile(run, rows, (arrow_span){row, size_min(step, rows->count - row)}, err));
    return fill_texts(run, rows, err);
}
