#include "npy_header.h"

#include <rondo/matrix.h>

#include "arena.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The header of a plain array takes about 120 bytes; the rest is padding. */
enum { VERSION_AT = 6, LENGTH_AT = 8, DICTIONARY_SIZE = 4096 };

/* The text after "'key':", or "". */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    if (!found)
        return "";
    found += strlen(key);
    found += strspn(found, "'\"");
    return found + strspn(found, ": ");
}

static rondo_status damaged(const input *file, const char *key, rondo_error *err) {
    return rondo_fail(err, RONDO_EDATA, "%s is damaged: its .npy header has no valid '%s'",
                      file->name, key);
}

static const char *unusable_kind(char kind) {
    switch (kind) {
    case 'c':
        return "complex numbers";
    case 'O':
        return "pickled Python objects";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or times";
    default:
        return "values of an unsupported type";
    }
}

static rondo_status parse_type(const input *file, const char *text, npy_array *array,
                               rondo_error *err) {
    if (*text == '[')
        return rondo_fail(err, RONDO_EDATA, "%s holds a structured array; save a plain 2-D array",
                          file->name);
    if (*text != '\'' && *text != '"')
        return damaged(file, "descr", err);
    text++;
    array->swapped = *text == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    text += strspn(text, "<>|=");
    if (!isalpha((unsigned char)*text))
        return damaged(file, "descr", err);
    const char kind = array->kind = *text;
    const size_t size = array->item_size = strtoul(text + 1, NULL, 10);
    const bool is_word = size == 2 || size == 4 || size == 8, is_integer = strchr("iu", kind);
    if (!(is_word && (is_integer || kind == 'f')) && !(size == 1 && (is_integer || kind == 'b')))
        return rondo_fail(err, RONDO_EDATA, "%s holds %s (%c%.0zu); save it as float32 or float64",
                          file->name, unusable_kind(kind), kind, size);
    return RONDO_OK;
}

static rondo_status parse_shape(const input *file, const char *text, npy_array *array,
                                rondo_error *err) {
    size_t sizes[2] = {0, 1}, axes = 0;
    if (*text++ != '(')
        return damaged(file, "shape", err);
    for (text += strspn(text, " "); isdigit((unsigned char)*text); axes++) {
        char *after = NULL;
        sizes[size_min(axes, 1)] = strtoull(text, &after, 10);
        text = after + strspn(after, "L, "); /* Python 2 wrote 3L */
    }
    if (*text != ')')
        return damaged(file, "shape", err);
    if (axes == 0 || axes > 2)
        return rondo_fail(err, RONDO_EDATA,
                          "%s has %zu dimensions; reshape it to two, with one point in each row",
                          file->name, axes);
    array->rows = sizes[0];
    array->dim = sizes[1];
    if (array->dim == 0 || array->dim > RONDO_MAX_COLUMNS)
        return rondo_fail(err, RONDO_EDATA, "%s has %zu columns; it must have from 1 to %zu",
                          file->name, array->dim, RONDO_MAX_COLUMNS);
    return RONDO_OK;
}

rondo_status npy_check_size(const input *file, const npy_array *array, size_t rows_dropped,
                            rondo_error *err) {
    if (file->rest)
        return RONDO_OK;
    const size_t row_size = array->dim * array->item_size;
    const size_t held = rows_dropped * row_size + file->size;
    if (array->rows > held / row_size)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is truncated: its header promises %zu rows, but it holds %zu",
                          file->name, array->rows, held / row_size);
    if (held > array->rows * row_size)
        return rondo_fail(err, RONDO_EDATA,
                          "%s has %zu bytes after its array; save one array to a file", file->name,
                          held - array->rows * row_size);
    return RONDO_OK;
}

rondo_status npy_header_read(input *file, npy_array *array, rondo_error *err) {
    const unsigned char *bytes = (const unsigned char *)file->data;
    const unsigned version = file->size > VERSION_AT ? bytes[VERSION_AT] : 1;
    if (version < 1 || version > 3)
        return rondo_fail(err, RONDO_EDATA, "%s has .npy version %u; versions 1 to 3 are read",
                          file->name, version);
    const size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = start; file->size >= start && i > LENGTH_AT; i--)
        length = length << 8 | bytes[i - 1];
    RONDO_TRY(input_require(file, start + length, err));
    if (file->size < start + length)
        return rondo_fail(err, RONDO_EDATA, "%s is truncated: its header ends early", file->name);

    char dictionary[DICTIONARY_SIZE] = "";
    memcpy(dictionary, file->data + start, size_min(length, sizeof dictionary - 1));
    *array = (npy_array){0};
    RONDO_TRY(parse_type(file, value_of(dictionary, "descr"), array, err));
    RONDO_TRY(parse_shape(file, value_of(dictionary, "shape"), array, err));
    const char *order = value_of(dictionary, "fortran_order");
    if (*order != 'T' && *order != 'F')
        return damaged(file, "fortran_order", err);
    array->by_column = *order == 'T' && array->dim > 1;
    input_drop(file, start + length);
    return npy_check_size(file, array, 0, err);
}
