#include "points/text/grid.h"
#include "points/text/number.h"
#include "store/number_text.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A grid takes four cells at once, if they are short. */
static void expect_in_grid(const char *number, bool is_number, double wanted) {
    static grid cells;
    char text[400];
    const int size = snprintf(text, sizeof text, "1,2.5,%s,-3\n%0200d", number, 0);
    cells.text = (cursor){text, text + size, {',', '.'}};
    double found[4];
    if (grid_cut(&cells, 4) == 0) /* this CPU has no short cut */
        return;
    if (grid_parse(&cells, (grid_run){0, 1, 4, found, 1}) != (is_number ? 4 : 2) ||
        (is_number && (found[2] != wanted || signbit(found[2]) != signbit(wanted))))
        cr_assert_fail("'%s' gave %a for %a in a grid", number, found[2], wanted);
}

/* The quick way needs text after the number. */
static void expect_as_strtod(const char *number) {
    char text[160];
    const int size = snprintf(text, sizeof text, "%s,%080d", number, 0);
    char *end = NULL;
    const double wanted = strtod(number, &end);
    const bool is_number = end > number && !*end && isfinite(wanted);
    expect_in_grid(number, is_number, wanted);
    const char *at = text;
    double found = 0;
    const size_t count = number_parse_run(&at, text + size, ',', '.', &found, 1);
    if (count != is_number || (count && (found != wanted || signbit(found) != signbit(wanted) ||
                                         at != text + strlen(number))))
        cr_assert_fail("'%s' gave %zu numbers, and %a for %a", number, count, found, wanted);
}

Test(points_numbers, any_spelling_is_read_as_strtod_reads_it) {
    static const char letters[] = "00000011223456789999..--+eE/:";
    unsigned short state[3] = {1, 2, 3};
    for (size_t i = 0; i < 200000; i++) {
        char number[40] = "";
        const size_t length = (size_t)nrand48(state) % (i % 4 ? 8 : 36);
        for (size_t j = 0; j < length; j++)
            number[j] = letters[(size_t)nrand48(state) % (j > 3 && i % 8 == 0 ? 20 : 29)];
        expect_as_strtod(number);
    }
}

Test(points_numbers, printed_doubles_round_correctly) {
    unsigned short state[3] = {4, 5, 6};
    for (int i = 0; i < 200000; i++) {
        char number[64];
        const double value = (erand48(state) - 0.5) * pow(10, (double)(nrand48(state) % 50 - 25));
        snprintf(number, sizeof number, i % 2 ? "%.*g" : "%.*f", i / 2 % 22, value);
        expect_as_strtod(number);
        /* Odd integers just above 2^53 lie halfway between two doubles. */
        snprintf(number, sizeof number, "%lld", (1LL << 53) + nrand48(state));
        expect_as_strtod(number);
    }
}

Test(points_numbers, doubles_are_written_with_the_fewest_digits) {
    unsigned short state[3] = {7, 8, 9};
    for (int i = 0; i < 20000; i++) {
        char wanted[64], found[NUMBER_TEXT_SIZE] = "";
        const double drawn = (1 + 9 * erand48(state)) * pow(10, (double)(i % 11 - 3));
        snprintf(wanted, sizeof wanted, "%.*g", 9 + i % 7, drawn);
        *number_put_double(found, strtod(wanted, NULL)) = '\0';
        cr_assert(!strcmp(found, wanted) || !strchr(wanted, '.'), "%s for %s", found, wanted);
        *number_put_double(found, drawn) = '\0';
        cr_assert(strtod(found, NULL) == drawn, "%s for %a", found, drawn);
    }
}
