/* PageRank: an iterative job that a counter stops. The input has a link on each line.
 *
 * Round 1 finds the pages and counts their links. In each later one, a page shares its rank among
 * the pages that it links to. Shares are whole numbers of 2^-62, so their sums are exact. */
#include <rondo/writable.h>

#include "builtin.h"
#include "link_line.h"

#include <math.h>
#include <stdlib.h>

static const double WHOLE = 0x1p62;

/* Map emits these as two longs: the rank that flows in, and links that lead out. Reduce emits them
 * as a writable, whose text form is the rank alone. */
enum { RANK, LINKS, FIELDS };
#define PAGE_LAYOUT "rondo.Page=double,long:hidden"

typedef struct page {
    rondo_bytes name;
    double rank;
    int64_t share;
    bool is_doubtful; /**< Only lines that may be headers name it. */
} page;

typedef struct pagerank {
    double damping, tolerance;
    int64_t max_iter;
    char separator;
    const char *header;
    rondo_writable output;
    page *pages; /**< A hash table of the round before; NULL in round 1. */
    size_t slots;
    int64_t base; /**< The rank that every page gets without a link. */
} pagerank;

static const rondo_parameter parameters[] = {
    {"damping", RONDO_PARAMETER_REAL, offsetof(pagerank, damping), "0.85",
     "chance of following a link"},
    {"tolerance", RONDO_PARAMETER_REAL, offsetof(pagerank, tolerance), "1e-9",
     "stop when CHANGE, the sum of the ranks' moves, is at most this"},
    {"max-iter", RONDO_PARAMETER_INTEGER, offsetof(pagerank, max_iter), "1000",
     "most updates of the ranks"},
    {"separator", RONDO_PARAMETER_SEPARATOR, offsetof(pagerank, separator), "tab",
     "between a page and the one that it links to; a line without it is split at a space"},
    {"header", RONDO_PARAMETER_TEXT, offsetof(pagerank, header), "auto",
     "whether each file's first line names the columns: yes, no or auto"},
    {0},
};

static rondo_status configure(rondo_keyed_job *job, const rondo_arguments *arguments,
                              rondo_error *err) {
    (void)arguments;
    pagerank *self = job->context;
    if (self->damping < 0 || self->damping > 1 || self->tolerance < 0 || self->max_iter < 1)
        return rondo_fail(err, RONDO_EINVAL,
                          "damping is from 0 to 1, tolerance from 0, and max-iter from 1");
    if (strcmp(self->header, "auto") != 0 && strcmp(self->header, "yes") != 0 &&
        strcmp(self->header, "no") != 0)
        return rondo_fail(err, RONDO_EINVAL, "header needs yes, no or auto, not '%s'",
                          self->header);
    job->output_value_type = &self->output.datatype;
    return rondo_writable_define(PAGE_LAYOUT, &self->output, err);
}

/* A first line that may be a header is kept whole, without a key, until the other links tell. */
static rondo_status parse(rondo_task *task, const rondo_batch *batch) {
    const pagerank *self = task->context;
    bool *has_begun = task->scratch;
    for (size_t i = 0; i < batch->count; i++) {
        const rondo_bytes line = batch->records[i].value;
        if (link_line_is_empty(line, self->separator))
            continue;
        const bool is_first = !*has_begun && batch->piece->start == 0;
        *has_begun = true;
        link_line link;
        if (is_first && *self->header == 'y')
            continue;
        if (!link_line_parse(line, self->separator, &link))
            return rondo_bad_record(task, batch, i,
                                    "a link is two pages and no more; check -p separator");
        if (!is_first || *self->header == 'n' || link_line_is_numeric(link))
            rondo_emit(task, link.from, link.to);
        else if (!link_line_is_header(link))
            rondo_emit(task, RONDO_NOTHING, line);
    }
    return RONDO_OK;
}

/* The page's slot, or the free one where it belongs. */
static page *find(const pagerank *self, rondo_bytes name) {
    size_t slot = rondo_hash(name) % self->slots;
    while (self->pages[slot].name.data && !rondo_bytes_equal(self->pages[slot].name, name))
        slot = (slot + 1) % self->slots;
    return &self->pages[slot];
}

static void release(void *context) {
    pagerank *self = context;
    free(self->pages);
    self->pages = NULL;
}

static rondo_status setup(rondo_step *step) {
    pagerank *self = step->context;
    release(self);
    if (step->round == 1)
        return RONDO_OK;
    rondo_record record;
    int64_t count = 0, unshared = (int64_t)WHOLE;
    for (rondo_bytes rest = step->output; rondo_next_record(&rest, &record);)
        count++;
    if (count == 0)
        return rondo_fail(step->err, RONDO_EDATA, "the input has no links");
    self->slots = 2 * (size_t)count;
    if (self->slots * sizeof(page) > step->memory ||
        !(self->pages = calloc(self->slots, sizeof(page))))
        return rondo_fail(step->err, RONDO_ENOMEM, "%zu pages need more memory", (size_t)count);
    for (rondo_bytes rest = step->output; rondo_next_record(&rest, &record);) {
        rondo_datum fields[FIELDS];
        RONDO_TRY(rondo_writable_read(&self->output, record.value, fields, step->err));
        const double rank = step->round == 2 ? 1 / (double)count : fields[RANK].real;
        const int64_t links = fields[LINKS].integer;
        const int64_t share = links ? (int64_t)(self->damping * rank * WHOLE) / links : 0;
        *find(self, record.key) = (page){record.key, rank, share,
                                         step->round == 2 && count > 2 && fields[RANK].real == 0};
        unshared -= share * links;
    }
    /* Random jumps, and the rank of pages without links. */
    self->base = unshared > 0 ? unshared / count : 0;
    return RONDO_OK;
}

static void emit(rondo_task *task, rondo_bytes name, int64_t rank, int64_t links) {
    int64_t value[FIELDS];
    rondo_long_put(&value[RANK], rank);
    rondo_long_put(&value[LINKS], links);
    rondo_emit(task, name, (rondo_bytes){(const char *)value, sizeof value});
}

static rondo_status map_first_line(rondo_task *task, const rondo_batch *batch) {
    const pagerank *self = task->context;
    link_line link;
    link_line_parse(batch->records->value, self->separator, &link);
    const page *from = self->pages ? find(self, link.from) : &(page){0};
    if (from->is_doubtful && find(self, link.to)->is_doubtful)
        return rondo_fail(task->err, RONDO_EDATA,
                          "%s starts with '%.*s' and '%.*s', which no other link names; "
                          "-p header=yes skips that line, and -p header=no takes it for a link",
                          batch->piece->path, (int)link.from.size, link.from.data,
                          (int)link.to.size, link.to.data);
    emit(task, link.to, from->share, 0);
    emit(task, link.from, 0, 1);
    return RONDO_OK;
}

/* In round 1, both ends of a link get a rank above zero, which says that they are pages for sure.
 */
static rondo_status map(rondo_task *task, const rondo_batch *batch) {
    const pagerank *self = task->context;
    size_t i = batch->records->key.size == 0;
    if (i)
        RONDO_TRY(map_first_line(task, batch));
    for (size_t first = i; i < batch->count; first = i) { /* links often come by page */
        const rondo_bytes from = batch->records[i].key;
        const int64_t share = self->pages ? find(self, from)->share : 1;
        for (; i < batch->count && rondo_bytes_equal(batch->records[i].key, from); i++)
            emit(task, batch->records[i].value, share, 0);
        emit(task, from, !self->pages, (int64_t)(i - first));
    }
    return RONDO_OK;
}

static rondo_status reduce(rondo_task *task, rondo_group *group) {
    const pagerank *self = task->context;
    rondo_next_value(group); /* the combiner leaves one */
    const rondo_datum fields[FIELDS] = {
        {.real = (double)(self->base + rondo_long_get(group->value.data)) / WHOLE},
        {.integer = rondo_long_get(group->value.data + sizeof(int64_t))},
    };
    if (self->pages)
        rondo_count_real(task, "pagerank", "CHANGE",
                         fabs(fields[RANK].real - find(self, group->key)->rank));
    rondo_buffer *value = rondo_task_buffer(task);
    RONDO_TRY(rondo_writable_write(&self->output, fields, value, task->err));
    rondo_emit(task, group->key, rondo_buffer_bytes(value));
    return RONDO_OK;
}

static rondo_status decide(rondo_step *step) {
    const pagerank *self = step->context;
    const double change = rondo_counters_get(step->counters, "pagerank", "CHANGE").real;
    if (step->round > 1 && change <= self->tolerance)
        step->stop_reason = "converged";
    else if (step->round > (size_t)self->max_iter)
        step->stop_reason = "max-iter";
    return RONDO_OK;
}

const rondo_keyed_job job_pagerank = {
    .name = "pagerank",
    .summary = "Rank the pages of a list of links",
    .context_size = sizeof(pagerank),
    .parameters = parameters,
    .configure = configure,
    .release = release,
    .scratch_size = sizeof(bool),
    .parse = parse,
    .setup = setup,
    .map = map,
    .combine = rondo_add_longs,
    .value_size = FIELDS * sizeof(int64_t),
    .reduce = reduce,
    .decide = decide,
};
