#include "row_order.h"

#include <string.h>

enum { KEYS = 4096 };

size_t row_order_scratch(size_t section_rows) {
    return KEYS * sizeof(uint32_t) + 2 * section_rows * sizeof(uint16_t);
}

/* A stable counting sort of the rows in `from`, or of all in their own order if that is NULL. */
static void sort_by(const uint16_t *keys, const uint16_t *from, size_t count, uint32_t *starts,
                    uint16_t *to) {
    memset(starts, 0, KEYS * sizeof *starts);
    for (size_t row = 0; row < count; row++)
        starts[keys[row]]++;
    uint32_t total = 0;
    for (size_t key = 0; key < KEYS; key++) {
        total += starts[key];
        starts[key] = total - starts[key];
    }
    for (size_t i = 0; i < count; i++) {
        const uint16_t row = from ? from[i] : (uint16_t)i;
        to[starts[keys[row]]++] = row;
    }
}

void row_order_sort(const center_set *centers, const int32_t *labels, const float *reach,
                    size_t count, uint16_t *places, void *scratch) {
    uint32_t *starts = scratch;
    uint16_t *keys = (uint16_t *)(starts + KEYS), *by_reach = keys + count;
    for (size_t row = 0; row < count; row++) {
        uint32_t bits;
        memcpy(&bits, &reach[row], sizeof bits);
        /* Six bits each of exponent and mantissa, with a reach of 1 in the middle. */
        keys[row] = (uint16_t)((bits + (32u << 23)) >> 17 & (KEYS - 1));
    }
    sort_by(keys, NULL, count, starts, by_reach);
    unsigned shift = 0;
    while ((centers->k - 1) >> shift >= KEYS)
        shift++;
    for (size_t row = 0; row < count; row++)
        keys[row] = (uint16_t)(centers->slot_of[labels[row]] >> shift);
    sort_by(keys, by_reach, count, starts, places);
}
