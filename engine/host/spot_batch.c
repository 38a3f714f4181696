/* The spotter's stages one at a time and over whole arrays, for training, mining and scoring. */
#include "kernels.h"

enum { FRAMES = POPWORD_PATTERN_FRAMES, LONGEST_PATH = 2 * FRAMES - 1, UNREACHED = 10000 };

static popword_spot_kernels kernels_of(popword_kernel kernel) {
#if defined(POPWORD_HAS_AVX2)
    if (kernel == POPWORD_KERNEL_AVX2) {
        return popword_spot_kernels_avx2;
    }
#elif defined(POPWORD_HAS_NEON)
    if (kernel == POPWORD_KERNEL_NEON) {
        return popword_spot_kernels_neon;
    }
#endif
    (void)kernel;
    return (popword_spot_kernels){popword_filter_frame, popword_spot_dense, popword_spot_depthwise,
                                  popword_spot_advance};
}

void popword_spot_use_kernel(popword_spotter *spotter, popword_kernel kernel) {
    spotter->kernels = kernels_of(kernel);
}

void popword_batch_energies(popword_filterbank *bank, const uint8_t *image, const int16_t *samples,
                            size_t frames, unsigned halves, uint32_t *energies) {
    popword_filter *filter = kernels_of(popword_best_kernel()).filter;
    for (; frames; frames--, energies += halves * POPWORD_BANDS) {
        samples += popword_filterbank_push(bank, image, samples, POPWORD_FRAME_SAMPLES, filter);
        popword_copy(energies, bank->energy, sizeof bank->energy);
        samples += popword_filterbank_push(bank, image, samples, POPWORD_FRAME_SAMPLES, filter);
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            energies[(halves - 1) * POPWORD_BANDS + band] =
                halves == 2 ? bank->energy[band] : (energies[band] + bank->energy[band]) >> 1;
        }
    }
}

void popword_batch_normalise(const uint32_t *energies, unsigned halves, const int64_t *starts,
                             size_t streams, uint8_t *inputs) {
    int64_t bands = (int64_t)halves * POPWORD_BANDS;
    for (; streams; streams--, starts++) {
        popword_spot_levels levels;
        popword_clear(&levels, sizeof levels);
        for (int64_t at = starts[0]; at < starts[1]; at++) {
            const uint32_t *first = energies + at * bands;
            popword_spot_normalise(&levels, halves, first, first + bands - POPWORD_BANDS,
                                   inputs + at * (bands + 1));
        }
    }
}

void popword_batch_codes(popword_spotter *spotter, const uint8_t *inputs, size_t frames,
                         uint16_t *codes) {
    unsigned count = frame_inputs(spotter);
    for (; frames; frames--, inputs += count) {
        popword_copy(spotter->inputs, spotter->inputs + count, (POPWORD_SPOT_SPAN - 1) * count);
        popword_copy(spotter->inputs + (POPWORD_SPOT_SPAN - 1) * count, inputs, count);
        *codes++ = (uint16_t)popword_spot_zones(spotter);
    }
}

void popword_batch_spot(popword_kernel kernel, const uint16_t *codes, size_t frames,
                        const uint8_t *packed, size_t templates, unsigned step_cost, uint8_t *out) {
    popword_spot_kernels kernels = kernels_of(kernel);
    for (; templates; templates--, packed += POPWORD_TEMPLATE_BYTES) {
        uint8_t paths[POPWORD_SPOT_PATH_BYTES];
        popword_fill(paths, POPWORD_SPOT_FAR, sizeof paths);
        paths[0] = 0;
        for (size_t at = 0; at < frames; at++) {
            *out++ =
                (uint8_t)(takes_frame(pace_of(packed), (uint32_t)at)
                              ? kernels.advance(paths, packed, codes[at] & CODE_MASK, step_cost)
                              : POPWORD_SPOT_FAR);
        }
    }
}

/* reached[t][j]: the least cost with template frame j on input t, which it was the first to meet.
 */
typedef struct {
    uint16_t reached[LONGEST_PATH][FRAMES], best[LONGEST_PATH][FRAMES];
} cost_tables;

static void accumulate(cost_tables *costs, const uint16_t *frames, const uint16_t *codes,
                       const int64_t *taken, int count, uint32_t step_cost) {
    for (int t = 0; t < count; t++) {
        uint32_t code = codes[taken[t]] & CODE_MASK;
        for (int j = 0; j < FRAMES; j++) {
            uint32_t cost = popword_ones(code ^ frames[j]);
            uint32_t from = j ? UNREACHED : 0;
            uint32_t stayed = j ? costs->reached[t][j - 1] + step_cost : UNREACHED;
            if (j && t) {
                from = min_u32(costs->best[t - 1][j - 1],
                               t > 1 ? costs->best[t - 2][j - 1] + step_cost : UNREACHED);
            }
            costs->reached[t][j] = (uint16_t)(from + cost);
            costs->best[t][j] = (uint16_t)(min_u32(from, stayed) + cost);
        }
    }
}

void popword_batch_spot_paths(const uint16_t *codes, const uint8_t *packed, const int64_t *pairs,
                              size_t count, unsigned step_cost, int64_t *paths) {
    for (; count; count--, pairs += 2, paths += FRAMES) {
        const uint8_t *template = packed + pairs[0] * POPWORD_TEMPLATE_BYTES;
        uint16_t frames[FRAMES];
        popword_unpack(template, frames);
        int64_t window[LONGEST_PATH];
        int64_t *taken = window + LONGEST_PATH - 1;
        *taken = pairs[1];
        for (int64_t at = pairs[1] - 1; at >= 0 && taken != window; at--) {
            if (takes_frame(pace_of(template), (uint32_t)at)) {
                *--taken = at;
            }
        }
        cost_tables costs;
        int t = (int)(window + LONGEST_PATH - taken) - 1;
        accumulate(&costs, frames, codes, taken, t + 1, step_cost);
        bool may_stay = true;
        for (int j = FRAMES - 1; j >= 0; j--) {
            paths[j] = taken[t];
            bool stays = may_stay && costs.best[t][j] < costs.reached[t][j];
            if (!stays && j && t) {
                t -= 1 + (t > 1 && costs.best[t - 2][j - 1] + step_cost < costs.best[t - 1][j - 1]);
            }
            may_stay = !stays;
        }
    }
}
