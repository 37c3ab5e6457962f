/* The rows of a text file, read by two jobs: one counts them, one parses them into their places. */
#ifndef RONDO_POINTS_BODY_H
#define RONDO_POINTS_BODY_H

#include "table.h"

/** Add the rows from `start` on to the points, as `run->table` says. The text is used up.
 * @param next_line Receives the number of the line after it. */
RONDO_NODISCARD rondo_status body_read(reading *run, const input *file, cursor start,
                                       size_t *next_line, rondo_error *err);

#endif
