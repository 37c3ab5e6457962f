/* Stands in for the compiler's header, so that the VNNI kernels run on a CPU with only AVX2. */
#ifndef RONDO_TEST_IMMINTRIN_H
#define RONDO_TEST_IMMINTRIN_H

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

/* vpdpwssd is these two in one. SIMDe's own does not let its sums wrap around. */
#undef _mm512_dpwssd_epi32
#define _mm256_dpwssd_avx_epi32(sum, a, b) _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
#define _mm512_dpwssd_epi32(sum, a, b) _mm512_add_epi32(sum, simde_mm512_madd_epi16(a, b))

#endif
