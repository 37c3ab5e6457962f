#include "shortlists.h"

#include "../lloyd/lloyd.h"

#include <math.h>
#include <string.h>

enum { SPLIT_ROWS = 512 };

/* Rows that the last search left tied differ by rounding alone, and should stay where they are. */
#define TIE_TOLERANCE 0x1p-48

/* The worst that has happened to any center since the standings were set. */
typedef struct labelling {
    transport *problem;
    double drift, price_fall, lowest_seen_price;
} labelling;

void shortlists_allocate(transport *self, arena *memory) {
    const size_t length = size_min(SHORTLIST, self->k);
    self->lists = (shortlists){
        .length = length,
        .centers = arena_alloc(memory, self->rows, length * sizeof(int32_t)),
        .standings = arena_alloc(memory, self->rows, sizeof(row_standing)),
        .seen_centers = arena_alloc(memory, self->k, self->data->dim * sizeof(double)),
        .seen_prices = arena_alloc(memory, self->k, sizeof(double)),
    };
}

/* Carries a lower bound on offers over to the new centers and prices. A center had w d >= u, where
 * u is the bound less its price. After a drift of s, w d >= u - 2 s sqrt(w u) by the triangle
 * inequality, and the lowest price has the largest u. */
static double lowered(const labelling *job, double bound, double weight) {
    if (bound == INFINITY)
        return bound;
    const double cost = bound > job->lowest_seen_price ? bound - job->lowest_seen_price : 0;
    const double root = weight == 1 ? sqrt(cost) : sqrt(cost) * sqrt(weight);
    return bound - 2 * job->drift * root - job->price_fall;
}

static void refill(const transport *self, size_t row, double *offers, void *scratch) {
    const double *costs = transport_costs(self, row, scratch), *prices = self->prices;
    double least[SHORTLIST + 1];
    int32_t centers[SHORTLIST + 1] = {0};
    for (size_t place = 0; place <= SHORTLIST; place++)
        least[place] = INFINITY;
    for (size_t center = 0, k = self->k; center < k; center++) {
        const double offer = costs[center] + prices[center];
        if (offer >= least[SHORTLIST])
            continue;
        size_t place = SHORTLIST;
        for (; place && offer < least[place - 1]; place--) {
            least[place] = least[place - 1];
            centers[place] = centers[place - 1];
        }
        least[place] = offer;
        centers[place] = (int32_t)center;
    }
    const size_t length = self->lists.length;
    memcpy(self->lists.centers + row * length, centers, length * sizeof *centers);
    memcpy(offers, least, length * sizeof *offers);
    self->lists.standings[row].floor = least[SHORTLIST];
}

/* Fills in the offers of the shortlist, a new one if need be, and returns the place of the best. */
static size_t gather_offers(const transport *self, size_t row, double *offers, void *scratch) {
    const row_standing *standing = &self->lists.standings[row];
    size_t best = 0;
    for (size_t place = 0; self->lists.filled && place < self->lists.length; place++) {
        const size_t center = shortlist_center(self, row, place);
        offers[place] = transport_cost(self, row, center, scratch) + self->prices[center];
        best = offers[place] < offers[best] ? place : best;
    }
    if (self->lists.filled && standing->floor >= offers[best] + self->reach)
        return best;
    refill(self, row, offers, scratch);
    return 0;
}

static void relabel(const transport *self, size_t row, void *scratch) {
    row_standing *standing = &self->lists.standings[row];
    double offers[SHORTLIST] = {0};
    const size_t best = gather_offers(self, row, offers, scratch);
    size_t label = (size_t)self->labels[row];
    if (standing->own - offers[best] >
        TIE_TOLERANCE * (fabs(standing->own) + fabs(self->prices[label]))) {
        label = shortlist_center(self, row, best);
        self->labels[row] = (int32_t)label;
        standing->own = offers[best];
    }
    double runner_up = standing->floor;
    for (size_t place = 0; place < self->lists.length; place++) {
        const double offer = shortlist_center(self, row, place) == label ? INFINITY : offers[place];
        runner_up = offer < runner_up ? offer : runner_up;
    }
    standing->runner_up = runner_up;
}

static rondo_status label_split(rondo_task *task, const rondo_block *block) {
    const labelling *job = task->context;
    const transport *self = job->problem;
    double distances[SPLIT_ROWS], cost = 0;
    self->data->kernel->distances(&self->view, block->first, block->count,
                                  self->labels + block->first, self->centers, self->data->dim,
                                  distances, task->scratch);
    for (size_t i = 0; i < block->count; i++) {
        const size_t row = block->first + i;
        const double weight = transport_weight(self, row);
        row_standing *standing = &self->lists.standings[row];
        standing->own = weight * distances[i] + self->prices[self->labels[row]];
        standing->runner_up = lowered(job, standing->runner_up, weight);
        standing->floor = lowered(job, standing->floor, weight);
        if (!self->lists.filled || standing->runner_up < standing->own + self->reach)
            relabel(self, row, task->scratch);
        cost += standing->own - self->prices[self->labels[row]];
    }
    rondo_count_real(task, KMEANS_COUNTERS, "COST", cost);
    return RONDO_OK;
}

/* The reach starts as a share of a typical cost, and never dwindles to nothing. */
static rondo_status finish_labelling(void *context, rondo_round *round, rondo_error *err) {
    (void)err;
    transport *self = ((labelling *)context)->problem;
    const double typical =
        rondo_counters_get(round->counters, KMEANS_COUNTERS, "COST").real / (double)self->rows;
    self->reach = fmax(self->reach, typical * (self->lists.filled ? 0x1p-16 : 0x1p-4));
    self->lists.filled = true;
    memcpy(self->lists.seen_centers, self->centers, self->k * self->data->dim * sizeof(double));
    memcpy(self->lists.seen_prices, self->prices, self->k * sizeof(double));
    round->stop_reason = "labelled";
    return RONDO_OK;
}

rondo_status shortlists_label(transport *self, rondo_error *err) {
    const shortlists *lists = &self->lists;
    const size_t dim = self->data->dim;
    labelling state = {self, 0, -INFINITY, INFINITY};
    self->largest_price = 0;
    for (size_t center = 0; center < self->k; center++) {
        const double shift = self->data->kernel->distance(self->centers + center * dim,
                                                          lists->seen_centers + center * dim, dim);
        const double seen_price = lists->seen_prices[center];
        state.drift = fmax(state.drift, sqrt(shift));
        state.price_fall = fmax(state.price_fall, seen_price - self->prices[center]);
        state.lowest_seen_price = fmin(state.lowest_seen_price, seen_price);
        self->largest_price =
            fmax(self->largest_price, fabs(seen_price) + fabs(self->prices[center]));
    }
    const rondo_job job = {
        .context = &state,
        .input = rondo_source_resident(NULL, self->rows, 0, SPLIT_ROWS),
        .scratch_size = transport_scratch_size(self),
        .map = label_split,
        .decide = finish_labelling,
    };
    return rondo_run(self->data->engine, &job, err);
}
