/* 32 or 48 kHz to 16 kHz, through a symmetric low-pass filter: Kaiser's window with a beta of 4.5.
 *
 * Scaling and overflow: the taps are Q14, and their magnitudes sum to less than 2^15. */
#include "popword_mic.h"

enum { TAPS = POPWORD_DECIMATOR_TAPS, MIDDLE = TAPS / 2 };

#define PAIR(distance, tap_q14) (sum += (tap_q14) * (middle[distance] + middle[-(distance)]))

static int32_t half_band(const int16_t *middle) {
    int32_t sum = 8193 * *middle;
    PAIR(1, 5131);
    PAIR(3, -1497);
    PAIR(5, 679);
    PAIR(7, -307);
    PAIR(9, 117);
    PAIR(11, -27);
    return sum;
}

static int32_t third_band(const int16_t *middle) {
    int32_t sum = 5464 * *middle;
    PAIR(1, 4488);
    PAIR(2, 2198);
    PAIR(4, -1011);
    PAIR(5, -759);
    PAIR(7, 455);
    PAIR(8, 356);
    PAIR(10, -214);
    PAIR(11, -164);
    PAIR(13, 90);
    PAIR(14, 63);
    PAIR(16, -27);
    PAIR(17, -15);
    return sum;
}

/* Each sample is kept twice, so that the last TAPS always lie side by side. */
static size_t decimate(popword_decimator *state, int16_t *out, const int16_t *in, size_t count,
                       unsigned factor, int32_t (*filter)(const int16_t *middle)) {
    unsigned newest = state->newest;
    unsigned phase = state->phase;
    size_t written = 0;
    for (const int16_t *end = in + count; in != end; in++) {
        newest = (newest ? newest : (unsigned)TAPS) - 1;
        int16_t *window = state->history + newest;
        window[0] = window[TAPS] = *in;
        if (++phase >= factor) {
            phase = 0;
            int32_t sum = (filter(window + MIDDLE) + (1 << 13)) >> 14;
            out[written++] = (int16_t)(sum == (int16_t)sum ? sum : sum >> 31 ^ INT16_MAX);
        }
    }
    state->newest = (uint8_t)newest;
    state->phase = (uint8_t)phase;
    return written;
}

size_t popword_from_32khz(popword_decimator *state, int16_t *out, const int16_t *in, size_t count) {
    return decimate(state, out, in, count, 2, half_band);
}

size_t popword_from_48khz(popword_decimator *state, int16_t *out, const int16_t *in, size_t count) {
    return decimate(state, out, in, count, 3, third_band);
}
