/* Primitives on 256 bits, for AVX2 with or without VNNI. */
#ifndef RONDO_X86_256_H
#define RONDO_X86_256_H

#define VECTOR_BYTES 32
#include "x86.h"

KERNEL_INLINE v_float v_min(v_float a, v_float b) {
    return _mm256_min_ps(a, b);
}

KERNEL_INLINE v_float v_max(v_float a, v_float b) {
    return _mm256_max_ps(a, b);
}

KERNEL_INLINE v_float v_fma(v_float a, v_float b, v_float c) {
    return _mm256_fmadd_ps(a, b, c);
}

KERNEL_INLINE float v_least(v_float value) {
    return least_of_8(value);
}

KERNEL_INLINE v_float v_least_of_each(const v_float *in) {
    return least_of_each_of_8((const __m256 *)in);
}

KERNEL_INLINE float v_total(v_float value) {
    return total_of_8(value);
}

KERNEL_INLINE uint32_t v_mask(v_int where) {
    return (uint32_t)_mm256_movemask_ps((__m256)where);
}

KERNEL_INLINE void v_store_bytes(uint8_t *to, v_int value) {
    store_8_bytes(to, (__m256i)value);
}

#endif
