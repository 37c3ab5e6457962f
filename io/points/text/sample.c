#include "sample.h"

#include <rondo/matrix.h>

#include "arena.h"
#include "text.h"

#include <string.h>

/* Wide tables get fewer records, so that a sample always takes about the same time. */
enum { ENOUGH_CELLS = 1 << 15 };

/* A tie goes to the earlier one. */
static const dialect dialects[] = {
    {'\t', '.', false}, {';', '.', false}, {',', '.', false}, {'|', '.', false}, {'\t', ',', false},
    {';', ',', false},  {',', ',', false}, {'|', ',', false}, {' ', '.', false}, {' ', ',', false},
};

sample_cell sample_at(const sample *head, size_t record, size_t column) {
    const sample_record *row = &head->records[record];
    if (column >= row->width)
        return (sample_cell){.text = {.begin = row->start.at, .end = row->start.at}};
    return ((const sample_cell *)head->cells.data)[row->first_cell + column];
}

bool sample_fits(const sample *head, size_t record) {
    const sample_record *row = &head->records[record];
    return row->filled <= head->width && head->width <= row->width;
}

static bool at_comment(const cursor *text) {
    return text->end - text->at > 1 && text->at[0] == '#' &&
           (text->at[1] == ' ' || text->at[1] == '#' || is_line_end(text->at[1]));
}

/* Passes the byte order mark and the comments, but for the last: numpy.savetxt puts its header
 * there. A "#" followed by anything else may begin an id. */
static cursor find_start(const input *file, bool *in_comment) {
    cursor text = text_lines(file, 0);
    cursor start = text;
    for (; at_comment(&text); cursor_next_line(&text)) {
        start = text;
        start.at++;
        *in_comment = true;
    }
    return start;
}

static rondo_status add_record(sample *head, cursor *text, rondo_error *err) {
    sample_record *row = &head->records[head->count++];
    *row = (sample_record){.start = *text, .first_cell = head->cells.size / sizeof(sample_cell)};
    for (sample_cell next = {0}; cursor_cell(text, &next.text);) {
        if (++row->width > RONDO_MAX_COLUMNS)
            return rondo_fail(err, RONDO_EDATA, "%s, line %zu: more than the limit of %zu columns",
                              head->file, row->start.line, RONDO_MAX_COLUMNS);
        next.kind = cell_classify(next.text, text->style, &next.value);
        if (next.kind != CELL_EMPTY)
            row->filled = row->width;
        RONDO_TRY(buffer_append(&head->cells, &next, sizeof next, err));
    }
    return cursor_check_length(text, row->start.at, head->file, row->start.line, err);
}

/* Titles come first, so only the later half of the records votes. The rest break a tie. */
static size_t common_width(const sample *head) {
    size_t width = 0, most = 0;
    for (size_t i = head->count / 2; i < head->count; i++) {
        size_t votes = 0;
        for (size_t other = 0; other < head->count; other++)
            if (head->records[other].width == head->records[i].width)
                votes += other >= head->count / 2 ? SAMPLE_RECORDS : 1;
        if (votes > most) {
            most = votes;
            width = head->records[i].width;
        }
    }
    return width;
}

static rondo_status split(const input *file, dialect style, sample *head, rondo_error *err) {
    bool in_comment = false;
    cursor text = find_start(file, &in_comment);
    const char *start = text.at;
    text.style = head->style = style;
    head->count = head->cells.size = 0;
    for (; text.at < text.end && head->count < SAMPLE_RECORDS; cursor_next_record(&text)) {
        if (head->count >= TEXT_FEWEST_LINES &&
            (head->cells.size > ENOUGH_CELLS * sizeof(sample_cell) ||
             text.at - start > TEXT_ENOUGH_BYTES))
            break;
        if (cursor_record_is_blank(&text))
            continue;
        const bool is_comment = in_comment && text.at == start;
        RONDO_TRY(add_record(head, &text, err));
        head->records[head->count - 1].is_comment = is_comment;
    }
    head->ran_out |= text.at == text.end;
    head->width = common_width(head);
    return RONDO_OK;
}

/** How well a dialect suits the later half of the sample. */
typedef struct fit {
    dialect style;
    size_t width;
    size_t explained, total; /**< Bytes that are numbers, and all bytes. */
    bool ragged;
} fit;

static fit measure(const sample *head) {
    fit result = {.style = head->style, .width = head->width};
    for (size_t i = head->count / 2; i < head->count; i++) {
        result.ragged |= head->records[i].width != head->width;
        for (size_t j = 0; j < head->records[i].width; j++) {
            const sample_cell found = sample_at(head, i, j);
            const size_t size = cell_size(cell_trim(found.text));
            result.total += size + 1;
            if (found.kind == CELL_NUMBER || found.kind == CELL_VECTOR)
                result.explained += size + 1;
            else if (found.kind == CELL_FORMATTED && head->width > 1)
                result.explained += size - 1;
        }
    }
    return result;
}

static bool is_better(fit next, fit best) {
    /* Spaces also stand inside names and numbers, so they overrule a separator only by making a
     * table of nothing but numbers: from "1,5 2,5", or from columns lined up with tabs. */
    if (next.style.separator == ' ' && best.width > 1 && best.explained > 0)
        return next.explained == next.total && !next.ragged &&
               (best.ragged || (best.style.separator == ',' && next.explained > best.explained));
    if (next.explained != best.explained)
        return next.explained > best.explained;
    /* One column is read with commas, so that a wider row further down is called ragged. */
    return best.width <= 1 &&
           (next.width > 1 || (next.style.separator == ',' && next.style.decimal_mark == '.'));
}

static rondo_status choose_dialect(const input *file, sample *head, dialect *style,
                                   rondo_error *err) {
    fit best = {.style = dialects[0]};
    for (size_t i = 0; i < RONDO_COUNT(dialects); i++) {
        const rondo_status status = split(file, dialects[i], head, err);
        if (status == RONDO_EDATA && best.width > 1) /* a limit that only a wrong guess meets */
            continue;
        RONDO_TRY(status);
        const fit next = measure(head);
        if (is_better(next, best))
            best = next;
        if (best.width > 1 && !best.ragged && best.explained == best.total)
            break; /* none can explain more */
    }
    *style = best.style;
    return RONDO_OK;
}

/* Like "1,234", and unlike "0,234", "1,23" and "1234,567". */
static bool could_be_thousands(cell number, const char *mark) {
    const char *digits = number.begin + (*number.begin == '-' || *number.begin == '+');
    return number.end - mark == 4 && mark > digits && mark - digits <= 3 && *digits != '0';
}

/** What the numbers of the sample say about the decimal mark. */
typedef struct evidence {
    bool proven;   /**< Some mark cannot be a thousands separator. */
    bool mixed;    /**< A column has numbers with and without it: "950" and "1.234". */
    cell doubtful; /**< A number with a mark that could be either. */
    size_t line;   /**< Its line, or 0. */
} evidence;

static void weigh_column(const sample *head, size_t column, evidence *seen) {
    bool marked = false, unmarked = false;
    for (size_t i = 0; i < head->count; i++) {
        const sample_cell found = sample_at(head, i, column);
        if (found.kind != CELL_NUMBER)
            continue;
        const cell number = cell_trim(found.text);
        const char *mark = memchr(number.begin, head->style.decimal_mark, cell_size(number));
        marked |= mark != NULL;
        unmarked |= mark == NULL;
        if (mark && !could_be_thousands(number, mark)) {
            seen->proven = true;
        } else if (mark && seen->line == 0) {
            seen->doubtful = number;
            seen->line = head->records[i].start.line;
        }
    }
    seen->mixed |= marked && unmarked;
}

/* Semicolons go with decimal commas, and the other separators with points. The other way round,
 * the mark must show that it does not group thousands. */
static rondo_status settle_decimals(const sample *head, dialect *style, rondo_error *err) {
    evidence seen = {0};
    for (size_t j = 0; j < head->width && !seen.proven; j++)
        weigh_column(head, j, &seen);
    const bool semicolons = style->separator == ';', commas = style->decimal_mark == ',';
    style->may_have_commas = semicolons && !seen.proven && seen.line == 0;
    if (!seen.proven && seen.line && (semicolons ? !commas && seen.mixed : commas))
        return rondo_fail(err, RONDO_EDATA,
                          "%s, line %zu: the '%c' in '%.*s' could mark decimals or thousands; save "
                          "the file with commas between cells, decimal points and no grouping",
                          head->file, seen.line, style->decimal_mark, (int)cell_size(seen.doubtful),
                          seen.doubtful.begin);
    return RONDO_OK;
}

rondo_status sample_take(const input *file, sample *head, rondo_error *err) {
    head->file = file->name;
    head->ran_out = false;
    dialect style = dialects[0];
    RONDO_TRY(choose_dialect(file, head, &style, err));
    RONDO_TRY(split(file, style, head, err));
    RONDO_TRY(settle_decimals(head, &style, err));
    return style.may_have_commas ? split(file, style, head, err) : RONDO_OK;
}

void sample_free(sample *head) {
    rondo_buffer_free(&head->cells);
}
