/* AVX-512 with VNNI: a panel is one register. */
#define VECTOR_BYTES 64
#include "x86.h"

#define KERNEL kernel_avx512_vnni
#define KERNEL_NAME "avx512-vnni"
enum { TILE_ROWS = 10, CODE_LIMIT = 127, CODE_OFFSET = 128, SEGMENT_STEPS = 0 };

KERNEL_INLINE __m256 lower_half(v_float value) {
    return _mm512_castps512_ps256(value);
}

KERNEL_INLINE __m256 upper_half(v_float value) {
    return (__m256)_mm512_extracti64x4_epi64((__m512i)value, 1);
}

KERNEL_INLINE v_float v_min(v_float a, v_float b) {
    return _mm512_min_ps(a, b);
}

KERNEL_INLINE v_float v_max(v_float a, v_float b) {
    return _mm512_max_ps(a, b);
}

KERNEL_INLINE v_float v_fma(v_float a, v_float b, v_float c) {
    return _mm512_fmadd_ps(a, b, c);
}

KERNEL_INLINE float v_least(v_float value) {
    return least_of_8(_mm256_min_ps(lower_half(value), upper_half(value)));
}

KERNEL_INLINE v_float v_least_of_each(const v_float *in) {
    __m256 halves[LANES];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        halves[i] = _mm256_min_ps(lower_half(in[i]), upper_half(in[i]));
    }
    const __m512i low = _mm512_castsi256_si512((__m256i)least_of_each_of_8(halves));
    return (v_float)_mm512_inserti64x4(low, (__m256i)least_of_each_of_8(halves + 8), 1);
}

KERNEL_INLINE float v_total(v_float value) {
    return total_of_8(_mm256_add_ps(lower_half(value), upper_half(value)));
}

KERNEL_INLINE uint32_t v_mask(v_int where) {
    return _mm512_movepi32_mask((__m512i)where);
}

KERNEL_INLINE v_int v_dot(v_int sum, v_int row, v_int centers) {
    return (v_int)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)row, (__m512i)centers);
}

KERNEL_INLINE v_int v_widen(v_int sum) {
    return sum;
}

KERNEL_INLINE void v_store_bytes(uint8_t *to, v_int value) {
    typedef uint8_t bytes __attribute__((vector_size(LANES)));
    const bytes narrowed = __builtin_convertvector(value, bytes);
    memcpy(to, &narrowed, sizeof narrowed);
}

#include "../loops.inc"
