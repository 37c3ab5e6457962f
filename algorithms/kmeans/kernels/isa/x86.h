/* Primitives that all x86 kernels share. */
#ifndef RONDO_X86_H
#define RONDO_X86_H

#include "vectors.h"

#include <immintrin.h>

KERNEL_INLINE float least_of_8(__m256 value) {
    __m128 half = _mm_min_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
    half = _mm_min_ps(half, _mm_shuffle_ps(half, half, 0x4e));
    return _mm_cvtss_f32(_mm_min_ps(half, _mm_shuffle_ps(half, half, 0xb1)));
}

KERNEL_INLINE __m256 least_of_each_of_8(const __m256 *in) {
    __m256 pairs[4], fours[2];
    UNROLLED for (size_t i = 0; i < 4; i++) {
        pairs[i] = _mm256_min_ps(_mm256_blend_ps(in[2 * i], in[2 * i + 1], 0xcc),
                                 _mm256_shuffle_ps(in[2 * i], in[2 * i + 1], 0x4e));
    }
    UNROLLED for (size_t i = 0; i < 2; i++) {
        fours[i] = _mm256_min_ps(_mm256_shuffle_ps(pairs[2 * i], pairs[2 * i + 1], 0x88),
                                 _mm256_shuffle_ps(pairs[2 * i], pairs[2 * i + 1], 0xdd));
    }
    return _mm256_min_ps(_mm256_blend_ps(fours[0], fours[1], 0xf0),
                         _mm256_permute2f128_ps(fours[0], fours[1], 0x21));
}

KERNEL_INLINE float total_of_8(__m256 value) {
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
    half = _mm_add_ps(half, _mm_shuffle_ps(half, half, 0x4e));
    return _mm_cvtss_f32(_mm_add_ps(half, _mm_shuffle_ps(half, half, 0xb1)));
}

KERNEL_INLINE void store_8_bytes(uint8_t *to, __m256i value) {
    const __m256i low_bytes = _mm256_shuffle_epi8(value, _mm256_set1_epi32(0x0c080400));
    const __m128i packed = _mm_unpacklo_epi32(_mm256_castsi256_si128(low_bytes),
                                              _mm256_extracti128_si256(low_bytes, 1));
    memcpy(to, &packed, 8);
}

KERNEL_INLINE quad quad_from_floats(const float *values) {
    return (quad)_mm256_cvtps_pd(_mm_loadu_ps(values));
}

KERNEL_INLINE __m256i not_below_16(const uint16_t *values, const uint16_t *limits) {
    const __m256i value = _mm256_loadu_si256((const __m256i *)values);
    const __m256i limit = _mm256_loadu_si256((const __m256i *)limits);
    return _mm256_cmpeq_epi16(_mm256_max_epu16(value, limit), value);
}

KERNEL_INLINE uint32_t below_mask(const uint16_t *values, const uint16_t *limits) {
    const __m256i bytes =
        _mm256_packs_epi16(not_below_16(values, limits), not_below_16(values + 16, limits + 16));
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8));
}

#endif
