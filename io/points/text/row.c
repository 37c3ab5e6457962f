#include "row.h"

#include "number.h"

#include <math.h>

enum { SHOWN_SIZE = 48 };

/* The common case in one pass: a bare finite number and its separator. */
static inline bool take_plain_number(cursor *text, double *value) {
    const char separator = text->style.separator;
    const char *at = text->at;
    while (at < text->end && *at == ' ')
        at++;
    at = number_parse(at, text->end, text->style.decimal_mark, value);
    if (!at || !isfinite(*value) || at[-1] == ',')
        return false;
    if (at < text->end && *at == separator) {
        text->at = at + 1;
        return true;
    }
    if (at < text->end && !is_line_end(*at))
        return false;
    text->at = at;
    text->record_done = true;
    return true;
}

static const char *complaint(cell_kind kind) {
    switch (kind) {
    case CELL_MISSING:
        return "marks a missing value";
    case CELL_NUMBER:
        return "is not a finite number";
    case CELL_FORMATTED:
        return "is not a plain number; save it as one, or leave the column out with --columns";
    default:
        return "is not a number";
    }
}

static rondo_status bad_cell(const row_parser *parser, size_t line, size_t index, cell found,
                             cell_kind kind) {
    char label[COLUMN_LABEL_SIZE], shown[SHOWN_SIZE];
    table_label(parser->plan, index, label);
    if (found.bad_quote || kind == CELL_EMPTY)
        return rondo_fail(parser->err, RONDO_EDATA, "%s, line %zu, %s: %s", parser->file, line,
                          label,
                          found.bad_quote ? "a quote is opened, but not closed at the cell's end"
                                          : "the cell is empty");
    cell_display(found, shown, sizeof shown);
    return rondo_fail(parser->err, RONDO_EDATA, "%s, line %zu, %s: '%s' %s", parser->file, line,
                      label, shown, complaint(kind));
}

static rondo_status take_cell(row_parser *parser, size_t line, size_t index, cell found,
                              double *features) {
    const column *target = &parser->plan->columns[index];
    if (found.bad_quote)
        return bad_cell(parser, line, index, found, CELL_WORD);
    if (target->role == COLUMN_IGNORED)
        return RONDO_OK;
    if (target->role == COLUMN_ID) {
        buffer *ids = parser->ids;
        RONDO_TRY(buffer_reserve(ids, cell_size(found), 1, parser->err));
        ids->size += cell_copy(found, ids->data + ids->size);
        return RONDO_OK;
    }
    double value = 0;
    const cell_kind kind = cell_classify(found, parser->text.style, &value);
    if (target->role == COLUMN_TEXT) {
        parser->tallies[2 * target->slot] += kind == CELL_NUMBER && !isnan(value);
        parser->tallies[2 * target->slot + 1] += kind == CELL_WORD;
        return RONDO_OK;
    }
    if (kind != CELL_NUMBER || !isfinite(value))
        return bad_cell(parser, line, index, found, kind);
    features[target->slot] = value;
    return RONDO_OK;
}

static rondo_status ragged(const row_parser *parser, size_t line, size_t cells) {
    return rondo_fail(parser->err, RONDO_EDATA,
                      "%s, line %zu, column %zu: the row has %zu %s, but the table has %zu",
                      parser->file, line, size_min(cells, parser->plan->width) + 1, cells,
                      cells == 1 ? "column" : "columns", parser->plan->width);
}

rondo_status row_parse(row_parser *parser, double *features) {
    cursor *text = &parser->text;
    const column *columns = parser->plan->columns;
    const size_t width = parser->plan->width, line = text->line;
    const char *start = text->at;
    /* With commas for both jobs, only a quoted number has decimals. */
    const bool plain = text->style.separator != text->style.decimal_mark;
    cell found;
    for (size_t j = 0; j < width; j++) {
        if (plain && columns[j].role == COLUMN_FEATURE && !text->record_done &&
            take_plain_number(text, &features[columns[j].slot]))
            continue;
        if (!cursor_cell(text, &found))
            return ragged(parser, line, j);
        RONDO_TRY(take_cell(parser, line, j, found, features));
    }
    size_t filled = width;
    for (size_t cells = width + 1; !text->record_done && cursor_cell(text, &found); cells++)
        if (cell_size(cell_trim(found)) || found.bad_quote)
            filled = cells;
    if (filled > width)
        return ragged(parser, line, filled);
    RONDO_TRY(cursor_check_length(text, start, parser->file, line, parser->err));
    cursor_next_record(text);
    return RONDO_OK;
}
