#ifndef POPWORD_KERNELS_H
#define POPWORD_KERNELS_H

#include "../src/streaming/format2/spot_format2.h"
#include "popword_host.h"

/* For Windows, pyengine/extension.cmake has Zig compile the AVX2 kernels, and says so. */
#if defined(POPWORD_AVX2_BY_ZIG) || (defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32))
#define POPWORD_HAS_AVX2
#elif defined(__aarch64__) && defined(__GNUC__)
#define POPWORD_HAS_NEON
#endif

typedef void popword_batch_kernel(const uint16_t *a, size_t a_count, const uint16_t *b,
                                  size_t b_count, unsigned step_cost, unsigned skip_cost,
                                  uint16_t *out);
popword_batch_kernel popword_batch_dtw_avx2, popword_batch_dtw_neon;

extern const popword_spot_kernels popword_spot_kernels_avx2, popword_spot_kernels_neon,
    popword_spot_kernels_wasm;

#endif
