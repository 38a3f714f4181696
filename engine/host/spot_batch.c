/* The spotter's stages one at a time and over whole arrays, for training, mining and scoring. */
#include "kernels.h"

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
                                  popword_spot_advance, NULL};
}

void popword_spot_use_kernel(popword_spotter *spotter, popword_kernel kernel) {
    void *scratch = spotter->kernels.scratch;
    spotter->kernels = kernels_of(kernel);
    spotter->kernels.scratch = scratch;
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
