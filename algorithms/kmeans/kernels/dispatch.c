/* Chooses an instruction set at run time. */
#include "kernel.h"

#include <string.h>

extern const kernel_ops kernel_avx512_vnni, kernel_avx_vnni, kernel_avx2, kernel_neon,
    kernel_portable;

#if defined(__x86_64__)
#include <sys/platform/x86.h>

static bool has_avx2(void) {
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(BMI1);
}

static bool has_avx_vnni(void) {
    return has_avx2() && CPU_FEATURE_ACTIVE(AVX_VNNI);
}

static bool has_avx512_vnni(void) {
    return has_avx2() && CPU_FEATURE_ACTIVE(AVX512_VNNI) && CPU_FEATURE_ACTIVE(AVX512BW) &&
           CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL);
}
#elif defined(__aarch64__)
#include <sys/auxv.h>

static bool has_dot_product(void) {
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}
#endif

static bool always(void) {
    return true;
}

static const struct {
    bool (*usable)(void);
    const kernel_ops *ops;
} KERNELS[] = {
#if defined(__x86_64__)
    {has_avx512_vnni, &kernel_avx512_vnni},
    {has_avx_vnni, &kernel_avx_vnni},
    {has_avx2, &kernel_avx2},
#elif defined(__aarch64__)
    {has_dot_product, &kernel_neon},
#endif
    {always, &kernel_portable},
};

const kernel_ops *kernel_at(size_t index) {
    for (size_t i = 0; i < RONDO_COUNT(KERNELS); i++)
        if (KERNELS[i].usable() && index-- == 0)
            return KERNELS[i].ops;
    return NULL;
}

const kernel_ops *kernel_find(const char *name) {
    for (size_t i = 0; i < RONDO_COUNT(KERNELS); i++)
        if ((!name || strcmp(name, KERNELS[i].ops->name) == 0) && KERNELS[i].usable())
            return KERNELS[i].ops;
    return NULL;
}
