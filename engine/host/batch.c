#include "kernels.h"

#ifdef POPWORD_AVX2_BY_ZIG
__declspec(dllimport) int IsProcessorFeaturePresent(unsigned long feature);
#endif

enum { FRAMES = POPWORD_PATTERN_FRAMES };

popword_kernel popword_best_kernel(void) {
#if defined(POPWORD_AVX2_BY_ZIG)
    enum { AVX2_AVAILABLE = 40 };
    return IsProcessorFeaturePresent(AVX2_AVAILABLE) ? POPWORD_KERNEL_AVX2
                                                     : POPWORD_KERNEL_PORTABLE;
#elif defined(POPWORD_HAS_AVX2)
    return __builtin_cpu_supports("avx2") ? POPWORD_KERNEL_AVX2 : POPWORD_KERNEL_PORTABLE;
#elif defined(POPWORD_HAS_NEON)
    return POPWORD_KERNEL_NEON;
#else
    return POPWORD_KERNEL_PORTABLE;
#endif
}

static void batch_dtw_portable(const uint16_t *a, size_t a_count, const uint16_t *b, size_t b_count,
                               unsigned step_cost, unsigned skip_cost, uint16_t *out) {
    for (size_t i = 0; i < a_count; i++) {
        for (size_t j = 0; j < b_count; j++) {
            *out++ = (uint16_t)popword_dtw(a + i * FRAMES, b + j * FRAMES, step_cost, skip_cost,
                                           POPWORD_NO_DISTANCE);
        }
    }
}

void popword_batch_dtw(popword_kernel kernel, const uint16_t *a, size_t a_count, const uint16_t *b,
                       size_t b_count, unsigned step_cost, unsigned skip_cost, uint16_t *out) {
    popword_batch_kernel *kernels[3] = {batch_dtw_portable, batch_dtw_portable, batch_dtw_portable};
#if defined(POPWORD_HAS_AVX2)
    kernels[POPWORD_KERNEL_AVX2] = popword_batch_dtw_avx2;
#elif defined(POPWORD_HAS_NEON)
    kernels[POPWORD_KERNEL_NEON] = popword_batch_dtw_neon;
#endif
    kernels[kernel](a, a_count, b, b_count, step_cost, skip_cost, out);
}

void popword_batch_bits(const popword_rom *rom, const popword_pattern *patterns, size_t count,
                        uint16_t *bits) {
    popword_zones zones;
    for (size_t i = 0; i < count; i++) {
        for (unsigned step = 0; !popword_zones_step(&zones, rom->image, patterns + i, step);
             step++) {
        }
        popword_copy(bits + i * FRAMES, zones.bits, sizeof zones.bits);
    }
}

void popword_batch_inputs(const popword_pattern *patterns, size_t count, unsigned mean_q8,
                          uint8_t *inputs) {
    popword_zones zones;
    for (size_t i = 0; i < count; i++) {
        popword_sum_bands(&zones, patterns + i);
        for (unsigned frame = 0; frame < FRAMES; frame++, inputs += POPWORD_ZONE_INPUTS) {
            popword_layer_inputs(&zones, mean_q8, patterns + i, frame, inputs);
        }
    }
}

size_t popword_batch_sounds(const uint8_t *image, const uint32_t *energies, const int64_t *starts,
                            size_t streams, size_t capacity, int64_t *places,
                            popword_pattern *patterns) {
    size_t found = 0;
    for (; streams; streams--, starts++) {
        popword_endpointer ends;
        popword_utterance heard;
        popword_clear(&ends, sizeof ends);
        popword_clear(&heard, sizeof heard);
        for (int64_t at = 2 * starts[0]; at <= 2 * starts[1] && found < capacity; at++) {
            const uint32_t *frame = energies + at / 2 * POPWORD_BANDS;
            if (at == 2 * starts[1] ? popword_endpointer_flush(&ends, image, &heard)
                                    : popword_endpointer_push(&ends, image, frame, false, &heard)) {
                *places++ = starts[0] + heard.start / 2;
                *places++ = starts[0] + heard.end / 2;
                *places++ = heard.level;
                *places++ = heard.din;
                patterns[found++] = heard.pattern;
            }
        }
    }
    return found;
}
