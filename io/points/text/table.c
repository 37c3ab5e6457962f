#include "table.h"

#include "points/selection.h"

#include <stdio.h>
#include <string.h>

enum { LIST_SIZE = 300, LABEL_NAME_SIZE = 60 };

const char *table_label(const table *plan, size_t index, char label[COLUMN_LABEL_SIZE]) {
    const char *name = plan->names ? plan->names[index] : NULL;
    char shortened[LABEL_NAME_SIZE];
    if (name) {
        cell_display(cell_of(name), shortened, sizeof shortened);
        snprintf(label, COLUMN_LABEL_SIZE, "column %zu (%s)", index + 1, shortened);
    } else {
        snprintf(label, COLUMN_LABEL_SIZE, "column %zu", index + 1);
    }
    return label;
}

static bool sample_is_distinct(const sample *head, size_t first, size_t index) {
    for (size_t i = first; i < head->count; i++) {
        const cell a = sample_at(head, i, index).text;
        for (size_t other = first; other < i; other++) {
            const cell b = sample_at(head, other, index).text;
            if (cell_size(a) == cell_size(b) && !memcmp(a.begin, b.begin, cell_size(a)))
                return false;
        }
    }
    return true;
}

/* How good an id a column makes. A column with a claim is no feature. */
typedef enum id_claim { NO_CLAIM, DISTINCT_TEXT, ROW_INDEX, NAMED_ID } id_claim;

static id_claim claim_of(const sample *head, const layout *shape, size_t index) {
    const char *name = shape->names ? shape->names[index] : NULL;
    if (name && layout_is_id_name(name))
        return NAMED_ID;
    if (name ? layout_is_index_name(name) : shape->names && index == 0)
        return ROW_INDEX;
    if (index == 0 && !shape->numeric[0] && sample_is_distinct(head, shape->first_data, 0))
        return DISTINCT_TEXT;
    return NO_CLAIM;
}

static rondo_status apply_options(reading *run, table *plan, size_t *weights, rondo_error *err) {
    const column_set offered = {plan->file, plan->width, plan->names};
    RONDO_TRY(selection_features(&offered, &run->options, &run->points->memory, &plan->features,
                                 &plan->dim, err));
    plan->guessed = plan->dim == 0;
    char label[COLUMN_LABEL_SIZE];
    for (size_t slot = 0; slot < plan->dim; slot++) {
        column *next = &plan->columns[plan->features[slot]];
        if (next->role == COLUMN_FEATURE)
            return rondo_fail(err, RONDO_EDATA, "the model has several columns for %s of %s",
                              table_label(plan, plan->features[slot], label), plan->file);
        *next = (column){.role = COLUMN_FEATURE, .slot = slot};
    }
    if (run->options.weights) {
        RONDO_TRY(selection_one(&offered, WEIGHTS_OPTION, run->options.weights, weights, err));
        plan->columns[*weights].role = COLUMN_WEIGHTS;
    }
    if (!run->options.id)
        return RONDO_OK;
    size_t id = 0;
    RONDO_TRY(selection_one(&offered, "--id", run->options.id, &id, err));
    if (plan->columns[id].role != COLUMN_IGNORED)
        return rondo_fail(err, RONDO_EINVAL, "--id and %s both name %s",
                          plan->columns[id].role == COLUMN_WEIGHTS ? "--weights"
                          : run->options.columns                   ? "--columns"
                                                                   : "the model",
                          table_label(plan, id, label));
    plan->columns[id].role = COLUMN_ID;
    plan->has_id = true;
    return RONDO_OK;
}

static rondo_status choose_id(reading *run, const sample *head, const layout *shape, table *plan,
                              rondo_error *err) {
    id_claim best = NO_CLAIM;
    size_t id = 0;
    for (size_t j = 0; j < plan->width; j++) {
        const id_claim claim = claim_of(head, shape, j);
        if (plan->columns[j].role == COLUMN_IGNORED && claim > best) {
            best = claim;
            id = j;
        }
    }
    if (best == NO_CLAIM)
        return RONDO_OK;
    plan->columns[id].role = COLUMN_ID;
    plan->has_id = true;
    char label[COLUMN_LABEL_SIZE];
    return collection_note(run->points, err, "%s is carried as the id, and is not a feature",
                           table_label(plan, id, label));
}

static size_t first_gap(const sample *head, size_t record, size_t index) {
    while (record + 1 < head->count && sample_at(head, record, index).kind == CELL_NUMBER)
        record++;
    return head->records[record].start.line;
}

static void choose_features(const sample *head, const layout *shape, table *plan) {
    for (size_t j = 0; j < plan->width; j++) {
        column *next = &plan->columns[j];
        if (next->role != COLUMN_IGNORED || claim_of(head, shape, j) >= ROW_INDEX)
            continue;
        if (shape->numeric[j]) {
            *next = (column){.role = COLUMN_FEATURE, .slot = plan->dim};
            plan->features[plan->dim++] = j;
        } else {
            *next = (column){.role = COLUMN_TEXT,
                             .slot = plan->text_columns++,
                             .first_gap = first_gap(head, shape->first_data, j)};
        }
    }
}

static rondo_status note_left_out(reading *run, const table *plan, column_role role,
                                  const char *reason, rondo_error *err) {
    char list[LIST_SIZE], label[COLUMN_LABEL_SIZE];
    size_t used = 0;
    for (size_t j = 0; j < plan->width; j++) {
        if (plan->columns[j].role != role)
            continue;
        const bool full = used + COLUMN_LABEL_SIZE + sizeof ", , and more" > sizeof list;
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "",
                                 full ? "and more" : table_label(plan, j, label));
        if (full)
            break;
    }
    return used ? collection_note(run->points, err, "left out as %s: %s", reason, list) : RONDO_OK;
}

static rondo_status guess_features(reading *run, const sample *head, const layout *shape,
                                   table *plan, rondo_error *err) {
    choose_features(head, shape, plan);
    if (plan->dim == 0)
        return rondo_fail(err, RONDO_EDATA,
                          "%s has no numeric columns other than ids%s; choose some with --columns",
                          head->file, run->options.weights ? " and weights" : "");
    RONDO_TRY(note_left_out(run, plan, COLUMN_IGNORED, "ids", err));
    return note_left_out(run, plan, COLUMN_TEXT, "not numeric", err);
}

static rondo_status decide(reading *run, const sample *head, const layout *shape,
                           rondo_error *err) {
    arena *memory = &run->points->memory;
    table *plan = run->table = arena_alloc(memory, 1, sizeof *plan);
    column *columns = arena_alloc(memory, shape->width, sizeof *columns);
    size_t *features = arena_alloc(memory, shape->width, sizeof *features);
    RONDO_TRY(arena_check(memory, "the columns", err));
    *plan = (table){.file = head->file,
                    .width = shape->width,
                    .columns = columns,
                    .features = features,
                    .names = shape->names};
    size_t weights = 0;
    RONDO_TRY(apply_options(run, plan, &weights, err));
    if (!plan->has_id)
        RONDO_TRY(choose_id(run, head, shape, plan, err));
    if (plan->guessed)
        RONDO_TRY(guess_features(run, head, shape, plan, err));
    if (!run->options.weights)
        return RONDO_OK;
    plan->columns[weights] = (column){.role = COLUMN_FEATURE, .slot = plan->dim};
    return selection_add_weights(weights, plan->features, &plan->dim, err);
}

rondo_status table_settle(reading *run, const sample *head, const layout *shape, rondo_error *err) {
    const table *plan = run->table;
    if (!plan)
        return decide(run, head, shape, err);
    if (shape->width > plan->width || head->width < plan->width)
        return rondo_fail(err, RONDO_EDATA, "%s has %zu columns, but %s has %zu", head->file,
                          shape->width, plan->file, plan->width);
    for (size_t j = 0; plan->names && shape->names && j < plan->width; j++) {
        const char *ours = shape->names[j] ? shape->names[j] : "";
        const char *theirs = plan->names[j] ? plan->names[j] : "";
        if (strcmp(ours, theirs) != 0)
            return rondo_fail(err, RONDO_EDATA, "column %zu is '%s' in %s, but '%s' in %s", j + 1,
                              ours, head->file, theirs, plan->file);
    }
    return RONDO_OK;
}
