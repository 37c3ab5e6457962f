/* Printing numbers costs more than writing them, so it is a job: each round prints one batch of
 * rows on all threads, and then writes the pieces in order. */
#include "assignments.h"

#include "arena.h"
#include "store/csv_cell.h"
#include "store/number_text.h"

#include <stdlib.h>

enum { PIECE_ROWS = 8192, BATCH_PIECES = 32, BATCH_ROWS = PIECE_ROWS * BATCH_PIECES };

typedef struct piece {
    char *text;
    size_t size, room, escaped_ids;
} piece;

typedef struct assignments_job {
    labelled_rows rows;
    size_t count, batch_start;
    piece pieces[BATCH_PIECES];
    output_file *file;
} assignments_job;

static bool reserve(piece *out, size_t more) {
    if (out->size + more <= out->room)
        return true;
    const size_t room = 2 * (out->size + more);
    char *text = realloc(out->text, room);
    if (!text)
        return false;
    out->text = text;
    out->room = room;
    return true;
}

static bool print_row(const assignments_job *job, size_t row, piece *out) {
    size_t length = 0;
    const char *id = rondo_points_id(job->rows.points, row, &length);
    if (!reserve(out, csv_cell_room(length) + 3 * (size_t)NUMBER_TEXT_SIZE))
        return false;
    char *end = out->text + out->size;
    end = id ? csv_cell_put(end, id, length)
             : number_put_integer(end, (int64_t)(job->rows.rows_before + row));
    *end++ = ',';
    end = number_put_integer(end, job->rows.labels[row]);
    *end++ = ',';
    end = number_put_double(end, job->rows.distances[row]);
    *end++ = '\n';
    out->size = (size_t)(end - out->text);
    out->escaped_ids += id && csv_cell_is_formula(id, length);
    return true;
}

static rondo_status print_piece(rondo_task *task, const rondo_block *block) {
    assignments_job *job = task->context;
    const size_t first = job->batch_start + block->first;
    const size_t end = size_min(first + block->count, job->count);
    piece out = job->pieces[block->split]; /* a copy, as neighbours share a cache line */
    out.size = 0;
    bool printed = true;
    for (size_t row = first; printed && row < end; row++)
        printed = print_row(job, row, &out);
    job->pieces[block->split] = out;
    return printed ? RONDO_OK : rondo_fail(task->err, RONDO_ENOMEM, "no memory for assignments");
}

static rondo_status write_batch(void *context, rondo_round *round, rondo_error *err) {
    (void)err;
    assignments_job *job = context;
    for (size_t i = 0; i < BATCH_PIECES; i++)
        output_write(job->file, job->pieces[i].text, job->pieces[i].size);
    job->batch_start += BATCH_ROWS;
    if (job->batch_start >= job->count || job->file->error)
        round->stop_reason = "written";
    return RONDO_OK;
}

rondo_status assignments_append(output_file *file, rondo_engine *engine, const labelled_rows *rows,
                                size_t *escaped_ids, rondo_error *err) {
    assignments_job job = {
        .rows = *rows, .count = rondo_points_matrix(rows->points)->rows, .file = file};
    const rondo_job printing = {
        .context = &job,
        .input = rondo_source_resident(NULL, BATCH_ROWS, 1, PIECE_ROWS),
        .map = print_piece,
        .decide = write_batch,
    };
    if (rows->rows_before == 0)
        output_text(file, "id,cluster,distance\n");
    const rondo_status status = rondo_run(engine, &printing, err);
    for (size_t i = 0; i < BATCH_PIECES; i++) {
        *escaped_ids += job.pieces[i].escaped_ids;
        free(job.pieces[i].text);
    }
    return status;
}

static rondo_status write_file(const char *path, rondo_engine *engine, const labelled_rows *rows,
                               size_t *escaped_ids, rondo_error *err) {
    output_file file;
    RONDO_TRY(output_open(&file, path, err));
    const rondo_status printed = assignments_append(&file, engine, rows, escaped_ids, err);
    const rondo_status closed = output_close(&file, printed == RONDO_OK ? err : NULL);
    return printed == RONDO_OK ? closed : printed;
}

rondo_status assignments_write(const char *path, rondo_engine *engine, const rondo_points *points,
                               const rondo_kmeans_result *result, size_t *escaped_ids,
                               rondo_error *err) {
    arena memory = {0};
    double *distances = arena_alloc(&memory, result->rows, sizeof *distances);
    const labelled_rows rows = {points, result->labels, distances, 0};
    rondo_status status = arena_check(&memory, "the distances", err);
    if (status == RONDO_OK)
        status = rondo_kmeans_distances(engine, points, result, distances, err);
    if (status == RONDO_OK)
        status = write_file(path, engine, &rows, escaped_ids, err);
    arena_free(&memory);
    return status;
}
