/* IEEE half precision, which C17 lacks. */
#ifndef RONDO_FLOAT16_H
#define RONDO_FLOAT16_H

#include <stdint.h>
#include <string.h>

/** Exact. It has no branches, so loops over it vectorize. */
static inline float float16_widen(uint16_t half) {
    const int32_t magnitude = half & 0x7fff;
    const int32_t special = -(magnitude >= 0x7c00), subnormal = -(magnitude < 0x400);
    const float small = (float)magnitude * 0x1p-24f;
    int32_t small_bits;
    memcpy(&small_bits, &small, sizeof small);
    const int32_t normal_bits = ((magnitude << 13) + (112 << 23)) | (special & 0x7f800000);
    const uint32_t bits = (uint32_t)((small_bits & subnormal) | (normal_bits & ~subnormal)) |
                          (uint32_t)(half & 0x8000) << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
