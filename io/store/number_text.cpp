#include "number_text.h"

#include <charconv>
#include <cstring>
#include <dragonbox/dragonbox.h>

/* The eight digits of a number below 10^8, the first in the lowest byte. Each step splits all the
 * lanes of the word at once, dividing by a multiplication and a shift. */
static uint64_t eight_digits(uint64_t value) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the lowest byte is stored first");
    const uint64_t fours = value / 10000 | (value % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_small(char *text, uint64_t value) {
    const uint64_t digits = eight_digits(value);
    const int zeros = __builtin_ctzll(digits | 1ULL << 56) / 8;
    const uint64_t characters = (digits | 0x3030303030303030) >> 8 * zeros;
    std::memcpy(text, &characters, sizeof characters);
    return text + sizeof characters - zeros;
}

static char *put_eight(char *text, uint64_t value) {
    const uint64_t characters = eight_digits(value) | 0x3030303030303030;
    return static_cast<char *>(mempcpy(text, &characters, sizeof characters));
}

/* The usual fractions get what to_chars would give them, in a third of its time. */
char *number_put_double(char *text, double value) {
    constexpr size_t digits = 24;
    constexpr uint64_t eight = 100'000'000;
    if (!(value >= 1e-3 && value < 1e7) || value == static_cast<int32_t>(value))
        return std::to_chars(text, text + NUMBER_TEXT_SIZE, value).ptr;
    const auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    char padded[2 * digits] = {};
    char *end = put_eight(padded, decimal.significand / eight / eight);
    end =
        put_eight(put_eight(end, decimal.significand / eight % eight), decimal.significand % eight);
    text = put_small(text, static_cast<uint64_t>(value));
    *text++ = '.';
    std::memcpy(text, end + decimal.exponent, digits);
    return text - decimal.exponent;
}

char *number_put_integer(char *text, int64_t value) {
    if (value < 0 || value >= 100'000'000)
        return std::to_chars(text, text + NUMBER_TEXT_SIZE, value).ptr;
    return put_small(text, static_cast<uint64_t>(value));
}

bool number_is_unsigned(const char *text, size_t length) {
    const bool starts_well = length > 0 && (*text == '.' || (*text >= '0' && *text <= '9'));
    double value = 0;
    return starts_well && std::from_chars(text, text + length, value).ptr == text + length;
}
