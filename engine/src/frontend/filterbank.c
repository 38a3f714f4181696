/* 16 kHz samples to 14 band energies every 10 ms.
 *
 * Every band is a resonator behind the zeros 1 - z^-2. Those zeros are applied once, first of all,
 * which removes DC exactly; halving the rate with [1 2 1] * [1 0 1] carries them to the next rate.
 *
 * Scaling and overflow: the block holds samples times 2^11, and twice more at each halving. The
 * designer proves that its coefficients cannot overflow on any input. Sums are unsigned, so that
 * other coefficients wrap instead of being undefined. */
#include "../stages.h"

/* Two samples a turn, so that `even` and `odd` swap roles instead of being moved. */
#define CONDITION(older)                                                                           \
    centred = -(older);                                                                            \
    (older) = *samples++;                                                                          \
    centred += (older);                                                                            \
    *out++ = centred * 2048 + echo;                                                                \
    echo = centred * minus_preemphasis_q11

POPWORD_NOINLINE static void condition(int32_t *out, const int16_t *samples, const int16_t *end,
                                       int32_t minus_preemphasis_q11, int32_t state[3]) {
    int32_t even = state[0];
    int32_t odd = state[1];
    int32_t echo = state[2];
    int32_t centred = 0;
    if ((end - samples) & 1) {
        CONDITION(even);
        odd = even;
        even = state[1];
    }
    if (samples != end) {
        do {
            CONDITION(even);
            CONDITION(odd);
        } while (samples != end);
    }
    state[0] = even;
    state[1] = odd;
    state[2] = echo;
}

/* Every fourth sample is enough for a meter, and to notice clipping. */
static uint16_t peak_of(const int16_t *samples, size_t at, size_t count, int32_t peak) {
    if (at < count) {
        do {
            int32_t magnitude = samples[at] ^ samples[at] >> 15;
            peak = magnitude > peak ? magnitude : peak;
            at += 4;
        } while (at < count);
    }
    return (uint16_t)peak;
}

#define HALVE(smoothed, earlier, at)                                                               \
    (smoothed) = odd + 2 * (uint32_t)in[at];                                                       \
    POPWORD_SETTLE(smoothed);                                                                      \
    odd = (uint32_t)in[(at) + 1];                                                                  \
    (smoothed) += odd;                                                                             \
    block[(at) / 2] = (int32_t)((smoothed) + (earlier)) >> 1

/* `count` is a multiple of 20. */
POPWORD_NOINLINE static void halve_rate(int32_t *block, unsigned count, int32_t state[2]) {
    uint32_t odd = (uint32_t)state[0];
    uint32_t first = 0;
    uint32_t second = (uint32_t)state[1];
    const int32_t *in = block;
    const int32_t *end = block + count;
    do {
        HALVE(first, second, 0);
        HALVE(second, first, 2);
        HALVE(first, second, 4);
        HALVE(second, first, 6);
        HALVE(first, second, 8);
        HALVE(second, first, 10);
        HALVE(first, second, 12);
        HALVE(second, first, 14);
        HALVE(first, second, 16);
        HALVE(second, first, 18);
        in += 20;
        block += 10;
    } while (in != end);
    state[0] = (int32_t)odd;
    state[1] = (int32_t)second;
}

/* Bands rise in frequency, so the last runs at the highest rate. */
void popword_filter_frame(popword_filterbank *bank, const uint8_t *bands) {
    unsigned end = POPWORD_BANDS;
    for (unsigned halvings = 0;; halvings++) {
        unsigned count = POPWORD_FRAME_SAMPLES >> halvings;
        unsigned first = end;
        while (first && bands[(first - 1) * BAND_BYTES + BAND_HALVINGS] == halvings) {
            first--;
        }
        popword_resonate(bands + first * BAND_BYTES, bank->resonators + first, bank->energy + first,
                         end - first, bank->block, count);
        if (!first) {
            break;
        }
        halve_rate(bank->block, count, bank->decimators[halvings]);
        end = first;
    }
}

size_t popword_filterbank_push(popword_filterbank *bank, const uint8_t *rom, const int16_t *samples,
                               size_t count, popword_filter *filter) {
    size_t room = POPWORD_FRAME_SAMPLES - (size_t)bank->filled;
    if (count > room) {
        count = room;
    }
    if (!count) {
        return 0;
    }
    if (!bank->started) {
        /* As if the first sample had always been there, or an offset would start with a click. */
        bank->history[0] = bank->history[1] = samples[0];
        bank->started = true;
    }
    bank->peak = peak_of(samples, -bank->filled & 3, count, bank->filled ? bank->peak : 0);
    condition(bank->block + bank->filled, samples, samples + count, -8 * rom[ROM_PREEMPHASIS_Q8],
              bank->history);
    bank->filled = (uint8_t)(bank->filled + count);
    if (count == room) {
        bank->filled = 0;
        const uint8_t *bands = rom + ROM_BANDS;
        filter(bank, bands);
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            uint32_t scaled = (bank->energy[band] >> 6) * bands[band * BAND_BYTES + BAND_GAIN];
            bank->energy[band] = min_u32(scaled >> 8, POPWORD_MAX_ENERGY);
        }
    }
    return count;
}
