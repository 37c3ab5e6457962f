/* The vector types of one instruction set. Its file defines VECTOR_BYTES, includes this, defines
 * the constants and primitives below, and includes loops.inc.
 *
 *   KERNEL, KERNEL_NAME  the table's symbol and name
 *   TILE_ROWS            rows whose accumulators for one panel fit in registers
 *   CODE_LIMIT           the largest magnitude of an 8-bit code
 *   CODE_OFFSET          added to rows' codes, where the product wants one side unsigned
 *   SEGMENT_STEPS        steps after which 16-bit accumulators are widened; 0 if they have 32 bits
 *
 *   v_min, v_max, v_fma  lane by lane; v_fma may round once or twice
 *   v_least, v_total     across the lanes
 *   v_least_of_each      v_least of LANES vectors, one to a lane
 *   v_mask               a bit for each lane of a comparison
 *   v_dot                add the products of a row's and the centers' codes, four to a lane
 *   v_widen              turn what v_dot accumulated into one int32 per lane
 *   v_store_bytes        store the low byte of each lane
 *   quad_from_floats     widen four floats
 *   below_mask           a bit for each of 32 uint16_t that is below its limit */
#ifndef RONDO_VECTORS_H
#define RONDO_VECTORS_H

#include "../kernel.h"

#include <string.h>

#define KERNEL_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

enum { LANES = VECTOR_BYTES / sizeof(float), PANEL_VECTORS = PANEL / LANES };

typedef float v_float __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t v_int __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t v_uint __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t v_halves __attribute__((vector_size(VECTOR_BYTES)));
typedef double quad __attribute__((vector_size(QUAD * sizeof(double))));
typedef uint64_t quad_bits __attribute__((vector_size(QUAD * sizeof(double))));

KERNEL_INLINE v_float v_load(const void *from) {
    v_float value;
    memcpy(&value, from, sizeof value);
    return value;
}

KERNEL_INLINE void v_store(void *to, v_float value) {
    memcpy(to, &value, sizeof value);
}

/* Subtracting zero changes no value, so it compiles to a plain broadcast. */
KERNEL_INLINE v_float v_splat(float value) {
    return value - (v_float){0};
}

KERNEL_INLINE v_float v_gather(const float *values, const uint16_t *places) {
#define FOUR_FROM(i)                                                                               \
    values[places[i]], values[places[(i) + 1]], values[places[(i) + 2]], values[places[(i) + 3]]
#if VECTOR_BYTES == 16
    return (v_float){FOUR_FROM(0)};
#elif VECTOR_BYTES == 32
    return (v_float){FOUR_FROM(0), FOUR_FROM(4)};
#else
    return (v_float){FOUR_FROM(0), FOUR_FROM(4), FOUR_FROM(8), FOUR_FROM(12)};
#endif
}

KERNEL_INLINE v_float v_select(v_int where, v_float yes, v_float no) {
    return (v_float)(((v_int)yes & where) | ((v_int)no & ~where));
}

KERNEL_INLINE v_float v_abs(v_float value) {
    return (v_float)((v_int)value & INT32_MAX);
}

/* Halving the exponent gives tangents of the root, which is concave: never below it by more than
 * the last bit, and at most 6% above. */
KERNEL_INLINE v_float v_root_above(v_float value) {
    return (v_float)(((v_uint)value >> 1) + 0x1fc00000);
}

KERNEL_INLINE quad quad_load(const void *from) {
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

KERNEL_INLINE void quad_store(void *to, quad value) {
    memcpy(to, &value, sizeof value);
}

#endif
