#include "number_text.h"

#include <charconv>

char *number_put_double(char *text, double value) {
    return std::to_chars(text, text + NUMBER_TEXT_SIZE, value).ptr;
}

char *number_put_integer(char *text, int64_t value) {
    return std::to_chars(text, text + NUMBER_TEXT_SIZE, value).ptr;
}

bool number_is_unsigned(const char *text, size_t length) {
    const bool starts_well = length > 0 && (*text == '.' || (*text >= '0' && *text <= '9'));
    double value = 0;
    return starts_well && std::from_chars(text, text + length, value).ptr == text + length;
}
