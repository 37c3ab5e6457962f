/* Printing numbers costs more than writing them, so it is a job: each round prints one batch of
 * rows on all threads, and then writes the pieces in order. */
#include "assignments.h"

#include "arena.h"
#include "store/csv_cell.h"
#include "store/files.h"
#include "store/number_text.h"

#include <stdlib.h>

enum { PIECE_ROWS = 8192, BATCH_PIECES = 32, BATCH_ROWS = PIECE_ROWS * BATCH_PIECES };

typedef struct piece {
    char *text;
    size_t size, room, escaped_ids;
} piece;

typedef struct assignments_job {
    const rondo_points *points;
    const rondo_kmeans_result *result;
    double *distances;
    size_t batch_start;
    piece pieces[BATCH_PIECES];
    output_file file;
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
    const char *id = rondo_points_id(job->points, row, &length);
    if (!reserve(out, csv_cell_room(length) + 3 * (size_t)NUMBER_TEXT_SIZE))
        return false;
    char *end = out->text + out->size;
    end = id ? csv_cell_put(end, id, length) : number_put_integer(end, (int64_t)row);
    *end++ = ',';
    end = number_put_integer(end, job->result->labels[row]);
    *end++ = ',';
    end = number_put_double(end, job->distances[row]);
    *end++ = '\n';
    out->size = (size_t)(end - out->text);
    out->escaped_ids += id && csv_cell_is_formula(id, length);
    return true;
}

static rondo_status print_piece(rondo_task *task, const rondo_block *block) {
    assignments_job *job = task->context;
    const size_t first = job->batch_start + block->first;
    const size_t end = size_min(first + block->count, job->result->rows);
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
        output_write(&job->file, job->pieces[i].text, job->pieces[i].size);
    job->batch_start += BATCH_ROWS;
    if (job->batch_start >= job->result->rows || job->file.error)
        round->stop_reason = "written";
    return RONDO_OK;
}

static rondo_status write_lines(const char *path, rondo_engine *engine, assignments_job *job,
                                rondo_error *err) {
    const rondo_job printing = {
        .context = job,
        .input = rondo_source_resident(NULL, BATCH_ROWS, 1, PIECE_ROWS),
        .map = print_piece,
        .decide = write_batch,
    };
    RONDO_TRY(rondo_kmeans_distances(engine, job->points, job->result, job->distances, err));
    RONDO_TRY(output_open(&job->file, path, err));
    output_text(&job->file, "id,cluster,distance\n");
    const rondo_status printed = rondo_run(engine, &printing, err);
    const rondo_status closed = output_close(&job->file, printed == RONDO_OK ? err : NULL);
    return printed == RONDO_OK ? closed : printed;
}

rondo_status assignments_write(const char *path, rondo_engine *engine, const rondo_points *points,
                               const rondo_kmeans_result *result, size_t *escaped_ids,
                               rondo_error *err) {
    arena memory = {0};
    assignments_job job = {.points = points, .result = result};
    job.distances = arena_alloc(&memory, result->rows, sizeof *job.distances);
    rondo_status status = arena_check(&memory, "the distances", err);
    if (status == RONDO_OK)
        status = write_lines(path, engine, &job, err);
    *escaped_ids = 0;
    for (size_t i = 0; i < BATCH_PIECES; i++) {
        *escaped_ids += job.pieces[i].escaped_ids;
        free(job.pieces[i].text);
    }
    arena_free(&memory);
    return status;
}
