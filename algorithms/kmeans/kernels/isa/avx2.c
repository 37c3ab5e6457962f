/* AVX2 has no 8-bit product that sums into 32 bits. Staying in 16 bits for a whole segment saves
 * one of two multiplies. vpmaddubsw saturates, but 2 * (90 + 90) * 90 is below 2^15. */
#include "x86_256.h"

#define KERNEL kernel_avx2
#define KERNEL_NAME "avx2"
enum { TILE_ROWS = 6, CODE_LIMIT = 90, CODE_OFFSET = 90, SEGMENT_STEPS = 16 };

KERNEL_INLINE v_int v_dot(v_int sum, v_int row, v_int centers) {
    sum =
        (v_int)_mm256_add_epi16((__m256i)sum, _mm256_maddubs_epi16((__m256i)row, (__m256i)centers));
    /* Keeps GCC from regrouping the sums, which spills them: all 16 registers are in use. */
    __asm__("" : "+x"(sum));
    return sum;
}

KERNEL_INLINE v_int v_widen(v_int sum) {
    return (v_int)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1));
}

#include "../loops.inc"
