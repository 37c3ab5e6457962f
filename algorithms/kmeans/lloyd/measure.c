#include "measure.h"

#include "exact_sum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Scratch is the kernel's spare, then a split's distances. */
static rondo_job scan_job(const dataset *data, void *context) {
    const size_t rows = dataset_scan_rows(data);
    return (rondo_job){
        .context = context,
        .input = dataset_source(data, rows),
        .scratch_size = spare_size(data->view.matrix.dim) + rows * sizeof(double),
    };
}

static double *scan_split(const dataset *data, const clustering *clusters, rondo_task *task,
                          const rondo_block *block) {
    double *distances = (double *)((char *)task->scratch + spare_size(data->view.matrix.dim));
    data->kernel->distances(&data->view, block->first, block->count,
                            clusters->labels + block->first, clusters->centers, clusters->stride,
                            distances, task->scratch);
    return distances;
}

/* ---- Inertia ---- */

enum { CLUSTERS_PER_REDUCER = 256 };

typedef struct inertia_job {
    const dataset *data;
    const clustering *clusters;
    measurement *out;
    size_t reducer_clusters;
    cluster_total *reducer_totals; /* where a size counts occupied clusters */
} inertia_job;

static rondo_status add_errors(rondo_task *task, const rondo_block *block) {
    const inertia_job *job = task->context;
    const clustering *clusters = job->clusters;
    double *errors = scan_split(job->data, clusters, task, block);
    if (job->out->distances)
        memcpy(job->out->distances + block->first, errors, block->count * sizeof *errors);
    const double *weights = job->data->view.weights;
    const int32_t *labels = (clusters->owners ? clusters->owners : clusters->labels) + block->first;
    cluster_total *totals = task->partial;
    for (size_t i = 0; weights && i < block->count; i++) {
        errors[i] *= weights[block->first + i];
        if (job->out->weights)
            exact_sum_add(&totals[labels[i]].weight, weights[block->first + i]);
    }
    job->data->kernel->total_errors(errors, labels, block->count, clusters->k, totals);
    return RONDO_OK;
}

static rondo_status round_errors(rondo_task *task, size_t reducer) {
    const inertia_job *job = task->context;
    const cluster_total *total = task->partial;
    const size_t first = reducer * job->reducer_clusters;
    for (size_t c = first; c < size_min(first + job->reducer_clusters, job->clusters->k); c++) {
        if (job->out->errors)
            job->out->errors[c] = exact_sum_value(&total->error);
        if (job->out->sizes)
            job->out->sizes[c] = total->size;
        if (job->out->weights)
            job->out->weights[c] =
                job->data->view.weights ? exact_sum_value(&total->weight) : (double)total->size;
        exact_sum_merge(&job->reducer_totals[reducer].error, &total->error);
        job->reducer_totals[reducer].size += total->size > 0;
        total++;
    }
    return RONDO_OK;
}

rondo_status measure_clusters(const dataset *data, const clustering *clusters, measurement *out,
                              rondo_error *err) {
    inertia_job state = {data, clusters, out, size_min(clusters->k, CLUSTERS_PER_REDUCER), NULL};
    rondo_job job = scan_job(data, &state);
    job.map = add_errors;
    job.partial_size = state.reducer_clusters * sizeof(cluster_total);
    job.reduce = round_errors;
    job.reducers = size_ceil_div(clusters->k, state.reducer_clusters);
    cluster_total *totals = state.reducer_totals = calloc(job.reducers, sizeof *totals);
    if (!totals)
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the inertia");
    const rondo_status status = rondo_run(data->engine, &job, err);
    for (size_t reducer = 1; reducer < job.reducers; reducer++) {
        exact_sum_merge(&totals->error, &totals[reducer].error);
        totals->size += totals[reducer].size;
    }
    out->inertia = exact_sum_value(&totals->error);
    out->occupied = (size_t)totals->size;
    free(totals);
    return status;
}

static rondo_status compare_with_centers(rondo_task *task, const rondo_block *block) {
    const inertia_job *job = task->context;
    const dataset *data = job->data;
    double *values = task->scratch;
    for (size_t row = block->first; row < block->first + block->count; row++) {
        const double *center =
            job->clusters->centers + (size_t)job->clusters->labels[row] * job->clusters->stride;
        data->kernel->read_row(&data->view, row, values);
        for (size_t j = 0; j < data->dim && dataset_weight(data, row) > 0; j++)
            if (values[j] != center[j])
                return rondo_fail(task->err, RONDO_EDATA,
                                  "%s differs from its center by only %g: squared distances "
                                  "underflow float64; rescale the values",
                                  dataset_place(data, row).text, fabs(values[j] - center[j]));
    }
    return RONDO_OK;
}

rondo_status measure_confirm_zero(const dataset *data, const clustering *clusters,
                                  rondo_error *err) {
    inertia_job state = {data, clusters};
    rondo_job job = scan_job(data, &state);
    job.map = compare_with_centers;
    return rondo_run(data->engine, &job, err);
}

/* ---- The farthest rows ---- */

typedef struct far_row {
    double distance;
    size_t row;
} far_row;

/* Holds up to twice what is wanted, and is cut back when full. */
typedef struct far_partial {
    double floor; /* no nearer row can be among the wanted */
    size_t count;
    far_row rows[];
} far_partial;

typedef struct farthest_job {
    const dataset *data;
    const clustering *clusters;
    size_t wanted, *rows, *found;
} farthest_job;

/* Compares a run of columns at a time, through a view of just those, to need no large buffer. */
static int by_values(const dataset *data, size_t a, size_t b) {
    enum { RUN = 64 };
    const row_view *view = &data->view;
    const size_t dim = view->matrix.dim, value_size = rondo_type_size(view->matrix.type);
    for (size_t start = 0; start < dim; start += RUN) {
        double values[2][RUN];
        const size_t count = size_min(RUN, dim - start);
        for (size_t side = 0; side < 2; side++) {
            const size_t row = side ? b : a;
            const row_view part = {
                .matrix = {(const char *)view->matrix.data + (row * dim + start) * value_size, 1,
                           count, view->matrix.type},
                .offsets = view->offsets ? view->offsets + start : NULL,
                .factors = view->factors ? view->factors + start : NULL,
                .row_factors = view->row_factors ? view->row_factors + row : NULL,
            };
            data->kernel->read_row(&part, 0, values[side]);
        }
        for (size_t j = 0; j < count; j++)
            if (values[0][j] != values[1][j])
                return values[0][j] < values[1][j] ? -1 : 1;
    }
    return 0;
}

static int farthest_first(const void *left, const void *right, void *context) {
    const far_row *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance > b->distance ? -1 : 1;
    return by_values(((const farthest_job *)context)->data, a->row, b->row);
}

static void cut_back(farthest_job *job, far_partial *partial) {
    qsort_r(partial->rows, partial->count, sizeof *partial->rows, farthest_first, job);
    size_t kept = 0;
    for (size_t i = 0; i < partial->count && kept < job->wanted; i++)
        if (!kept || farthest_first(&partial->rows[kept - 1], &partial->rows[i], job))
            partial->rows[kept++] = partial->rows[i];
    partial->count = kept;
    if (kept == job->wanted)
        partial->floor = partial->rows[kept - 1].distance;
}

static void offer(farthest_job *job, far_partial *partial, far_row row) {
    partial->rows[partial->count++] = row;
    if (partial->count == 2 * job->wanted)
        cut_back(job, partial);
}

static rondo_status offer_split(rondo_task *task, const rondo_block *block) {
    farthest_job *job = task->context;
    far_partial *partial = task->partial;
    const double *distances = scan_split(job->data, job->clusters, task, block);
    for (size_t i = 0; i < block->count; i++)
        if (distances[i] >= partial->floor && distances[i] > 0 &&
            dataset_weight(job->data, block->first + i) > 0)
            offer(job, partial, (far_row){distances[i], block->first + i});
    return RONDO_OK;
}

static void combine_farthest(void *context, void *into, const void *from) {
    const far_partial *source = from;
    for (size_t i = 0; i < source->count; i++)
        offer(context, into, source->rows[i]);
}

static rondo_status keep_farthest(rondo_task *task, size_t reducer) {
    (void)reducer;
    farthest_job *job = task->context;
    far_partial *partial = task->partial;
    cut_back(job, partial);
    for (size_t i = 0; i < partial->count; i++)
        job->rows[i] = partial->rows[i].row;
    *job->found = partial->count;
    return RONDO_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the reducer writes through both
rondo_status measure_farthest(const dataset *data, const clustering *clusters, size_t *rows,
                              size_t *count, rondo_error *err) {
    farthest_job state = {data, clusters, *count, rows, count};
    rondo_job job = scan_job(data, &state);
    job.map = offer_split;
    job.partial_size = sizeof(far_partial) + 2 * state.wanted * sizeof(far_row);
    job.combine = combine_farthest;
    job.reduce = keep_farthest;
    return rondo_run(data->engine, &job, err);
}
