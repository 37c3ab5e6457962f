#include "body.h"

#include "row.h"

enum { PIECE_BYTES = 1 << 19 };

/** The whole records that start in one split of the text. */
typedef struct piece {
    const char *begin, *limit, *end;
    size_t rows, lines;
    size_t last_row_line; /**< Counted from 0 in the piece. */
    size_t first_row;     /**< In this file. */
    size_t first_line;
    size_t *row_line; /**< Only where blank lines or quoted line ends disturb the count. */
    buffer ids;
} piece;

typedef struct body {
    const input *file;
    table *plan;
    cursor start;
    piece *pieces;
    size_t count, rows, next_line;
    double *values;
    size_t *id_ends; /**< Within the piece, until the ids are joined. */
} body;

static void count_rows(const body *job, piece *part) {
    cursor text = {.at = part->begin, .end = job->start.end, .style = job->start.style};
    part->rows = 0;
    for (; text.at < part->limit; cursor_next_record(&text)) {
        if (!cursor_record_is_blank(&text)) {
            part->rows++;
            part->last_row_line = text.line;
        }
    }
    part->end = text.at;
    part->lines = text.line;
    input_set_aside(job->file, part->begin, part->end);
}

/* Guesses that the split's first line end is not inside quotes; place_pieces checks that. */
static rondo_status count_piece(rondo_task *task, const rondo_block *block) {
    const body *job = task->context;
    piece *part = &job->pieces[block->split];
    cursor text = {.at = block->data, .end = job->start.end};
    part->limit = text.at + block->count;
    if (block->split > 0) {
        text.at--;
        cursor_next_line(&text);
    }
    part->begin = text.at;
    count_rows(job, part);
    return RONDO_OK;
}

static rondo_status place_pieces(body *job, rondo_points *points, rondo_error *err) {
    size_t line = job->start.line;
    for (size_t i = 0; i < job->count; i++) {
        piece *part = &job->pieces[i];
        if (i > 0 && part->begin != part[-1].end) {
            part->begin = part[-1].end;
            count_rows(job, part);
        }
        part->first_row = job->rows;
        part->first_line = line;
        job->rows += part->rows;
        line += part->lines;
        if (part->rows == 0)
            continue;
        if (part->last_row_line + 1 != part->rows)
            part->row_line = arena_alloc(&points->row_memory, part->rows, sizeof *part->row_line);
        const origin place = {job->file->name, points->matrix.rows + part->first_row,
                              part->first_line, part->row_line, 0};
        RONDO_TRY(collection_add_origin(points, place, err));
    }
    job->next_line = line;
    return arena_check(&points->row_memory, "line numbers", err);
}

static rondo_status parse_piece(rondo_task *task, const rondo_block *block) {
    const body *job = task->context;
    piece *part = &job->pieces[block->split];
    buffer ids = {0}; /* local, because neighbouring pieces share cache lines */
    row_parser parser = {
        .file = job->file->name,
        .plan = job->plan,
        .text = {part->begin, part->end, job->start.style, part->first_line, false},
        .ids = &ids,
        .tallies = task->partial,
        .err = task->err,
    };
    rondo_status status = RONDO_OK;
    for (size_t i = 0; status == RONDO_OK && i < part->rows; i++) {
        while (cursor_record_is_blank(&parser.text) && parser.text.at < part->end)
            cursor_next_record(&parser.text);
        if (part->row_line)
            part->row_line[i] = parser.text.line;
        status = row_parse(&parser, job->values + (part->first_row + i) * job->plan->dim);
        if (job->id_ends)
            job->id_ends[part->first_row + i] = ids.size;
    }
    part->ids = ids;
    input_discard(part->begin, part->end);
    return status;
}

static rondo_status add_tallies(rondo_task *task, size_t reducer) {
    (void)reducer;
    const table *plan = ((const body *)task->context)->plan;
    const int64_t *tallies = task->partial;
    for (column *next = plan->columns; next < plan->columns + plan->width; next++) {
        if (next->role == COLUMN_TEXT) {
            next->numbers += tallies[2 * next->slot];
            next->words += tallies[2 * next->slot + 1];
        }
    }
    return RONDO_OK;
}

static rondo_status make_room(body *job, rondo_points *points, rondo_error *err) {
    const rondo_matrix shape = {.rows = job->rows, .dim = job->plan->dim, .type = RONDO_FLOAT64};
    void *values = NULL;
    RONDO_TRY(collection_extend(points, job->file->name, &shape, &values, err));
    job->values = values;
    if (job->plan->has_id) {
        buffer *ends = &points->id_ends;
        RONDO_TRY(buffer_reserve(ends, job->rows, sizeof(size_t), err));
        job->id_ends = (size_t *)(ends->data + ends->size);
        ends->size += job->rows * sizeof(size_t);
    }
    return RONDO_OK;
}

static rondo_status join_ids(const body *job, buffer *ids, rondo_error *err) {
    for (piece *part = job->pieces; part < job->pieces + job->count; part++) {
        for (size_t i = 0; i < part->rows; i++)
            job->id_ends[part->first_row + i] += ids->size;
        RONDO_TRY(buffer_append(ids, part->ids.data, part->ids.size, err));
        buffer_free(&part->ids);
    }
    return RONDO_OK;
}

static rondo_status run_jobs(reading *run, body *job, rondo_source splits, rondo_error *err) {
    const rondo_job count = {.context = job, .input = splits, .map = count_piece};
    RONDO_TRY(rondo_run(run->engine, &count, err));
    RONDO_TRY(place_pieces(job, run->points, err));
    RONDO_TRY(make_room(job, run->points, err));
    const rondo_job parse = {
        .context = job,
        .input = splits,
        .map = parse_piece,
        .partial_size = 2 * job->plan->text_columns * sizeof(int64_t),
        .reduce = add_tallies,
    };
    RONDO_TRY(rondo_run(run->engine, &parse, err));
    return job->id_ends ? join_ids(job, &run->points->ids, err) : RONDO_OK;
}

rondo_status body_read(reading *run, const input *file, cursor start, size_t *next_line,
                       rondo_error *err) {
    const rondo_source splits =
        rondo_source_resident(start.at, (size_t)(start.end - start.at), 1, PIECE_BYTES);
    arena memory = {0};
    body job = {.file = file, .plan = run->table, .start = start, .count = splits.splits};
    job.pieces = arena_alloc(&memory, job.count, sizeof *job.pieces);
    RONDO_TRY(arena_check(&memory, "reading text", err));
    const rondo_status status = run_jobs(run, &job, splits, err);
    *next_line = job.next_line;
    for (size_t i = 0; i < job.count; i++)
        buffer_free(&job.pieces[i].ids);
    arena_free(&memory);
    return status;
}
