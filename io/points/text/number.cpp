#include "number.h"

#include <fast_float/fast_float.h>

__attribute__((flatten)) const char *number_parse(const char *begin, const char *end,
                                                  char decimal_mark, double *value) {
    if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') // from_chars takes no plus sign
        begin++;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    const auto result = fast_float::from_chars_advanced(begin, end, *value, options);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}
