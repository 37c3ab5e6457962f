#include "shortlists.h"

#include "../lloyd/lloyd.h"

#include <math.h>
#include <string.h>

enum { SPLIT_ROWS = 512 };

/* Rows that the last search left tied differ by rounding alone, and should stay where they are. */
#define TIE_TOLERANCE 0x1p-48

/* The worst that has happened to any center since the floors were set. */
typedef struct labelling {
    transport *problem;
    double drift, price_fall, lowest_seen_price;
} labelling;

/* Costs plus prices. */
typedef struct row_offers {
    double held, listed[SHORTLIST];
} row_offers;

void shortlists_allocate(transport *self, arena *memory) {
    const size_t length = size_min(SHORTLIST, self->k);
    self->lists = (shortlists){
        .length = length,
        .centers = arena_alloc(memory, self->rows, length * sizeof(int32_t)),
        .floors = arena_alloc(memory, self->rows, sizeof(double)),
        .slacks = arena_alloc(memory, self->rows, sizeof(double)),
        .headrooms = arena_alloc(memory, self->rows, sizeof(double)),
        .seen_centers = arena_alloc(memory, self->k, self->data->dim * sizeof(double)),
        .seen_prices = arena_alloc(memory, self->k, sizeof(double)),
    };
}

/* An unlisted center had w d >= u, where u is the floor less its price. After a drift of s,
 * w d >= u - 2 s sqrt(w u) by the triangle inequality, and the lowest price has the largest u. */
static double lowered_floor(const labelling *job, size_t row) {
    const double floor = job->problem->lists.floors[row];
    if (floor == INFINITY)
        return floor;
    const double cost = floor > job->lowest_seen_price ? floor - job->lowest_seen_price : 0;
    const double weight = transport_weight(job->problem, row);
    return floor - 2 * job->drift * sqrt(cost) * sqrt(weight) - job->price_fall;
}

static void refill(const transport *self, size_t row, row_offers *offers, void *scratch) {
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
    for (size_t place = 0; place < self->lists.length; place++)
        self->lists.centers[place * self->rows + row] = centers[place];
    memcpy(offers->listed, least, sizeof offers->listed);
    self->lists.floors[row] = least[SHORTLIST];
}

static size_t best_place(const transport *self, const row_offers *offers) {
    size_t best = 0;
    for (size_t place = 1; place < self->lists.length; place++)
        best = offers->listed[place] < offers->listed[best] ? place : best;
    return best;
}

/* Returns the row's cost. */
static double label_row(const labelling *job, size_t row, row_offers *offers, void *scratch) {
    const transport *self = job->problem;
    const shortlists *lists = &self->lists;
    size_t best = best_place(self, offers);
    lists->floors[row] = lowered_floor(job, row);
    if (!lists->filled || lists->floors[row] < offers->listed[best] + self->reach) {
        refill(self, row, offers, scratch);
        best = 0;
    }
    size_t label = (size_t)self->labels[row];
    double own = offers->held;
    if (own - offers->listed[best] > TIE_TOLERANCE * (fabs(own) + fabs(self->prices[label]))) {
        label = shortlist_center(self, row, best);
        own = offers->listed[best];
    }
    double second = lists->floors[row];
    for (size_t place = 0; place < lists->length; place++) {
        const double offer =
            shortlist_center(self, row, place) == label ? INFINITY : offers->listed[place];
        second = offer < second ? offer : second;
    }
    self->labels[row] = (int32_t)label;
    lists->slacks[row] = second - own;
    lists->headrooms[row] = lists->floors[row] - own;
    return own - self->prices[label];
}

/* Cost plus price of one center for each row of a block. */
static void price_block(const transport *self, const rondo_block *block, const int32_t *centers,
                        double *offers, void *scratch) {
    centers += block->first;
    self->data->kernel->distances(&self->view, block->first, block->count, centers, self->centers,
                                  self->data->dim, offers, scratch);
    for (size_t i = 0; i < block->count; i++)
        offers[i] = transport_weight(self, block->first + i) * offers[i] + self->prices[centers[i]];
}

static rondo_status label_split(rondo_task *task, const rondo_block *block) {
    const labelling *job = task->context;
    const transport *self = job->problem;
    const size_t known = self->lists.filled ? self->lists.length : 0;
    double held[SPLIT_ROWS], listed[SHORTLIST][SPLIT_ROWS], cost = 0;
    price_block(self, block, self->labels, held, task->scratch);
    for (size_t place = 0; place < known; place++)
        price_block(self, block, self->lists.centers + place * self->rows, listed[place],
                    task->scratch);
    for (size_t i = 0; i < block->count; i++) {
        row_offers offers = {.held = held[i]};
        for (size_t place = 0; place < known; place++)
            offers.listed[place] = listed[place][i];
        cost += label_row(job, block->first + i, &offers, task->scratch);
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
