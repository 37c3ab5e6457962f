/* AVX-VNNI: vpdpbusd on 256 bits. */
#include "x86_256.h"

#define KERNEL kernel_avx_vnni
#define KERNEL_NAME "avx-vnni"
enum { TILE_ROWS = 6, CODE_LIMIT = 127, CODE_OFFSET = 128, SEGMENT_STEPS = 0 };

KERNEL_INLINE v_int v_dot(v_int sum, v_int row, v_int centers) {
    return (v_int)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)row, (__m256i)centers);
}

KERNEL_INLINE v_int v_widen(v_int sum) {
    return sum;
}

#include "../loops.inc"
