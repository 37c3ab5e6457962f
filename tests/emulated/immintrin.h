/* Stands in for the compiler's header, so that the VNNI kernels run on a CPU with only AVX2. */
#ifndef RONDO_TEST_IMMINTRIN_H
#define RONDO_TEST_IMMINTRIN_H

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32

#endif
