#include "number.h"

#include "number_avx2.h"

#include <cmath>
#include <fast_float/fast_float.h>

__attribute__((flatten, noinline)) const char *number_parse(const char *begin, const char *end,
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

const char *number_parse_finite(const char *begin, const char *end, char decimal_mark,
                                double *value) {
    const char *stop = number_parse(begin, end, decimal_mark, value);
    return stop && std::isfinite(*value) && stop[-1] != ',' ? stop : nullptr;
}

/* The quick parser may decline a number, by returning NULL. */
template <typename quick_parser>
__attribute__((always_inline)) static inline size_t parse_run(const char **at, const char *end,
                                                              char separator, char decimal_mark,
                                                              double *values, size_t count) {
    const char *next = *at, *last = *at;
    quick_parser quick{end, separator, decimal_mark};
    size_t taken = 0;
    while (taken < count) {
        while (next < end && *next == ' ')
            next++;
        const char *stop = quick.parse(next, &values[taken]);
        if (!stop && !(stop = number_parse_finite(next, end, decimal_mark, &values[taken])))
            break;
        const bool goes_on = stop < end && *stop == separator;
        if (!goes_on && stop < end && *stop != '\n' && *stop != '\r')
            break;
        last = stop;
        taken++;
        if (!goes_on)
            break;
        next = stop + 1;
    }
    quick.finish();
    *at = last;
    return taken;
}

#ifdef __x86_64__
NUMBER_AVX2 __attribute__((flatten)) static size_t parse_run_avx2(const char **at, const char *end,
                                                                  char separator, char decimal_mark,
                                                                  double *values, size_t count) {
    return parse_run<avx2_parser>(at, end, separator, decimal_mark, values, count);
}
#endif

struct no_parser {
    no_parser(const char *, char, char) {}
    static const char *parse(const char *, double *) {
        return nullptr;
    }
    static void finish() {}
};

size_t number_parse_run(const char **at, const char *end, char separator, char decimal_mark,
                        double *values, size_t count) {
#ifdef __x86_64__
    if (number_has_avx2())
        return parse_run_avx2(at, end, separator, decimal_mark, values, count);
#endif
    return parse_run<no_parser>(at, end, separator, decimal_mark, values, count);
}
