/* A sum of doubles without rounding, so that it does not depend on their order. */
#ifndef RONDO_EXACT_SUM_H
#define RONDO_EXACT_SUM_H

#include <stdint.h>
#include <string.h>

/* Digits of 28 bits in 64 leave room for 2^35 terms before any carry is due. */
enum { EXACT_DIGIT_BITS = 28, EXACT_DIGITS = 79, EXACT_LOWEST_EXPONENT = -1074 };

/** Zero bytes are the sum 0, and adding digit to digit merges two sums. */
typedef struct exact_sum {
    int64_t digits[EXACT_DIGITS];
} exact_sum;

/** Add a finite value. */
static inline void exact_sum_add(exact_sum *sum, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const unsigned biased = (bits >> 52) & 0x7ff, normal = biased != 0;
    const uint64_t mantissa = (bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)normal << 52;
    const unsigned position = biased - normal, shift = position % EXACT_DIGIT_BITS;
    const uint64_t mask = (UINT64_C(1) << EXACT_DIGIT_BITS) - 1;
    const uint64_t upper = mantissa >> (EXACT_DIGIT_BITS - shift);
    const int64_t sign = bits >> 63 ? -1 : 1;
    int64_t *digit = sum->digits + position / EXACT_DIGIT_BITS;
    digit[0] += sign * (int64_t)((mantissa << shift) & mask);
    digit[1] += sign * (int64_t)(upper & mask);
    digit[2] += sign * (int64_t)(upper >> EXACT_DIGIT_BITS);
}

void exact_sum_merge(exact_sum *into, const exact_sum *from);

/** The sum, rounded once to the nearest double (ties to even). */
double exact_sum_value(const exact_sum *sum);

/** The exact quotient, rounded once. The denominator must be above zero. */
double exact_sum_ratio(const exact_sum *numerator, const exact_sum *denominator);

#endif
