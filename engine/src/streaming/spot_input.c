/* A frame's energies to the zones' inputs: less the noise, and as logarithms under a recent peak.
 *
 * Scaling and overflow: an energy is below 2^22, so the sum of the bands times 37 fits. An input is
 * a logarithm of 16 steps an octave, and 0 in silence. */
#include "spot_stages.h"

enum { LEAST_PEAK = 300 };

/* Falls to the smoothed energy at once, and rises by 3% a frame. */
static uint32_t follow_noise(popword_spot_levels *levels, unsigned band, uint32_t energy) {
    uint32_t smoothed = (11 * levels->smoothed[band] + 5 * energy) >> 4;
    uint32_t risen = levels->noise[band] + (levels->noise[band] >> 5) + 1;
    if (!levels->peak) {
        smoothed = risen = energy;
    }
    levels->smoothed[band] = smoothed;
    return levels->noise[band] = min_u32(smoothed, risen);
}

void popword_spot_normalise(popword_spot_levels *levels, const uint32_t *energy, uint8_t *inputs) {
    uint32_t clean[POPWORD_SPOT_INPUTS];
    uint32_t total = 0;
    uint32_t total_noise = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t noise = follow_noise(levels, band, energy[band]);
        uint32_t taken = min_u32(noise + (noise >> 2), energy[band] * 27 >> 5);
        total += clean[band] = energy[band] - taken;
        total_noise += noise;
    }
    clean[POPWORD_BANDS] = total_noise * 37 >> 9; /* the mean, so that the zones know of noise */
    uint32_t fallen = max_u32(levels->peak * 123 >> 7, LEAST_PEAK);
    levels->peak = max_u32(total * 37 >> 9, fallen);
    uint32_t floor = levels->peak * 5 >> 7;
    uint32_t floor_log = popword_log2_q4(floor);
    for (unsigned i = 0; i < POPWORD_SPOT_INPUTS; i++) {
        inputs[i] = (uint8_t)min_u32(popword_log2_q4(clean[i] + floor) - floor_log, 255);
    }
}
