#include "number_text.h"

#include <charconv>
#include <cstring>
#include <dragonbox/dragonbox.h>

using pairs = uint16_t __attribute__((vector_size(16)));
using fours = uint32_t __attribute__((vector_size(16)));
using eights = uint64_t __attribute__((vector_size(16)));

constexpr uint64_t HUNDRED_MILLION = 100'000'000, ZEROS = 0x3030303030303030;

/* The digits of two numbers below 10^8, each with its first in the lowest byte. A step splits all
 * lanes at once. */
static eights digits_of(uint32_t first, uint32_t second) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the lowest byte is stored first");
    const auto halves = [](uint32_t value) {
        return value / 10000 | uint64_t{value % 10000} << 32;
    };
    const auto quads = pairs(eights{halves(first), halves(second)});
    const auto twos = pairs(fours(quads / 100) | fours(quads % 100) << 16);
    return eights(twos / 10 | (twos % 10) << 8);
}

static char *put_small(char *text, uint32_t value) {
    if (value < 10) {
        *text = static_cast<char>('0' + value);
        return text + 1;
    }
    const uint64_t digits = digits_of(value, 0)[0];
    const int zeros = __builtin_ctzll(digits) / 8;
    const uint64_t characters = (digits | ZEROS) >> 8 * zeros;
    std::memcpy(text, &characters, sizeof characters);
    return text + sizeof characters - zeros;
}

/* The usual fractions get what to_chars would give them, in less time. */
char *number_put_double(char *text, double value) {
    constexpr size_t places = 24;
    if (!(value >= 1e-3 && value < 1e7) || value == static_cast<int32_t>(value))
        return std::to_chars(text, text + NUMBER_TEXT_SIZE, value).ptr;
    const auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    const auto upper = static_cast<uint32_t>(decimal.significand / HUNDRED_MILLION);
    const eights last = digits_of(upper % HUNDRED_MILLION, decimal.significand % HUNDRED_MILLION);
    const uint64_t padded[2 * places / 8] = {(upper / HUNDRED_MILLION) << 56 | ZEROS,
                                             last[0] | ZEROS, last[1] | ZEROS};
    text = put_small(text, static_cast<uint32_t>(value));
    *text++ = '.';
    std::memcpy(text, reinterpret_cast<const char *>(padded) + places + decimal.exponent, places);
    return text - decimal.exponent;
}

char *number_put_integer(char *text, int64_t value) {
    if (value < 0 || value >= int64_t{HUNDRED_MILLION})
        return std::to_chars(text, text + NUMBER_TEXT_SIZE, value).ptr;
    return put_small(text, static_cast<uint32_t>(value));
}

bool number_is_unsigned(const char *text, size_t length) {
    const bool starts_well = length > 0 && (*text == '.' || (*text >= '0' && *text <= '9'));
    double value = 0;
    return starts_well && std::from_chars(text, text + length, value).ptr == text + length;
}
