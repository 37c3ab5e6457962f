/* AVX2 has no 8-bit product that sums into 32 bits. Staying in 16 bits for a whole segment saves
 * one of two multiplies. vpmaddubsw saturates, but 2 * (90 + 90) * 90 is below 2^15. */
#include "x86_256.h"

#define KERNEL kernel_avx2
#define KERNEL_NAME "avx2"
enum { TILE_ROWS = 6, CODE_LIMIT = 90, CODE_OFFSET = 90, SEGMENT_STEPS = 16 };

/* With intrinsics GCC adds a register move to each sum, and all 16 registers are in use. */
KERNEL_INLINE v_int v_dot(v_int sum, v_int row, v_int centers) {
    v_int products;
    __asm__("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
            : "+x"(sum), "=&x"(products)
            : "x"(row), "x"(centers));
    return sum;
}

KERNEL_INLINE v_int v_widen(v_int sum) {
    return (v_int)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1));
}

#include "../loops.inc"
