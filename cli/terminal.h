/* Text for people. Names come from files, so control characters never reach the terminal. */
#ifndef RONDO_CLI_TERMINAL_H
#define RONDO_CLI_TERMINAL_H

#include <rondo/error.h>

#include <stddef.h>
#include <stdio.h>

/** Replace each control character with '?'. */
void terminal_neutralize(char *text);

/** Print one line to stderr, after the program's name. */
void terminal_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** A sink for data, which goes to stdout as it is. */
rondo_status terminal_print_bytes(void *context, const void *bytes, size_t size, rondo_error *err);

/** Drop all that the program prints from now on, but for reports of a crash. */
void terminal_silence(void);

/** Characters to a line; a default if the stream is no terminal. */
size_t terminal_width(FILE *stream);

/** The ending of a noun that is counted. */
static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
