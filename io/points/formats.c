/* Tells a file's format. What has no reader is refused by name, so it is never taken for text. */
#include "reader.h"

#include <regex.h>
#include <string.h>

enum { HEAD_SIZE = 1 << 16 };

/** Any one of the three signs is enough. */
typedef struct format {
    const char *name;
    reader *read;
    const char *magic;       /**< The first bytes. */
    const char *text_starts; /**< A pattern for the start of the text. */
    const char *named;       /**< A pattern for the file's name. */
} format;

#define COMMENTS(mark) "^[[:space:]]*(" mark "[^\r\n]*[\r\n][[:space:]]*)*"
#define SPARSE_PAIR "[ \t]+(qid|[0-9]+):[-+.0-9e]+"

static const format formats[] = {
    {"NumPy", npy_read, .magic = "\x93NUMPY"},
    {"Parquet", .magic = "PAR1\x15"},
    {"HDF5", .magic = "\x89HDF"},
    {"Arrow", .magic = "ARROW1"},
    {"a zip archive, such as .npz or .xlsx", .magic = "PK\x03\x04"},
    {"an Excel workbook", .magic = "\xd0\xcf\x11\xe0"},
    {"a SequenceFile", .magic = "SEQ\x06"},
    {"compressed with zstd", .magic = "\x28\xb5\x2f\xfd"},
    {"compressed with xz", .magic = "\xfd\x37zXZ"},
    {"compressed with bzip2", .magic = "BZh9"},
    {"a binary vector file", .named = "\\.([fbi]vecs|(f|u8|i8)bin)(\\.gz)?$"},
    {"JSON", .text_starts = "^[[:space:]]*([{][[:space:]]*\"|[[][[:space:]]*[-0-9[{\"])"},
    {"XML or HTML", .text_starts = "^[[:space:]]*<([?]xml|!doctype|html)"},
    {"ARFF", .text_starts = COMMENTS("%") "@relation"},
    {"Matrix Market", .magic = "%%MatrixMarket"},
    {"TSPLIB", .text_starts = "^NAME *:.*[\r\n]NODE_COORD_SECTION"},
    {"svmlight",
     .text_starts = COMMENTS("#") "[-+.,0-9e]*" SPARSE_PAIR "(" SPARSE_PAIR "| *[#\r\n])"},
};

static bool matches(const char *pattern, const char *text) {
    regex_t compiled;
    if (!pattern || regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB))
        return false;
    const bool found = !regexec(&compiled, text, 0, NULL, 0);
    regfree(&compiled);
    return found;
}

static bool is_binary(const char *head, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)head[i] < '\a')
            return true;
    return false;
}

rondo_status formats_choose(const input *file, reader **read, rondo_error *err) {
    char head[HEAD_SIZE];
    const size_t size = size_min(file->size, sizeof head - 1);
    memcpy(head, file->data, size);
    head[size] = '\0';
    const char *text = strncmp(head, "\xef\xbb\xbf", 3) ? head : head + 3;
    const char *name = is_binary(head, size) ? "binary data" : NULL;
    *read = name ? NULL : text_read;
    for (size_t i = 0; i < RONDO_COUNT(formats); i++) {
        const format *kind = &formats[i];
        if ((kind->magic && !strncmp(head, kind->magic, strlen(kind->magic))) ||
            matches(kind->text_starts, text) || matches(kind->named, file->name)) {
            *read = kind->read;
            name = kind->name;
            break;
        }
    }
    if (!*read)
        return rondo_fail(err, RONDO_EDATA,
                          "%s is %s, which cannot be read; save the points as .npy or CSV",
                          file->name, name);
    return RONDO_OK;
}
