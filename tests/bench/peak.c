/* Prints what all threads of this x86 CPU do in a second: 8-bit products summed in registers, and
 * bytes read from memory. Compile it for the CPU itself. */
#include <immintrin.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUMS = 12, STEPS = 20 << 20, WORDS = 1 << 27, TRIES = 5 };

#if defined(__AVX512VNNI__)
typedef __m512i vector;
#define ADD_PRODUCTS "vpdpbusd %2, %2, %0"
#elif defined(__AVXVNNI__)
typedef __m256i vector;
#define ADD_PRODUCTS "%{vex%} vpdpbusd %2, %2, %0"
#else
typedef __m256i vector;
#define ADD_PRODUCTS "vpmaddubsw %2, %2, %1\n\tvpaddw %1, %0, %0"
#endif

static double products_a_second(void) {
    const double start = omp_get_wtime();
#pragma omp parallel
    {
        vector sums[SUMS] = {{0}}, codes = {1}, spare;
        for (size_t step = 0; step < STEPS; step++) {
            _Pragma("GCC unroll 12") for (size_t i = 0; i < SUMS; i++) {
                __asm__ volatile(ADD_PRODUCTS : "+x"(sums[i]), "=&x"(spare) : "x"(codes));
            }
        }
    }
    const double products = (double)omp_get_max_threads() * STEPS * SUMS * sizeof(vector);
    return products / (omp_get_wtime() - start);
}

static double bytes_a_second(const uint64_t *words) {
    const double start = omp_get_wtime();
    uint64_t total = 0;
#pragma omp parallel for reduction(+ : total)
    for (size_t i = 0; i < WORDS; i++)
        total += words[i];
    return total ? WORDS * sizeof *words / (omp_get_wtime() - start) : 0;
}

int main(void) {
    uint64_t *words = malloc(WORDS * sizeof *words);
    if (!words)
        return EXIT_FAILURE;
    memset(words, 1, WORDS * sizeof *words);
    double products = 0, bytes = 0;
    for (size_t i = 0; i < TRIES; i++) {
        const double multiplied = products_a_second(), read = bytes_a_second(words);
        products = multiplied > products ? multiplied : products;
        bytes = read > bytes ? read : bytes;
    }
    printf("%g %g\n", products, bytes);
    free(words);
}
