/* JSON Lines: on each line an object, whose keys are the columns, or an array of cells. */
#include "json_line.h"
#include "row.h"
#include "sample.h"
#include "survey.h"
#include "text.h"

#include <search.h>
#include <stdlib.h>

/** A column, as the first lines show it. */
typedef struct key {
    const char *name; /**< NULL in arrays. */
    size_t length, index;
    survey seen;
} key;

typedef struct key_set {
    bool are_objects;
    bool is_closed;    /**< An earlier file has decided the columns. */
    rondo_buffer keys; /**< A pointer to each. */
    void *by_name;     /**< A tree of tsearch. */
    repeat_watch first_column;
    arena memory;
} key_set;

static const dialect json_numbers = {',', '.'};

bool jsonl_is_meant(const input *file) {
    cursor text = text_lines(file, 0);
    cell line;
    if (!cursor_take_line(&text, &line))
        return false;
    if (*line.begin != '{' && *line.begin != '[') /* a stray line above objects is a bad row */
        return cursor_take_line(&text, &line) && cell_size(line) > 2 &&
               !memcmp(line.begin, "{\"", 2) && line.end[-1] == '}';
    const cell rest = cell_trim((cell){line.begin + 1, line.end});
    if (cell_size(rest) == 0 || *rest.begin == '"' || *rest.begin == '\'' || *rest.begin == '{')
        return true;
    /* "[1 2]", "{1,2}" and "[1,2]\tx" are vectors in delimited text. */
    return *line.begin == '[' && (line.end[-1] == ']' || line.end[-1] == ',') &&
           memchr(line.begin, ',', cell_size(line)) &&
           !memmem(line.begin, cell_size(line), "]\t", 2);
}

static size_t key_count(const key_set *set) {
    return set->keys.size / sizeof(key *);
}

static key *key_at(const key_set *set, size_t index) {
    return ((key **)set->keys.data)[index];
}

static int compare_keys(const void *a, const void *b) {
    const key *left = a, *right = b;
    if (left->length != right->length)
        return left->length < right->length ? -1 : 1;
    return memcmp(left->name, right->name, left->length);
}

static const char *name_of(const json_member *member, char name[JSON_NAME_SIZE]) {
    if (member->name)
        cell_display((cell){member->name, member->name + member->name_length}, name,
                     JSON_NAME_SIZE);
    return member->name ? name : NULL;
}

/* Keys mostly come in the same order on every line. They are known by the names that the table
 * gives them, which seldom differ from the file's. */
static key *find_key(const key_set *set, const json_member *member, size_t expected) {
    key *next = expected < key_count(set) ? key_at(set, expected) : NULL;
    key wanted = {member->name, member->name_length};
    if (!member->name || (next && compare_keys(next, &wanted) == 0))
        return next;
    char name[JSON_NAME_SIZE];
    wanted = (key){name, strlen(name_of(member, name))};
    key **found = tfind(&wanted, &set->by_name, compare_keys);
    return found ? *found : NULL;
}

/* NULL without memory. */
static key *add_key(key_set *set, const char *name) {
    const size_t length = name ? strlen(name) : 0;
    key *added = arena_alloc(&set->memory, 1, sizeof *added + length + 1);
    if (!added || buffer_append(&set->keys, &added, sizeof(key *), NULL) != RONDO_OK)
        return NULL;
    *added = (key){name ? memcpy(added + 1, name, length) : NULL, length, key_count(set) - 1};
    return !name || tsearch(added, &set->by_name, compare_keys) ? added : NULL;
}

static bool has_shape(const key_set *set, cell line) {
    return *line.begin == (set->are_objects ? '{' : '[');
}

/* ---- The first lines ---- */

typedef struct surveyor {
    key_set *set;
    size_t expected;
    bool lacks_memory;
} surveyor;

static bool survey_member(void *context, const json_member *member) {
    surveyor *self = context;
    key *found = find_key(self->set, member, self->expected);
    if (!found && (self->set->is_closed || key_count(self->set) > RONDO_MAX_COLUMNS))
        return true;
    char name[JSON_NAME_SIZE];
    if (!found && !(found = add_key(self->set, name_of(member, name))))
        return !(self->lacks_memory = true);
    const cell text = {member->begin, member->end};
    const bool was_text = found->seen.keeps_text;
    double value = 0;
    survey_add(&found->seen, text, cell_classify(text, json_numbers, &value));
    found->seen.keeps_text = was_text || member->is_string; /* JSON says so itself */
    if (found->index == 0)
        repeat_watch_add(&self->set->first_column, text);
    self->expected = found->index + 1;
    return true;
}

static bool is_one_document(cell line) {
    const cell rest = cell_trim((cell){line.begin + 1, line.end});
    return cell_size(rest) == 0 || line.end[-1] == ',' ||
           (*line.begin == '[' && (*rest.begin == '{' || *rest.begin == '['));
}

/* Bad lines are reported with the rows, unless there is no other. */
static rondo_status survey_lines(const input *file, key_set *set, json_line *json,
                                 rondo_error *err) {
    cursor text = text_lines(file, 0);
    cell line;
    const char *first_fault = NULL;
    for (size_t lines = 0, bytes = 0; lines < SAMPLE_RECORDS && cursor_take_line(&text, &line) &&
                                      (lines < TEXT_FEWEST_LINES || bytes <= TEXT_ENOUGH_BYTES);
         lines++, bytes += cell_size(line)) {
        if (lines == 0 && has_shape(set, line) && is_one_document(line))
            return rondo_fail(err, RONDO_EDATA,
                              "%s is one JSON document; save it as JSON Lines, with an object or "
                              "an array for each row on a line of its own",
                              file->name);
        RONDO_TRY(
            cursor_check_length(&(cursor){line.end}, line.begin, file->name, text.line - 1, err));
        surveyor self = {set};
        const char *fault = has_shape(set, line)
                                ? json_line_visit(json, line.begin, line.end, survey_member, &self)
                                : NULL;
        if (self.lacks_memory)
            return rondo_fail(err, RONDO_ENOMEM, "no memory for the keys of %s", file->name);
        if (fault && !first_fault)
            rondo_error_set(err, "%s, line %zu: %s", file->name, text.line - 1,
                            first_fault = fault);
    }
    return first_fault && key_count(set) == 0 ? RONDO_EDATA : RONDO_OK;
}

/* In a later file the keys may come in another order. */
static rondo_status adopt_keys(const table *plan, key_set *set, rondo_error *err) {
    set->is_closed = true;
    for (size_t j = 0; j < plan->width; j++) {
        const char *name = plan->names ? plan->names[j] : NULL;
        if (!add_key(set, set->are_objects ? (name ? name : "") : NULL))
            return rondo_fail(err, RONDO_ENOMEM, "no memory for the keys");
    }
    return RONDO_OK;
}

static rondo_status settle(reading *run, const input *file, key_set *set, rondo_error *err) {
    field *fields = arena_alloc(&set->memory, key_count(set) + 1, sizeof *fields);
    RONDO_TRY(arena_check(&set->memory, "the columns", err));
    for (size_t j = 0; j < key_count(set); j++)
        fields[j] = survey_field(&key_at(set, j)->seen, key_at(set, j)->name);
    fields[0].is_distinct = !set->first_column.has_repeats;
    return table_settle(run, &(schema){file->name, fields, key_count(set)}, err);
}

/* ---- The rows ---- */

typedef struct line_reader {
    json_line *json;
    row_parser *parser;
    double *features;
    rondo_status status;
    size_t members, expected;
    size_t last_row[]; /**< For each column, the row in which it was last seen, from 1. */
} line_reader;

static void release_reader(void *state) {
    if (state)
        json_line_free(((line_reader *)state)->json);
    free(state);
}

/* A number under a new key might be a feature that the first lines lacked. */
static rondo_status take_stranger(const row_parser *parser, const json_member *member) {
    const table *plan = parser->plan;
    const cell text = {member->begin, member->end};
    double value = 0;
    if (!member->name || !plan->guessed || plan->has_vector || member->is_string ||
        cell_classify(text, json_numbers, &value) != CELL_NUMBER)
        return RONDO_OK;
    char name[JSON_NAME_SIZE];
    return rondo_fail(parser->err, RONDO_EDATA,
                      "%s, line %zu: the key '%s' holds a number, but is not in the first lines of "
                      "%s; name the features with --columns",
                      parser->file->name, parser->line, name_of(member, name), plan->file);
}

static rondo_status take_member(line_reader *self, const json_member *member) {
    row_parser *parser = self->parser;
    const key *found = find_key(parser->context, member, self->expected);
    self->members++;
    if (!found)
        return take_stranger(parser, member);
    self->expected = found->index + 1;
    char label[COLUMN_LABEL_SIZE];
    if (self->last_row[found->index] == parser->row + 1)
        return row_is_bad(parser, "%s: the key appears twice",
                          table_label(parser->plan, found->index, label));
    self->last_row[found->index] = parser->row + 1;
    return row_take(parser, found->index, (cell){member->begin, member->end}, self->features);
}

static bool visit_member(void *context, const json_member *member) {
    line_reader *self = context;
    return (self->status = take_member(self, member)) == RONDO_OK;
}

static rondo_status check_missing(const row_parser *parser, const line_reader *self) {
    const table *plan = parser->plan;
    char label[COLUMN_LABEL_SIZE];
    if (!((const key_set *)parser->context)->are_objects)
        return self->members == plan->width ? RONDO_OK : row_is_ragged(parser, self->members);
    for (size_t j = 0; j < plan->width; j += size_max(plan->columns[j].idle, 1))
        if (plan->columns[j].role == COLUMN_FEATURE && self->last_row[j] != parser->row + 1)
            return row_is_bad(parser, "%s: the key is missing", table_label(plan, j, label));
    return RONDO_OK;
}

static rondo_status parse_line(row_parser *parser, double *features) {
    line_reader *self = parser->state;
    if (!self) {
        self = parser->state = calloc(1, sizeof *self + parser->plan->width * sizeof(size_t));
        if (!self || !(self->json = json_line_new()))
            return rondo_fail(parser->err, RONDO_ENOMEM, "no memory to parse JSON");
    }
    cell line;
    RONDO_TRY(body_take_line(parser, &line));
    if (!has_shape(parser->context, line))
        return row_is_bad(parser, "column 1: this is no JSON %s like the other lines",
                          ((const key_set *)parser->context)->are_objects ? "object" : "array");
    *self = (line_reader){self->json, parser, features};
    const char *fault = json_line_visit(self->json, line.begin, line.end, visit_member, self);
    RONDO_TRY(self->status);
    return fault ? row_is_bad(parser, "as a whole: %s", fault) : check_missing(parser, self);
}

static rondo_status read_lines(reading *run, input *file, key_set *set, json_line *json,
                               rondo_error *err) {
    RONDO_TRY(text_require_lines(run, file, 0, SAMPLE_RECORDS, err));
    cursor text = text_lines(file, 0);
    cell line;
    set->are_objects = cursor_take_line(&text, &line) && *line.begin != '[';
    if (run->table)
        RONDO_TRY(adopt_keys(run->table, set, err));
    RONDO_TRY(survey_lines(file, set, json, err));
    RONDO_TRY(settle(run, file, set, err));
    const row_format rows = {parse_line, release_reader, set};
    return body_read(run, file, text_lines(file, 0), &rows, err);
}

static void leave_key(void *kept_in_arena) {
    (void)kept_in_arena;
}

rondo_status jsonl_read(reading *run, input *file, rondo_error *err) {
    json_line *json = json_line_new();
    key_set set = {0};
    const rondo_status status = json ? read_lines(run, file, &set, json, err)
                                     : rondo_fail(err, RONDO_ENOMEM, "no memory to parse JSON");
    tdestroy(set.by_name, leave_key);
    rondo_buffer_free(&set.keys);
    arena_free(&set.memory);
    json_line_free(json);
    return status;
}
