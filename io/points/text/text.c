/* Delimited text. A sample decides how to read it; afterwards all rows must bear that out. */
#include "body.h"

#include <inttypes.h>
#include <math.h>

enum { LONG_COUNT = 20 };

static rondo_status note_top(reading *run, const sample *head, const layout *shape,
                             rondo_error *err) {
    const size_t line = head->records[shape->first_data].start.line;
    if (shape->may_be_header && !run->table)
        RONDO_TRY(collection_note(run->points, err,
                                  "%s, line %zu is read as data, though it could be the header "
                                  "that pandas writes",
                                  head->file, line));
    if (shape->first_data > (shape->names ? 1 : 0))
        RONDO_TRY(collection_note(run->points, err,
                                  "%s: the data starts on line %zu; the text above is skipped",
                                  head->file, line));
    /* A later file may owe its "header" to a bad first row. */
    bool doubtful = shape->names && run->table && !run->table->names;
    for (size_t j = 0; shape->names && !run->table && j < shape->width; j++)
        doubtful |= sample_at(head, shape->header, j).kind == CELL_NUMBER;
    if (doubtful)
        RONDO_TRY(collection_note(run->points, err, "%s, line %zu is read as the header",
                                  head->file, head->records[shape->header].start.line));
    return RONDO_OK;
}

static bool ends_with_totals(cursor text) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum", NULL};
    const char *first = text.at;
    text.at = text.end;
    while (text.at > first && (is_line_end(text.at[-1]) || is_blank(text.at[-1]) ||
                               text.at[-1] == text.style.separator))
        text.at--;
    while (text.at > first && !is_line_end(text.at[-1]))
        text.at--;
    for (cell found; cursor_cell(&text, &found);)
        if (cell_size(found))
            return cell_is_one_of(cell_trim(found), words);
    return false;
}

/* A spreadsheet's row of sums would become a far cluster of its own. */
static rondo_status check_totals(reading *run, const char *file, cursor start, rondo_error *err) {
    if (run->consume || !ends_with_totals(start)) /* a stream moves no center */
        return RONDO_OK;
    if (run->options.columns)
        return collection_note(run->points, err,
                               "%s: the last row is read as a point, but looks like totals", file);
    return rondo_fail(err, RONDO_EDATA,
                      "%s: the last row looks like totals; remove it, or if it is a point, name "
                      "the features with --columns",
                      file);
}

static rondo_status check_text_columns(const table *plan, rondo_error *err) {
    char label[COLUMN_LABEL_SIZE];
    for (size_t j = 0; j < plan->width; j++) {
        const column *next = &plan->columns[j];
        if (next->role == COLUMN_TEXT && next->numbers > next->words)
            return rondo_fail(err, RONDO_EDATA,
                              "%s, line %zu, %s: this is not a number, but %" PRId64
                              " cells of the column are; mend it, or leave the column out with "
                              "--columns",
                              plan->file, next->first_gap, table_label(plan, j, label),
                              next->numbers);
    }
    return RONDO_OK;
}

/* A row number would outweigh the real features, but it might also be one: a day, a frame. */
static rondo_status check_running_counts(const reading *run, const char *file, size_t first_row,
                                         rondo_error *err) {
    const rondo_matrix *matrix = &run->points->matrix;
    const size_t rows = matrix->rows - first_row, dim = matrix->dim;
    const size_t features = dim - (run->options.weights != NULL);
    if (!run->table->guessed || run->consume || features == 1 || rows < LONG_COUNT)
        return RONDO_OK;
    for (size_t slot = 0; slot < features; slot++) {
        const double *values = (const double *)matrix->data + first_row * dim + slot;
        size_t i = 1;
        while (i < rows && values[i * dim] - values[0] == (double)i)
            i++;
        if (i < rows || values[0] != floor(values[0]))
            continue;
        char label[COLUMN_LABEL_SIZE];
        const size_t index = run->table->features[slot];
        return rondo_fail(err, RONDO_EDATA,
                          "%s: %s counts %.0f, %.0f, %.0f... like a row number; carry it with --id "
                          "%zu, or name the features with --columns",
                          file, table_label(run->table, index, label), values[0], values[0] + 1,
                          values[0] + 2, index + 1);
    }
    return RONDO_OK;
}

static rondo_status read_batch(reading *run, const input *file, cursor text, size_t *next_line,
                               rondo_error *err) {
    rondo_points *points = run->points;
    const table *plan = run->table;
    const size_t first_row = points->matrix.rows;
    RONDO_TRY(check_totals(run, file->name, text, err));
    RONDO_TRY(body_read(run, file, text, next_line, err));
    RONDO_TRY(check_text_columns(plan, err));
    RONDO_TRY(check_running_counts(run, file->name, first_row, err));
    points->is_table = true;
    const column_set columns = {file->name, plan->width, plan->names};
    RONDO_TRY(collection_name(points, &columns, plan->features, err));
    return reading_deliver(run, err);
}

/* A batch ends with a whole record. `reach` grows for a record that is longer than a batch. */
static rondo_status read_batches(reading *run, input *file, cursor text, rondo_error *err) {
    input_drop(file, (size_t)(text.at - file->data));
    for (size_t reach = run->batch_bytes; file->size || file->rest;) {
        text.at = file->data;
        text.end = file->data + size_min(file->size, reach);
        const cursor window = text;
        if (file->rest || file->size > reach)
            text.end = cursor_whole_records(text);
        if (text.end > text.at) {
            RONDO_TRY(read_batch(run, file, text, &text.line, err));
            input_drop(file, (size_t)(text.end - text.at));
            reach = run->batch_bytes;
        } else if (file->size >= reach) {
            const cursor seen = {.at = window.end};
            RONDO_TRY(cursor_check_length(&seen, window.at, file->name, text.line, err));
            reach *= 2;
        } else {
            RONDO_TRY(input_gather(file, file->size + 1, reach, err));
        }
    }
    return RONDO_OK;
}

/* However a pipe cuts the text, the sample is the one that the whole file would give. */
static rondo_status take_full_sample(const reading *run, input *file, sample *head,
                                     rondo_error *err) {
    for (;;) {
        const rondo_status status = sample_take(file, head, err);
        if (!file->rest || !head->ran_out)
            return status;
        RONDO_TRY(input_gather(file, file->size + 1, file->size + run->batch_bytes, err));
    }
}

static rondo_status read_sampled(reading *run, input *file, const sample *head, arena *memory,
                                 rondo_error *err) {
    rondo_points *points = run->points;
    layout shape;
    RONDO_TRY(layout_find(head, memory, &shape, err));
    if (shape.first_data == head->count) {
        if (head->count <= 1) /* a shard may be a header alone */
            return collection_note(points, err, "%s has no rows of numbers", file->name);
        return rondo_fail(err, RONDO_EDATA, "%s has no numeric columns in its first %zu rows",
                          file->name, head->count);
    }
    RONDO_TRY(note_top(run, head, &shape, err));
    RONDO_TRY(table_settle(run, head, &shape, err));
    return read_batches(run, file, head->records[shape.first_data].start, err);
}

rondo_status text_read(reading *run, input *file, rondo_error *err) {
    sample head = {0};
    arena passing = {0};
    /* The first table's names become those of the points. */
    arena *memory = run->table ? &passing : &run->points->memory;
    rondo_status status = take_full_sample(run, file, &head, err);
    if (status == RONDO_OK)
        status = read_sampled(run, file, &head, memory, err);
    arena_free(&passing);
    sample_free(&head);
    return status;
}
