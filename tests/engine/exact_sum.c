/* Exact sums against MPFR, with enough bits to hold any sum of doubles. */
#include "exact_sum.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

enum { ALL_BITS = 2200 };

/* Few bits make ties, and a narrow range of exponents makes cancellation. */
static double draw(unsigned short state[3], int bits, int lowest, int range) {
    const double mantissa = floor(ldexp(erand48(state) + ldexp(erand48(state), -48), bits));
    const double value = ldexp(mantissa, lowest + (int)(nrand48(state) % range) - bits);
    return nrand48(state) % 2 ? value : -value;
}

static void draw_sum(unsigned short state[3], bool positive, exact_sum *sum, mpfr_t expected) {
    const int bits = nrand48(state) % 2 ? 53 : 1 + (int)(nrand48(state) % 53);
    const int range = nrand48(state) % 3 ? 1 + (int)(nrand48(state) % 60) : 1500;
    const int lowest = -1080 + (int)(nrand48(state) % (2090 - range));
    *sum = (exact_sum){0};
    mpfr_set_zero(expected, 1);
    for (long terms = 1 + nrand48(state) % 12; terms--;) {
        const double drawn = draw(state, bits, lowest, range),
                     term = positive ? fabs(drawn) : drawn;
        exact_sum_add(sum, term);
        mpfr_add_d(expected, expected, term, MPFR_RNDN);
    }
}

Test(exact_sum, values_and_ratios_are_rounded_once) {
    unsigned short state[3] = {1, 2, 3};
    mpfr_t top, bottom, quotient;
    mpfr_inits2(ALL_BITS, top, bottom, NULL);
    mpfr_init2(quotient, 3L * ALL_BITS);
    for (int trial = 0; trial < 20000; trial++) {
        exact_sum numerator, denominator;
        draw_sum(state, false, &numerator, top);
        draw_sum(state, true, &denominator, bottom);
        if (exact_sum_value(&numerator) != mpfr_get_d(top, MPFR_RNDN))
            cr_assert_fail("the sum of trial %d", trial);
        if (trial % 2 || mpfr_zero_p(bottom)) { /* a count, as most means have */
            denominator = (exact_sum){0};
            exact_sum_add(&denominator, 1 + trial % 8);
            mpfr_set_si(bottom, 1 + trial % 8, MPFR_RNDN);
        }
        mpfr_div(quotient, top, bottom, MPFR_RNDN);
        if (exact_sum_ratio(&numerator, &denominator) != mpfr_get_d(quotient, MPFR_RNDN))
            cr_assert_fail("the ratio of trial %d", trial);
    }
    mpfr_clears(top, bottom, quotient, NULL);
}

Test(exact_sum, the_largest_terms_cancel_and_leave_the_least) {
    exact_sum sum = {0}, other = {0};
    cr_expect_eq(exact_sum_value(&sum), 0);
    exact_sum_add(&sum, DBL_MAX);
    exact_sum_add(&sum, DBL_TRUE_MIN);
    exact_sum_add(&other, -DBL_MAX);
    cr_expect_eq(exact_sum_value(&sum), DBL_MAX);
    exact_sum_merge(&sum, &other);
    cr_expect_eq(exact_sum_value(&sum), DBL_TRUE_MIN);
}
