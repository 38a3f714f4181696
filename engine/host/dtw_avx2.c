#include "kernels.h"

#ifdef POPWORD_HAS_AVX2
#include <immintrin.h>

#define KERNEL popword_batch_dtw_avx2
#define TARGET __attribute__((target("avx2")))
#define LANES 16
typedef __m256i lanes;

#define load(from) _mm256_loadu_si256((const lanes *)(from))
#define store(to, value) _mm256_storeu_si256((lanes *)(to), value)
#define splat(value) _mm256_set1_epi16((short)(value))
#define add _mm256_add_epi16
#define least _mm256_min_epu16

TARGET static inline lanes differing_bits(lanes a, lanes b) {
    const lanes ones_in =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const lanes nibble = _mm256_set1_epi8(15);
    lanes differing = _mm256_xor_si256(a, b);
    lanes low = _mm256_shuffle_epi8(ones_in, _mm256_and_si256(differing, nibble));
    lanes high =
        _mm256_shuffle_epi8(ones_in, _mm256_and_si256(_mm256_srli_epi16(differing, 4), nibble));
    return _mm256_maddubs_epi16(_mm256_add_epi8(low, high), _mm256_set1_epi8(1));
}

#include "dtw_lanes.h"
#endif
