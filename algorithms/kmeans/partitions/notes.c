/* The notes hold the centers that their bounds are for, so those of any earlier round will do. */
#include "notes.h"

#include "../lloyd/assigner.h"
#include "../lloyd/frame.h"
#include "center_file.h"

#include <string.h>
#include <xxhash.h>

enum { LEAST_PRODUCTS = 4096 }; /* for a row; below, its notes would save little */

typedef struct heading {
    uint64_t answers;
    uint64_t order; /* a hash of the keys: a partition that is made again may have another */
} heading;

/* Where the parts after the heading lie, in bytes. */
typedef struct layout {
    size_t first_centers, last_centers, labels, upper, wants_gaps, lower, end;
} layout;

typedef struct revision {
    assigner rows;
    const void *center_file;
} revision;

static size_t most_groups(size_t dim) {
    return size_clamp(dim / 2, 8, 64);
}

static layout lay_out(size_t count, size_t dim, size_t k) {
    const size_t rows = size_round_up(count + PANEL_MAX_ROWS, CACHE_LINE); /* for whole splits */
    const size_t table = k * size_round_up(dim * sizeof(double), CACHE_LINE);
    layout at = {CACHE_LINE};
    at.last_centers = at.first_centers + table;
    at.labels = at.last_centers + table;
    at.upper = at.labels + rows * sizeof(int32_t);
    at.wants_gaps = at.upper + rows * sizeof(float);
    at.lower = at.wants_gaps + rows;
    at.end =
        at.lower + rows * size_min(most_groups(dim), size_ceil_div(k, PANEL)) * sizeof(uint16_t);
    return at;
}

size_t rondo_kmeans_notes_size(const rondo_matrix *rows, size_t k) {
    return k > PANEL && k * rows->dim >= LEAST_PRODUCTS ? lay_out(rows->rows, rows->dim, k).end : 0;
}

static rondo_status load_panel(rondo_task *task, size_t panel) {
    const revision *job = task->context;
    assigner rows = job->rows;
    rows.fresh = true; /* even a panel that has not moved must be packed */
    assigner_load_panel(&rows, job->center_file, panel, task->scratch);
    return RONDO_OK;
}

/* Scratch is the assigner's, then a split's terms and codes: no copy of the partition is held. */
static rondo_status revise_split(rondo_task *task, const rondo_block *block) {
    assigner rows = ((const revision *)task->context)->rows;
    dataset split = *rows.data;
    split.view.matrix.data = block->data;
    split.view.matrix.rows = block->count;
    if (split.view.row_factors)
        split.view.row_factors += block->first;
    if (rows.filter == FILTER_BYTES) {
        split.terms = (row_terms *)((char *)task->scratch + rows.scratch_size);
        split.codes = (uint8_t *)(split.terms + rows.split_rows);
        split.kernel->encode_rows(&split.view, &split.frame, 0, block->count, split.codes,
                                  split.terms, task->scratch);
    }
    rows.data = &split;
    rows.labels += block->first;
    rows.upper += block->first;
    rows.wants_gaps += block->first;
    rows.lower += block->first * rows.centers.groups;
    assigner_assign(&rows, &(rondo_block){.count = block->count}, task->scratch);
    return RONDO_OK;
}

/* The frame and the panels come out the same each time, from the rows and the first centers. */
static rondo_status reopen(assigner *rows, dataset *data, const message *request, char *bytes,
                           rondo_error *err) {
    const size_t k = request->k, dim = data->dim, answers = ((heading *)bytes)->answers++;
    const layout at = lay_out(data->rows, dim, k);
    double *first = (double *)(bytes + at.first_centers);
    if (!answers)
        memcpy(first, message_centers(request), k * dim * sizeof *first);
    data->filter = dim > 64 && dim <= BYTES_MAX_DIM ? FILTER_BYTES : FILTER_DOTS;
    data->most_groups = most_groups(dim);
    RONDO_TRY(frame_choose(data, NULL, err));
    RONDO_TRY(assigner_init(rows, data, k, first, (int32_t *)(bytes + at.labels), NULL,
                            &data->memory, err));
    rows->fresh = !answers;
    rows->retry_quick = !(answers & (answers - 1));
    rows->scratch_size = size_round_up(rows->scratch_size, CACHE_LINE);
    rows->centers.values = (double *)(bytes + at.last_centers);
    rows->upper = (float *)(bytes + at.upper);
    rows->wants_gaps = (uint8_t *)(bytes + at.wants_gaps);
    rows->lower = (uint16_t *)(bytes + at.lower);
    return RONDO_OK;
}

static rondo_status admit(const rondo_kmeans_partition *partition, size_t k, rondo_error *err) {
    const rondo_parcel notes = partition->notes;
    if (notes.size != rondo_kmeans_notes_size(&partition->rows, k))
        return rondo_fail(err, RONDO_EINVAL, "the notes are for another partition or fit");
    heading *head = notes.data;
    const uint64_t order = XXH3_64bits(partition->keys, partition->rows.rows * sizeof(uint64_t));
    if (head->answers && head->order != order)
        memset(notes.data, 0, notes.size);
    head->order = order;
    return RONDO_OK;
}

rondo_status notes_label(dataset *data, const rondo_kmeans_partition *partition,
                         const message *request, int32_t **labels, rondo_error *err) {
    const size_t k = request->k, dim = data->dim;
    RONDO_TRY(admit(partition, k, err));
    void *file = arena_alloc(&data->memory, center_file_size(k, dim), 1);
    RONDO_TRY(arena_check(&data->memory, "the centers", err));
    revision state = {.center_file = file};
    RONDO_TRY(reopen(&state.rows, data, request, partition->notes.data, err));
    center_file_format(file, k, dim);
    for (size_t center = 0; center < k; center++)
        center_file_put(file, dim, center, message_centers(request) + center * dim);
    *labels = state.rows.labels;
    const size_t rows = state.rows.split_rows;
    const rondo_job job = {
        .context = &state,
        .input = dataset_source(data, rows),
        .scratch_size = state.rows.scratch_size + rows * (sizeof(row_terms) + code_size(dim)),
        .setup = load_panel,
        .setup_parts = state.rows.centers.panels,
        .map = revise_split,
    };
    return rondo_run(data->engine, &job, err);
}
