/* Decimal text to the nearest float64, in any locale. */
#ifndef RONDO_POINTS_NUMBER_H
#define RONDO_POINTS_NUMBER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Returns the end of the number that starts at `begin`, or NULL. It may be NaN or infinite. */
const char *number_parse(const char *begin, const char *end, char decimal_mark, double *value);

/** The same, but NULL for those, and for "1,". */
const char *number_parse_finite(const char *begin, const char *end, char decimal_mark,
                                double *value);

/** Parse up to `count` bare finite numbers, each after any spaces and before a separator, a line
 * end or `end`. A line end is the last.
 * @param at Moves to the end of the last number that was taken. @return How many were. */
size_t number_parse_run(const char **at, const char *end, char separator, char decimal_mark,
                        double *values, size_t count);

#ifdef __cplusplus
}
#endif

#endif
