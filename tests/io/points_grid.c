/* A grid declines lines that end in a lone CR, so the same table with those ends shows what the
 * cursor alone makes of it. */
#include "points_files.h"

#include "arena.h"
#include "points/text/grid.h"
#include "points/text/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(points_grid, .init = files_enter, .fini = files_leave);

enum { TRIALS = 120, CLEAN_LINES = 30, PLACE_SIZE = 64 };

typedef struct sheet {
    unsigned short luck[3];
    char separator, mark;
    size_t width, lines, rarity;
    bool has_words; /* an id first, and a color last */
    bool is_even;   /* no line has another width, which would make a whole grid decline */
    FILE *file;
} sheet;

static size_t draw(sheet *self, size_t count) {
    return (size_t)nrand48(self->luck) % count;
}

static void put_number(sheet *self, size_t column) {
    char text[48];
    const double value = (erand48(self->luck) - 0.5) * (double)(1U << draw(self, 16));
    snprintf(text, sizeof text, column % 7 == 6 ? "%.*e" : "%.*f",
             (int)draw(self, column % 3 == 2 ? 20 : 5), value);
    for (const char *at = text; *at; at++)
        fputc(*at == '.' ? self->mark : *at, self->file);
}

static void put_odd_cell(sheet *self) {
    static const char *const WORDS[] = {
        "NA",    "nan", "-inf",  "1e999", "\"7\"",    "-0", "123456789", "-1234567", "\"a\"\"b\"",
        "[1,2]", "{3}", "Total", "\x1a",  "\xc2\xa0", "5,", "5.",        ",5",       "-"};
    static const char LETTERS[] = "00123456789..,,--+ \t;e#/:\xff";
    char text[16] = "";
    for (size_t i = draw(self, 10); i; i--)
        text[i - 1] = LETTERS[draw(self, sizeof LETTERS - 1)];
    for (const char *at = draw(self, 2) ? WORDS[draw(self, RONDO_COUNT(WORDS))] : text; *at; at++)
        if (!self->is_even || (*at != self->separator && !strchr("\"[{", *at)))
            fputc(*at, self->file);
}

static void put_line(sheet *self, size_t line) {
    const bool may_be_odd = line > CLEAN_LINES;
    const size_t width = may_be_odd && !self->is_even && draw(self, 4 * self->rarity) == 0
                             ? draw(self, self->width + 2)
                             : self->width;
    for (size_t j = 0; j < width; j++) {
        if (j)
            fputc(self->separator, self->file);
        if (line == 0)
            fprintf(self->file, "c%zu", j + 1);
        else if (may_be_odd && draw(self, self->rarity * width) == 0)
            put_odd_cell(self);
        else if (self->has_words && (j == 0 || j + 1 == self->width))
            fprintf(self->file, j ? "red" : "row-%0*zu", (int)(line % 40), line);
        else
            put_number(self, j);
    }
}

static void print_cells(FILE *out, rondo_cells column, size_t rows) {
    for (size_t row = 0, length = 0; column.ends && row < rows; row++) {
        const char *text = rondo_cell(&column, row, &length);
        fprintf(out, "%.*s\n", (int)length, length ? text : "");
    }
}

static void print_points(FILE *out, const rondo_points *points) {
    const rondo_matrix *matrix = rondo_points_matrix(points);
    const char *fault = rondo_points_first_fault(points);
    fputs(fault ? fault : "", out);
    for (size_t i = 0; rondo_points_note(points, i); i++)
        fputs(rondo_points_note(points, i), out);
    for (size_t row = 0; row < matrix->rows; row++) {
        char place[PLACE_SIZE];
        rondo_points_locate(points, row, place, sizeof place);
        fprintf(out, "%s is row %zu\n", place, rondo_points_input_row(points, row));
    }
    fwrite(matrix->data, sizeof(double) * matrix->dim, matrix->rows, out);
    print_cells(out, rondo_points_ids(points), rondo_points_input_rows(points));
    for (size_t i = 0; i < rondo_points_carried_count(points); i++)
        print_cells(out, rondo_points_carried(points, i), rondo_points_input_rows(points));
}

/* All that a reading tells, as bytes to free. */
static char *outcome(sheet table, const char *line_end, const rondo_read_options *options,
                     size_t *size) {
    table.file = fopen("t.csv", "w");
    for (size_t line = 0; line < table.lines; line++) {
        put_line(&table, line);
        fputs(line_end, table.file);
    }
    fclose(table.file);
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size);
    rondo_engine *engine = NULL;
    rondo_points *points = NULL;
    rondo_error err = {""};
    cr_assert_eq(rondo_engine_new(1, &engine, NULL), RONDO_OK);
    if (rondo_points_read(engine, (const char *[]){"t.csv"}, 1, options, &points, &err) == RONDO_OK)
        print_points(out, points);
    else
        fputs(err.message, out);
    rondo_points_free(points);
    rondo_engine_free(engine);
    fclose(out);
    return bytes;
}

Test(points_grid, gives_the_values_and_errors_of_the_cursor) {
    static const struct {
        const char *columns, *id, *carry;
    } CHOICES[] = {
        {0}, {.carry = "c1,c2"}, {.columns = "c3,c2"}, {.id = "c1"}, {.id = "c1", .carry = "c3"}};
    size_t tables_read = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        sheet table = {{(unsigned short)trial, 5, (unsigned short)(trial * 7919)}};
        table.separator = ",,;;\t| "[draw(&table, 7)];
        table.mark = table.separator == ';' ? ',' : '.';
        table.width = 3 + draw(&table, trial % 4 ? 7 : 60);
        table.lines = 300 + 1500 / table.width;
        table.rarity = (size_t)2 << draw(&table, 8);
        table.has_words = table.width > 3 && draw(&table, 2);
        table.is_even = draw(&table, 4);
        const size_t choice = draw(&table, RONDO_COUNT(CHOICES));
        rondo_read_options options = {.columns = CHOICES[choice].columns,
                                      .id = CHOICES[choice].id,
                                      .carry = CHOICES[choice].carry};
        options.skip_bad_rows = draw(&table, 4);
        size_t wanted_size = 0, size = 0;
        char *wanted = outcome(table, "\r", &options, &wanted_size);
        char *found = outcome(table, trial % 3 ? "\n" : "\r\n", &options, &size);
        cr_assert(size == wanted_size && !memcmp(found, wanted, size),
                  "trial %zu: %.200s\nbut the cursor gives %.200s", trial, found, wanted);
        tables_read += size > sizeof(rondo_error);
        free(wanted);
        free(found);
    }
    cr_expect(tables_read > TRIALS / 2 && tables_read < TRIALS, "%zu were read", tables_read);
}

/* A table meets few odd cells in a grid, as each puts the next grid off. */
Test(points_grid, takes_the_cells_that_are_numbers_with_a_decimal_comma) {
    static grid cells;
    sheet table = {{1, 2, 3}, ';', .is_even = true};
    for (size_t trial = 0; trial < 20000; trial++) {
        char text[400];
        table.file = fmemopen(text, sizeof text, "w");
        put_odd_cell(&table);
        const char *end = text + ftell(table.file), *begin = text;
        fprintf(table.file, ";1;2,5;-3\n%0300d", 0);
        fclose(table.file);
        cells.text = (cursor){text, text + 300, {';', ','}};
        if (grid_cut(&cells, 4) == 0)
            cr_skip_test("this CPU has no grids");
        begin += strspn(text, " ");
        double wanted = 0, found[4] = {0};
        const bool is_number = number_parse_finite(begin, end, ',', &wanted) == end;
        if (grid_parse(&cells, (grid_run){0, 1, 4, found, 1}) != (is_number ? 4 : 0) ||
            (is_number && (*found != wanted || signbit(*found) != signbit(wanted))))
            cr_assert_fail("'%.*s' gave %a", (int)(end - text), text, *found);
    }
}
