#include "number.h"

#include <fast_float/fast_float.h>

__attribute__((flatten)) const char *number_parse(const char *begin, const char *end,
                                                  char decimal_mark, double *value) {
    if (begin == end)
        return nullptr;
    // from_chars takes no plus sign, and branches on a minus, which real data makes a coin toss.
    static const double signs[] = {1, -1};
    const bool negative = *begin == '-';
    begin += static_cast<int>(negative) | static_cast<int>(*begin == '+');
    if (begin == end || *begin == '-')
        return nullptr;
    const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    const auto result = fast_float::from_chars_advanced(begin, end, *value, options);
    if (result.ec == std::errc::invalid_argument)
        return nullptr;
    *value *= signs[negative];
    return result.ptr;
}
