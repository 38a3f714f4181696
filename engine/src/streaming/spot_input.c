/* The normaliser turns a frame's energies into the encoder's inputs: it takes the noise away, and
 * gives logarithms under a recent peak. Format 2 hears a frame whole. Format 4 hears each of its
 * two halves, with two more bits, so that a faint microphone is heard like a loud one.
 *
 * Scaling and overflow: a scaled energy is at most MOST_SCALED, so the sum of the bands times 37
 * fits. An input is a logarithm of 16 steps an octave, and 0 in silence. */
#include "spot_stages.h"

enum { LEAST_PEAK = 300, LEAST_FINE_PEAK = 48, MOST_SCALED = 8000000 };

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

static uint32_t less_noise(uint32_t energy, uint32_t noise) {
    return energy - min_u32(noise + (noise >> 2), energy * 27 >> 5);
}

void popword_spot_normalise(popword_spot_levels *levels, unsigned halves, const uint32_t *first,
                            const uint32_t *second, uint8_t *inputs) {
    uint32_t clean[2 * POPWORD_BANDS + 1];
    uint32_t total = 0;
    uint32_t total_noise = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t early = (first[band] + second[band]) >> 1;
        uint32_t late = early;
        if (halves == 2) {
            early = min_u32(first[band] << FINE_BITS, MOST_SCALED);
            late = min_u32(second[band] << FINE_BITS, MOST_SCALED);
        }
        uint32_t noise = follow_noise(levels, band, (early + late) >> 1);
        clean[band] = early = less_noise(early, noise);
        clean[POPWORD_BANDS + band] = late = less_noise(late, noise);
        total += (early + late) >> 1;
        total_noise += noise;
    }
    unsigned bands = halves * POPWORD_BANDS;
    clean[bands] = total_noise * 37 >> 9; /* the mean, so that the encoder knows of noise */
    uint32_t fallen = max_u32(levels->peak * 123 >> 7, halves == 2 ? LEAST_FINE_PEAK : LEAST_PEAK);
    levels->peak = max_u32(total * 37 >> 9, fallen);
    uint32_t floor = max_u32(levels->peak * 5 >> (6 + halves), 1);
    uint32_t floor_log = popword_log2_q4(floor);
    for (unsigned i = 0; i <= bands; i++) {
        inputs[i] = (uint8_t)min_u32(popword_log2_q4(clean[i] + floor) - floor_log, 255);
    }
}
