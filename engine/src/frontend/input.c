/* Converters' samples to the engine's, and what the engine makes of them. */
#include "../stages.h"

void popword_from_adc(int16_t *out, const uint16_t *in, size_t count, unsigned bits) {
    uint32_t shift = 16 - min_u32(bits, 16);
    for (size_t i = 0; i < count; i++) {
        out[i] = (int16_t)((int32_t)((uint32_t)in[i] << shift & 0xFFFF) - 32768);
    }
}

void popword_from_i2s(int16_t *out, const int32_t *in, size_t count, size_t stride,
                      unsigned gain_bits) {
    uint32_t shift = 16 - min_u32(gain_bits, 8);
    for (size_t i = 0; i < count; i++) {
        int32_t sample = in[i * stride] >> shift;
        out[i] = (int16_t)(sample == (int16_t)sample ? sample : sample >> 31 ^ INT16_MAX);
    }
}

void popword_read_meter(const popword_engine *engine, popword_meter *meter) {
    for (unsigned group = 0; group < 2; group++) {
        meter->level[group] = engine->endpointer.level[group];
        meter->floor[group] = engine->endpointer.floor[group];
    }
    meter->clipped_frames = engine->clipped_frames;
    meter->peak = engine->filterbank.peak;
    popword_copy(&meter->dropped, &engine->utterance.dropped, sizeof meter->dropped);
}
