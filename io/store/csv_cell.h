/* Text as a cell of a CSV file (RFC 4180) that is safe to open in a spreadsheet. */
#ifndef RONDO_CSV_CELL_H
#define RONDO_CSV_CELL_H

#include <stdbool.h>
#include <stddef.h>

/** The most bytes that csv_cell_put writes for `length` bytes of text. */
static inline size_t csv_cell_room(size_t length) {
    return 2 * length + 3;
}

/** Whether a spreadsheet would run the text. A signed number is no formula. */
bool csv_cell_is_formula(const char *text, size_t length);

/** Write the text, quoted if it must be, and after an apostrophe if it is a formula.
 * Returns the end of the cell. */
char *csv_cell_put(char *cell, const char *text, size_t length);

#endif
