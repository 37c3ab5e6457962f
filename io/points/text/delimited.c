/* Delimited text. A sample decides how to read it; afterwards all rows must bear that out. */
#include "layout.h"
#include "row.h"
#include "survey.h"
#include "text.h"

static rondo_status note_top(reading *run, const sample *head, const layout *shape,
                             rondo_error *err) {
    const size_t line = head->records[shape->first_data].start.line;
    /* Two such numbers may well be a point, and so may a count that goes on in the next row. */
    if (shape->may_be_header && shape->width > 2 && (!run->table || run->table->names) &&
        shape->first_data + 1 < head->count &&
        sample_at(head, shape->first_data + 1, 0).value != (double)shape->width)
        return rondo_fail(err, RONDO_EDATA,
                          "%s, line %zu: 0, 1, 2... could be a point or the header that pandas "
                          "writes; put a header of words above it or in its place",
                          head->file, line);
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

static rondo_status settle(reading *run, const sample *head, const layout *shape, arena *memory,
                           rondo_error *err) {
    /* Trailing separators leave the width open. */
    const size_t width = run->table ? size_clamp(run->table->width, shape->width,
                                                 size_max(head->width, shape->width))
                                    : shape->width;
    field *fields = arena_alloc(memory, width, sizeof *fields);
    RONDO_TRY(arena_check(memory, "the columns", err));
    for (size_t j = 0; j < shape->width; j++) {
        survey seen = {0};
        for (size_t i = shape->first_data; i < head->count; i++)
            if (sample_fits(head, i))
                survey_add(&seen, sample_at(head, i, j).text, sample_at(head, i, j).kind);
        fields[j] = survey_field(&seen, shape->names ? shape->names[j] : NULL);
    }
    fields[0].is_index = shape->names && !shape->names[0];
    repeat_watch first_column = {0};
    for (size_t i = shape->first_data; i < head->count; i++)
        repeat_watch_add(&first_column, sample_at(head, i, 0).text);
    fields[0].is_distinct = !first_column.has_repeats;
    return table_settle(run, &(schema){head->file, fields, width, false}, err);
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
    RONDO_TRY(settle(run, head, &shape, memory, err));
    const row_format rows = {.parse = row_parse, .may_end_with_totals = true};
    return body_read(run, file, head->records[shape.first_data].start, &rows, err);
}

rondo_status delimited_read(reading *run, input *file, rondo_error *err) {
    sample head = {0};
    arena memory = {0};
    rondo_status status = take_full_sample(run, file, &head, err);
    if (status == RONDO_OK)
        status = read_sampled(run, file, &head, &memory, err);
    arena_free(&memory);
    sample_free(&head);
    return status;
}
