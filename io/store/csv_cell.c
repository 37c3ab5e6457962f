#include "csv_cell.h"

#include "number_text.h"

bool csv_cell_is_formula(const char *text, size_t length) {
    if (length == 0)
        return false;
    if (*text == '+' || *text == '-')
        return !number_is_unsigned(text + 1, length - 1);
    return *text == '=' || *text == '@' || *text == '\t' || *text == '\r';
}

static bool needs_quotes(const char *text, size_t length) {
    bool found = false;
    for (size_t i = 0; i < length; i++)
        found |= text[i] == ',' || text[i] == '"' || text[i] == '\n' || text[i] == '\r';
    return found;
}

char *csv_cell_put(char *cell, const char *text, size_t length) {
    const bool quoted = needs_quotes(text, length);
    if (quoted)
        *cell++ = '"';
    if (csv_cell_is_formula(text, length))
        *cell++ = '\'';
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *cell++ = '"';
        *cell++ = text[i];
    }
    if (quoted)
        *cell++ = '"';
    return cell;
}
