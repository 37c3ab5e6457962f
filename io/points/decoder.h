/* Reads a descriptor piece by piece, undoing gzip and UTF-16. */
#ifndef RONDO_POINTS_DECODER_H
#define RONDO_POINTS_DECODER_H

#include "buffer.h"

#include <stdbool.h>

typedef struct decoder decoder;

/** Whether a file that starts with these bytes is in gzip or UTF-16. */
bool decoder_is_needed(const char *bytes, size_t size);

/** Take over the descriptor, and put the first bytes in the empty `out`.
 * Call decoder_close even after a failure. @param name For messages; borrowed. */
RONDO_NODISCARD rondo_status decoder_open(int descriptor, const char *name, decoder **opened,
                                          buffer *out, rondo_error *err);
void decoder_close(decoder *self);

/** Append what one read yields: a few MB at most, and perhaps nothing. */
RONDO_NODISCARD rondo_status decoder_read(decoder *self, buffer *out, rondo_error *err);

bool decoder_has_ended(const decoder *self);

/** Wait at most this long; true if a read would then not block. */
bool decoder_wait(const decoder *self, double seconds);

#endif
