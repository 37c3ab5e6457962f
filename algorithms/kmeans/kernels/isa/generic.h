/* Primitives in plain C, for 128-bit kernels to which they matter little. */
#ifndef RONDO_GENERIC_H
#define RONDO_GENERIC_H

#define VECTOR_BYTES 16
#include "vectors.h"

KERNEL_INLINE float v_total(v_float value) {
    return (value[0] + value[2]) + (value[1] + value[3]);
}

KERNEL_INLINE void v_store_bytes(uint8_t *to, v_int value) {
    for (size_t i = 0; i < LANES; i++)
        to[i] = (uint8_t)value[i];
}

KERNEL_INLINE quad quad_from_floats(const float *values) {
    return __builtin_convertvector(v_load(values), quad);
}

KERNEL_INLINE uint32_t below_mask(const uint16_t *values, const uint16_t *limits) {
    static const uint16_t bits[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                      256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint16_t low = 0, high = 0;
    for (size_t i = 0; i < 16; i++) {
        low |= bits[i] & -(values[i] < limits[i]);
        high |= bits[i] & -(values[i + 16] < limits[i + 16]);
    }
    return low | (uint32_t)high << 16;
}

#endif
