#include "row.h"

#include "cell.h"
#include "grid.h"
#include "number.h"
#include "vector.h"

#include <math.h>

enum { SHOWN_SIZE = 48 };

/* The common case: bare finite numbers. Returns how many cells were taken. */
static size_t take_numbers(cursor *text, double *values, size_t most) {
    const size_t count = number_parse_run(&text->at, text->end, text->style.separator,
                                          text->style.decimal_mark, values, most);
    if (count) {
        text->record_done = text->at == text->end || is_line_end(*text->at);
        text->at += !text->record_done;
    }
    return count;
}

static const char *complaint(cell_kind kind) {
    switch (kind) {
    case CELL_MISSING:
        return "marks a missing value";
    case CELL_NUMBER:
        return "is not a finite number";
    case CELL_FORMATTED:
        return "is not a plain number; save it as one, or leave the column out with --columns";
    case CELL_VECTOR:
        return "is a vector, but the column holds single numbers";
    default:
        return "is not a number";
    }
}

static rondo_status bad_cell(const row_parser *parser, size_t index, cell found, cell_kind kind) {
    char label[COLUMN_LABEL_SIZE], shown[SHOWN_SIZE];
    table_label(parser->plan, index, label);
    if (kind == CELL_EMPTY)
        return row_is_bad(parser, "%s: the cell is empty or null", label);
    cell_display(found, shown, sizeof shown);
    const bool wants_vector = parser->plan->columns[index].length && kind != CELL_MISSING;
    return row_is_bad(parser, "%s: '%s' %s", label, shown,
                      wants_vector ? "is not a vector" : complaint(kind));
}

static rondo_status keep_cell(const row_parser *parser, size_t text, cell found) {
    cells *kept = &parser->texts[text];
    RONDO_TRY(buffer_reserve(&kept->bytes, cell_size(found), 1, parser->err));
    return cells_add_written(kept, cell_copy(found, kept->bytes.data + kept->bytes.size),
                             parser->err);
}

static rondo_status take_vector(const row_parser *parser, size_t index, cell found,
                                double *features) {
    const column *target = &parser->plan->columns[index];
    size_t count = 0;
    const vector_fault fault =
        vector_parse(cell_trim(found), features + target->slot, target->length, &count);
    if (fault == VECTOR_WHOLE && count == target->length)
        return RONDO_OK;
    char label[COLUMN_LABEL_SIZE];
    table_label(parser->plan, index, label);
    if (fault == VECTOR_WHOLE)
        return row_is_bad(parser, "%s: the vector has %zu values, but the others have %zu", label,
                          count, target->length);
    if (fault == VECTOR_BAD_VALUE)
        return row_is_bad(parser, "%s: value %zu of the vector is not a finite number", label,
                          count + 1);
    return row_is_bad(parser, "%s: the vector is cut short%s", label,
                      fault == VECTOR_CUT
                          ? " by '...', as pandas and NumPy print long ones; save it "
                            "as a list, or as Parquet or .npy"
                          : ", or its brackets do not match");
}

rondo_status row_take(row_parser *parser, size_t index, cell found, double *features) {
    const column *target = &parser->plan->columns[index];
    const char *end = found.begin;
    if (target->run &&
        number_parse_run(&end, found.end, '\n', parser->text.style.decimal_mark,
                         features + target->slot, 1) &&
        end == found.end)
        return RONDO_OK;
    if (target->carried)
        RONDO_TRY(keep_cell(parser, target->carried, found));
    if (target->role == COLUMN_IGNORED)
        return RONDO_OK;
    if (target->role == COLUMN_ID)
        return keep_cell(parser, ID_TEXT, found);
    double value = 0;
    const cell_kind kind = cell_classify(found, parser->text.style, &value);
    if (target->role == COLUMN_TEXT) {
        tally_add(&parser->tallies[target->slot], parser->line,
                  (kind == CELL_NUMBER && !isnan(value)) || kind == CELL_VECTOR, kind == CELL_WORD);
        return RONDO_OK;
    }
    if (target->length && kind == CELL_VECTOR)
        return take_vector(parser, index, found, features);
    if (target->length || kind != CELL_NUMBER || !isfinite(value))
        return bad_cell(parser, index, found, kind);
    features[target->slot] = value;
    return RONDO_OK;
}

rondo_status row_take_omitted(row_parser *parser, const cell *omitted, size_t *next, size_t end,
                              double *features) {
    for (size_t j = *next; j < end;) {
        const column *target = &parser->plan->columns[j];
        const size_t zeros = size_min(target->run, end - j);
        if (zeros)
            memset(features + target->slot, 0, zeros * sizeof *features);
        else if (!target->idle)
            RONDO_TRY(row_take(parser, j, omitted ? omitted[j] : cell_of("0"), features));
        j += size_max(zeros + target->idle, 1);
    }
    *next = end;
    return RONDO_OK;
}

rondo_status row_is_ragged(const row_parser *parser, size_t count) {
    return row_is_bad(parser, "column %zu: the row has %zu %s, but the table has %zu",
                      size_min(count, parser->plan->width) + 1, count,
                      count == 1 ? "column" : "columns", parser->plan->width);
}

/* Such a row is never skipped, as the quote may have swallowed good ones. */
static rondo_status open_quote(const row_parser *parser, size_t index) {
    return rondo_fail(
        parser->err, RONDO_EDATA,
        "%s, line %zu, column %zu: a quote is opened, but not closed at the cell's end",
        parser->file->name, parser->line, index + 1);
}

static rondo_status parse_record(row_parser *parser, double *features) {
    cursor *text = &parser->text;
    const column *columns = parser->plan->columns;
    const size_t width = parser->plan->width;
    const char *start = text->at;
    /* With commas for both jobs, only a quoted number has decimals. */
    const bool plain = text->style.separator != text->style.decimal_mark;
    cell found;
    size_t filled = 0;
    while (filled < width && !text->record_done) {
        const column *next = &columns[filled];
        const size_t taken =
            plain && next->run ? take_numbers(text, features + next->slot, next->run) : 0;
        filled += taken;
        if (taken)
            continue;
        if (!cursor_cell(text, &found))
            break;
        RONDO_TRY(found.bad_quote ? open_quote(parser, filled)
                                  : row_take(parser, filled, found, features));
        filled++;
    }
    for (size_t index = width; !text->record_done && cursor_cell(text, &found); index++) {
        if (found.bad_quote)
            return open_quote(parser, index);
        if (cell_size(cell_trim(found)))
            filled = index + 1;
    }
    RONDO_TRY(cursor_check_length(text, start, parser->file->name, parser->line, parser->err));
    cursor_next_record(text);
    return filled == width ? RONDO_OK : row_is_ragged(parser, filled);
}

/* ---- Many plain rows at once ---- */

/* Returns how many rows have all their features. Goes down the columns, unless there are more. */
static size_t take_features(const table *plan, const grid *found, size_t rows, double *features) {
    const size_t width = plan->width, dim = plan->dim;
    for (size_t j = 0; j < width; j++) {
        const column *next = &plan->columns[j];
        double *values = features + next->slot;
        if (next->run > rows) {
            for (size_t i = 0; i < rows; i++)
                if (grid_parse(found, (grid_run){i * width + j, 1, next->run, values + i * dim,
                                                 1}) < next->run)
                    rows = i;
            j += next->run - 1;
        } else if (next->role == COLUMN_FEATURE) {
            rows = next->length ? 0 : grid_parse(found, (grid_run){j, width, rows, values, dim});
        }
    }
    return rows;
}

static rondo_status keep_ids(const row_parser *parser, const grid *found, size_t first,
                             size_t end) {
    enum { STEP = 16 };
    cells *ids = &parser->texts[ID_TEXT];
    const size_t width = parser->plan->width;
    RONDO_TRY(buffer_reserve(&ids->bytes, found->begins[end] + STEP, 1, parser->err));
    for (size_t i = first; i < end; i += width) {
        const size_t size = found->ends[i] - found->begins[i];
        for (size_t done = 0; done < size; done += STEP)
            memcpy(ids->bytes.data + ids->bytes.size + done,
                   found->text.at + found->begins[i] + done, STEP);
        RONDO_TRY(cells_add_written(ids, size, parser->err));
    }
    return RONDO_OK;
}

static rondo_status take_others(row_parser *parser, const grid *found, size_t rows,
                                double *features) {
    const size_t width = parser->plan->width;
    for (size_t j = 0; j < width;) {
        const column *next = &parser->plan->columns[j];
        const bool is_id = next->role == COLUMN_ID && !next->carried;
        if (is_id)
            RONDO_TRY(keep_ids(parser, found, j, rows * width));
        for (size_t i = 0; !is_id && !next->run && !next->idle && i < rows; i++) {
            const cell text = {found->text.at + found->begins[i * width + j],
                               found->text.at + found->ends[i * width + j]};
            parser->line = found->text.line + i;
            RONDO_TRY(row_take(parser, j, text, features + i * parser->plan->dim));
        }
        j += size_max(next->run + next->idle, 1);
    }
    return RONDO_OK;
}

/* A grid saves work for each row and each short number. Long rows of long numbers are quicker
 * without one. */
static bool has_paid(const grid *found, size_t width, size_t lines, size_t rows) {
    enum { NARROW = 8, SHORT_CELL = 12 };
    return rows && 4 * rows >= lines &&
           (width <= NARROW || found->begins[rows * width] <= SHORT_CELL * rows * width);
}

/* Each grid that has not paid multiplies the wait for the next. */
rondo_status row_parse(row_parser *parser, double *features) {
    const table *plan = parser->plan;
    const dialect style = parser->text.style;
    if (parser->row < parser->next_grid || style.separator == style.decimal_mark ||
        (style.separator == ' ' && plan->columns->run < plan->width))
        return parse_record(parser, features);
    grid found;
    found.text = parser->text;
    const size_t lines = size_min(grid_cut(&found, plan->width), parser->end_row - parser->row);
    const size_t rows = take_features(plan, &found, lines, features);
    parser->grid_wait =
        has_paid(&found, plan->width, lines, rows) ? 0 : 4 * (parser->grid_wait + rows) + 1;
    parser->next_grid = parser->row + rows + parser->grid_wait;
    if (rows == 0)
        return parse_record(parser, features);
    parser->text.at += found.begins[rows * plan->width];
    parser->text.line += rows;
    parser->row += rows - 1;
    return take_others(parser, &found, rows, features);
}
