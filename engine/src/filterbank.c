/* 16 kHz samples to 14 band energies every 10 ms.
 *
 * Every band is a resonator behind the zeros 1 - z^-2. Those zeros are applied once, first of all,
 * which removes DC exactly; halving the rate with [1 2 1] * [1 0 1] carries them to the next rate.
 *
 * Scaling and overflow: the block holds samples times 2^11, and twice more at each halving. The
 * designer proves that its coefficients cannot overflow on any input. Sums are unsigned, so that
 * other coefficients wrap instead of being undefined. */
#include "stages.h"

POPWORD_NOINLINE static void condition(popword_filterbank *bank, int32_t preemphasis_q11,
                                       const int16_t *samples, size_t count) {
    int32_t *out = bank->block + bank->filled;
    int32_t previous = bank->history[0];
    int32_t before = bank->history[1];
    int32_t echo = bank->history[2];
    const int16_t *end = samples + count;
    do {
        int32_t sample = *samples++;
        int32_t centred = sample - before;
        *out++ = centred * 2048 - echo;
        echo = centred * preemphasis_q11;
        before = previous;
        previous = sample;
    } while (samples != end);
    bank->history[0] = previous;
    bank->history[1] = before;
    bank->history[2] = echo;
}

POPWORD_NOINLINE static uint16_t peak_of(const int16_t *samples, size_t count, int32_t peak) {
    const int16_t *end = samples + count;
    do {
        int32_t magnitude = *samples++;
        magnitude ^= magnitude >> 31;
        if (magnitude > peak) {
            peak = magnitude;
        }
    } while (samples != end);
    return (uint16_t)peak;
}

POPWORD_NOINLINE static void halve_rate(int32_t *block, unsigned count, int32_t state[2]) {
    uint32_t odd = (uint32_t)state[0];
    uint32_t smoothed = (uint32_t)state[1];
    const int32_t *in = block;
    const int32_t *end = block + count;
    do {
        uint32_t next = odd + 2 * (uint32_t)in[0];
        odd = (uint32_t)in[1];
        in += 2;
        next += odd;
        *block++ = (int32_t)(next + smoothed) >> 1;
        smoothed = next;
    } while (in != end);
    state[0] = (int32_t)odd;
    state[1] = (int32_t)smoothed;
}

/* Bands rise in frequency, so the last runs at the highest rate. */
static void filter_frame(popword_filterbank *bank, const uint8_t *bands) {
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
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t scaled = (bank->energy[band] >> 6) * bands[band * BAND_BYTES + BAND_GAIN];
        bank->energy[band] = min_u32(scaled >> 8, POPWORD_MAX_ENERGY);
    }
}

size_t popword_filterbank_push(popword_filterbank *bank, const uint8_t *rom, const int16_t *samples,
                               size_t count) {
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
    bank->peak = peak_of(samples, count, bank->filled ? bank->peak : 0);
    condition(bank, 8 * rom[ROM_PREEMPHASIS_Q8], samples, count);
    bank->filled = (uint8_t)(bank->filled + count);
    if (count == room) {
        bank->filled = 0;
        filter_frame(bank, rom + ROM_BANDS);
    }
    return count;
}
