#include "edges.h"

#include "shortlists.h"

#include <math.h>
#include <string.h>

enum { MOVER_BUDGET = 1 << 22 }; /* in all edges, unless that leaves them none */

void edges_allocate(transport *self, arena *memory) {
    const size_t k = self->k, stride = k | 1; /* a column must not fall into a few cache sets */
    /* The root balances the cost of keeping movers in order against that of finding more. */
    const size_t wanted = (size_t)sqrt((double)self->rows / (double)k);
    const size_t capacity = size_max(size_min(wanted, MOVER_BUDGET / (k * stride)), 1);
    if (self->edges.gaps) { /* a sample borrows the tables of all rows, which are larger */
        self->edges.capacity = capacity;
        return;
    }
    self->edges = (edge_table){
        .stride = stride,
        .capacity = capacity,
        .gaps = arena_alloc(memory, k * stride, sizeof(double)),
        .bounds = arena_alloc(memory, k * stride, sizeof(double)),
        .counts = arena_alloc(memory, k * stride, sizeof(uint16_t)),
        .movers = arena_alloc(memory, k * stride, capacity * sizeof(mover)),
        .first = arena_alloc(memory, k, sizeof(uint32_t)),
        .next = arena_alloc(memory, self->rows, sizeof(uint32_t)),
        .previous = arena_alloc(memory, self->rows, sizeof(uint32_t)),
        .surveyed = arena_alloc(memory, k, sizeof(bool)),
        .margins = arena_alloc(memory, k, sizeof(double)),
    };
}

/* ---- Rings of rows ---- */

static void join_ring(const transport *self, uint32_t row, size_t cluster) {
    const edge_table *edges = &self->edges;
    if (!self->sizes[cluster]++)
        edges->first[cluster] = edges->previous[row] = row;
    const uint32_t first = edges->first[cluster], last = edges->previous[first];
    edges->next[last] = edges->previous[first] = row;
    edges->next[row] = first;
    edges->previous[row] = last;
}

static void leave_ring(const transport *self, uint32_t row, size_t cluster) {
    const edge_table *edges = &self->edges;
    self->sizes[cluster]--;
    edges->next[edges->previous[row]] = edges->next[row];
    edges->previous[edges->next[row]] = edges->previous[row];
    if (edges->first[cluster] == row)
        edges->first[cluster] = edges->next[row];
}

/* ---- Movers ---- */

static void reset_edge(const edge_table *edges, size_t edge, double bound) {
    edges->gaps[edge] = edges->bounds[edge] = bound;
    edges->counts[edge] = 0;
}

static void insert_mover(const edge_table *edges, size_t edge, mover entry) {
    mover *movers = edges->movers + edge * edges->capacity;
    size_t place = edges->counts[edge];
    if (place < edges->capacity) {
        edges->counts[edge]++;
        for (; place && movers[place - 1].gap <= entry.gap; place--)
            movers[place] = movers[place - 1];
    } else if (entry.gap >= movers[0].gap) {
        edges->bounds[edge] = entry.gap;
        return;
    } else {
        edges->bounds[edge] = movers[0].gap;
        for (place = 0; place + 1 < edges->capacity && movers[place + 1].gap > entry.gap; place++)
            movers[place] = movers[place + 1];
    }
    movers[place] = entry;
    edges->gaps[edge] = entry.gap < edges->gaps[edge] ? entry.gap : edges->gaps[edge];
}

static inline void offer_mover(const edge_table *edges, size_t edge, mover entry) {
    if (entry.gap < edges->bounds[edge])
        insert_mover(edges, edge, entry);
}

static void offer_everywhere(const transport *self, uint32_t row, size_t from) {
    const double *costs = transport_costs(self, row, self->scratch);
    for (size_t to = 0; to < self->k; to++)
        if (to != from)
            offer_mover(&self->edges, edge_index(self, from, to),
                        (mover){costs[to] - costs[from], row});
}

/* ---- Building ---- */

static void offer_listed(const transport *self, uint32_t row, size_t from, void *scratch) {
    const double own = transport_cost(self, row, from, scratch);
    for (size_t place = 0; place < self->lists.length; place++) {
        const size_t to = shortlist_center(self, row, place);
        if (to != from)
            offer_mover(&self->edges, edge_index(self, from, to),
                        (mover){transport_cost(self, row, to, scratch) - own, row});
    }
}

/* A move that is left out loses at least the margin, prices included: that bounds its gap. */
static rondo_status build_cluster(rondo_task *task, const rondo_block *block) {
    const transport *self = task->context;
    const edge_table *edges = &self->edges;
    const size_t from = block->first;
    const double margin = edges->margins[from];
    for (size_t to = 0; to < self->k; to++)
        reset_edge(edges, edge_index(self, from, to),
                   margin + (self->prices[from] - self->prices[to]));
    edges->surveyed[from] = false;
    uint32_t row = edges->first[from];
    for (size_t left = self->sizes[from]; left; left--, row = edges->next[row])
        if (self->lists.slacks[row] < margin)
            offer_listed(self, row, from, task->scratch);
    return RONDO_OK;
}

rondo_status edges_build(transport *self, rondo_error *err) {
    double *margins = self->edges.margins;
    for (size_t cluster = 0; cluster < self->k; cluster++) {
        self->sizes[cluster] = 0;
        margins[cluster] = self->reach;
    }
    for (size_t row = 0; row < self->rows; row++) {
        const size_t cluster = (size_t)self->labels[row];
        join_ring(self, (uint32_t)row, cluster);
        if (self->lists.headrooms[row] < margins[cluster])
            margins[cluster] = self->lists.headrooms[row];
    }
    const rondo_job job = {
        .context = self,
        .input = rondo_source_resident(NULL, self->k, 0, 1),
        .scratch_size = transport_scratch_size(self),
        .map = build_cluster,
    };
    return rondo_run(self->data->engine, &job, err);
}

/* ---- Making gaps exact ---- */

/* When one edge outruns the margin the others soon follow, and together they are cheaper. */
static void survey_cluster(const transport *self, size_t from) {
    const edge_table *edges = &self->edges;
    for (size_t to = 0; to < self->k; to++)
        reset_edge(edges, edge_index(self, from, to), INFINITY);
    uint32_t row = edges->first[from];
    for (size_t left = self->sizes[from]; left; left--, row = edges->next[row])
        offer_everywhere(self, row, from);
    edges->surveyed[from] = true;
}

/* Nothing beats the old bound, so a full set of movers that reach it ends the scan, and the next
 * one starts there. Without that, many equal rows would take quadratic time. */
static void refill_edge(const transport *self, size_t from, size_t to) {
    const edge_table *edges = &self->edges;
    const size_t edge = edge_index(self, from, to);
    const double old_bound = edges->bounds[edge];
    reset_edge(edges, edge, INFINITY);
    uint32_t row = edges->first[from];
    for (size_t left = self->sizes[from]; left && edges->bounds[edge] > old_bound; left--) {
        const double gap = transport_cost(self, row, to, self->scratch) -
                           transport_cost(self, row, from, self->scratch);
        offer_mover(edges, edge, (mover){gap, row});
        row = edges->next[row];
    }
    edges->first[from] = row;
}

/* Forgets movers that have left, and raises the gap to what is known without measuring. */
static uint32_t best_mover(const transport *self, size_t from, size_t edge) {
    const edge_table *edges = &self->edges;
    for (; edges->counts[edge]; edges->counts[edge]--) {
        const mover best = edges->movers[edge * edges->capacity + edges->counts[edge] - 1];
        if ((size_t)self->labels[best.row] == from) {
            edges->gaps[edge] = best.gap;
            return best.row;
        }
    }
    edges->gaps[edge] = edges->bounds[edge];
    return NO_ROW;
}

uint32_t edges_confirm(transport *self, size_t from, size_t to) {
    const edge_table *edges = &self->edges;
    const size_t edge = edge_index(self, from, to);
    const double claimed = edges->gaps[edge];
    uint32_t row = best_mover(self, from, edge);
    if (row == NO_ROW && edges->gaps[edge] <= claimed) {
        if (edges->surveyed[from])
            refill_edge(self, from, to);
        else
            survey_cluster(self, from);
        row = best_mover(self, from, edge);
    }
    return edges->gaps[edge] <= claimed ? row : NO_ROW;
}

void edges_move_row(transport *self, uint32_t row, size_t to) {
    leave_ring(self, row, (size_t)self->labels[row]);
    join_ring(self, row, to);
    self->labels[row] = (int32_t)to;
    offer_everywhere(self, row, to);
}
