/* The bytes of one file or of standard input, with gzip and UTF-16 undone. */
#ifndef RONDO_POINTS_INPUT_H
#define RONDO_POINTS_INPUT_H

#include "buffer.h"

#include <stdbool.h>

typedef struct input {
    const char *name; /**< For messages; borrowed. */
    const char *data; /**< Aligned for any type. Not terminated. */
    size_t size;
    bool mapped;
    buffer held; /**< The data, unless it is mapped. */
} input;

/** Call input_close even after a failure. @param path "-" is standard input. */
RONDO_NODISCARD rondo_status input_open(const char *path, input *file, rondo_error *err);
void input_close(input *file);

/** The bytes will be read again and again: fault them in at once. */
void input_populate(const input *file);
/** These bytes are not needed for now. */
void input_set_aside(const input *file, const char *begin, const char *end);
/** These bytes will never be read again. */
void input_discard(const char *begin, const char *end);

#endif
