#include "center_set.h"

#include <stdlib.h>
#include <string.h>

static void index_slots(center_set *centers) {
    for (size_t slot = 0; slot < centers->k; slot++)
        centers->group_of[centers->center_at[slot]] =
            (int32_t)(slot / PANEL / centers->group_panels);
}

rondo_status center_set_init(center_set *centers, const dataset *data, filter_kind filter, size_t k,
                             size_t most_groups, arena *memory, rondo_error *err) {
    const size_t dim = data->dim, panels = size_ceil_div(k, PANEL);
    *centers =
        (center_set){.k = k, .dim = dim, .stride = size_round_up(dim, QUAD), .panels = panels};
    centers->first_filter = filter == FILTER_BYTES  ? BY_BYTES
                            : filter == FILTER_DOTS ? BY_DOTS
                                                    : BY_GAPS;
    centers->group_panels = size_ceil_div(panels, most_groups);
    centers->groups = size_ceil_div(panels, centers->group_panels);
    centers->values = arena_alloc(memory, k * centers->stride, sizeof(double));
    centers->center_at = arena_alloc(memory, panels * PANEL, sizeof(int32_t));
    centers->group_of = arena_alloc(memory, k, sizeof(int32_t));
    centers->drift = arena_alloc(memory, k, sizeof(float));
    centers->panel_drift = arena_alloc(memory, panels, sizeof(float));
    centers->floats = arena_alloc(memory, panels * PANEL * dim, sizeof(float));
    if (filter != FILTER_BOXES)
        centers->terms = arena_alloc(memory, panels, sizeof *centers->terms);
    if (filter == FILTER_BYTES) {
        centers->panel_bytes = data->kernel->panel_bytes(dim);
        centers->codes = arena_alloc(memory, panels, centers->panel_bytes);
    }
    RONDO_TRY(arena_check(memory, "the centers", err));
    for (size_t slot = 0; slot < panels * PANEL; slot++)
        centers->center_at[slot] = slot < k ? (int32_t)slot : NO_CENTER;
    index_slots(centers);
    return RONDO_OK;
}

typedef struct seat {
    double side; /* negative nearer the first pole */
    const double *values;
    int32_t center;
} seat;

typedef struct bisector {
    const kernel_ops *kernel;
    size_t dim, group_size;
    double *poles; /* room for two */
} bisector;

static int by_side(const void *a, const void *b) {
    const double x = ((const seat *)a)->side, y = ((const seat *)b)->side;
    return (x > y) - (x < y);
}

static const double *farthest(const bisector *tool, const seat *seats, size_t count,
                              const double *from) {
    const double *found = from;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        const double distance = tool->kernel->distance(seats[i].values, from, tool->dim);
        found = distance > most ? seats[i].values : found;
        most = distance > most ? distance : most;
    }
    return found;
}

static const double *average(const seat *seats, size_t count, size_t dim, double *restrict mean) {
    const double share = 1 / (double)count;
    memset(mean, 0, dim * sizeof *mean);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < dim; j++)
            mean[j] += seats[i].values[j] * share;
    return mean;
}

/* A few steps of 2-means with halves of fixed sizes, which fill whole groups and then panels. */
// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
static void bisect(const bisector *tool, seat *seats, size_t count) {
    enum { STEPS = 3 };
    if (count <= PANEL)
        return;
    const size_t unit = count > tool->group_size ? tool->group_size : PANEL, dim = tool->dim;
    const size_t half = size_ceil_div(count, unit) / 2 * unit;
    const double *first = farthest(tool, seats, count, seats[0].values);
    const double *second = farthest(tool, seats, count, first);
    for (size_t step = 0; step < STEPS; step++) {
        if (step) {
            first = average(seats, half, dim, tool->poles);
            second = average(seats + half, count - half, dim, tool->poles + dim);
        }
        for (size_t i = 0; i < count; i++)
            seats[i].side = tool->kernel->distance(seats[i].values, first, dim) -
                            tool->kernel->distance(seats[i].values, second, dim);
        qsort(seats, count, sizeof *seats, by_side);
    }
    bisect(tool, seats, half);
    bisect(tool, seats + half, count - half);
}

rondo_status center_set_arrange(center_set *centers, const dataset *data, const double *values,
                                size_t stride, rondo_error *err) {
    arena memory = {0};
    seat *seats = arena_alloc(&memory, centers->k, sizeof *seats);
    const bisector tool = {data->kernel, data->dim, centers->group_panels * PANEL,
                           arena_alloc(&memory, 2 * data->dim, sizeof(double))};
    const rondo_status status = arena_check(&memory, "arranging the centers", err);
    if (status == RONDO_OK) {
        for (size_t center = 0; center < centers->k; center++)
            seats[center] = (seat){0, values + center * stride, (int32_t)center};
        bisect(&tool, seats, centers->k);
        for (size_t slot = 0; slot < centers->k; slot++)
            centers->center_at[slot] = seats[slot].center;
        index_slots(centers);
    }
    arena_free(&memory);
    return status;
}
