/* Decimal text to the nearest float64, in any locale. */
#ifndef RONDO_POINTS_NUMBER_H
#define RONDO_POINTS_NUMBER_H

#ifdef __cplusplus
extern "C" {
#endif

/** Returns the end of the number that starts at `begin`, or NULL. It may be NaN or infinite. */
const char *number_parse(const char *begin, const char *end, char decimal_mark, double *value);

#ifdef __cplusplus
}
#endif

#endif
