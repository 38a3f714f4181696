#include "kernels.h"

#ifdef POPWORD_HAS_AVX2
#include <immintrin.h>

#define KERNELS popword_spot_kernels_avx2
#define TARGET __attribute__((target("avx2")))
#define WIDEN(bytes) ((u16x16)_mm256_cvtepu8_epi16((__m128i)(bytes)))
#define ADD(a, b) ((u8x16)_mm_adds_epu8((__m128i)(a), (__m128i)(b)))
#define LEAST(a, b) ((u8x16)_mm_min_epu8((__m128i)(a), (__m128i)(b)))
#define MOVE_UP(below, bytes) ((u8x16)_mm_alignr_epi8((__m128i)(bytes), (__m128i)(below), 15))
#define SETTLE_LANES(lanes) __asm__("" : "+x"(lanes))

#include "spot_lanes.h"
#endif
