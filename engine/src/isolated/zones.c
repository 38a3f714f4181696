/* Amplitude normalisation by zone, and one-bit quantisation. */
#include "../stages.h"

/* A cell's zone is its band and its frame: the bit is set where the cell exceeds the band's mean
 * plus the frame's mean less the whole mean. All four are scaled by 420, so nothing divides. */
static void quantise_fixed(popword_zones *zones, const uint8_t *pattern) {
    uint32_t total = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        total += zones->band_sums[band];
    }
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++, pattern += POPWORD_BANDS) {
        uint32_t frame_sum = 0;
        uint32_t bits = 0;
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            frame_sum += pattern[band];
        }
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            uint32_t cell = (uint32_t)pattern[band] * POPWORD_PATTERN_FRAMES * POPWORD_BANDS;
            uint32_t zone = (uint32_t)zones->band_sums[band] * POPWORD_BANDS +
                            frame_sum * POPWORD_PATTERN_FRAMES;
            bits |= (uint32_t)(cell + total > zone) << band;
        }
        zones->bits[frame] = (uint16_t)bits;
    }
}

void popword_sum_bands(popword_zones *zones, const popword_pattern *pattern) {
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t sum = 0;
        for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
            sum += pattern->cells[frame][band];
        }
        zones->band_sums[band] = (uint16_t)sum;
    }
}

bool popword_zones_step(popword_zones *zones, const uint8_t *rom, const popword_pattern *pattern,
                        unsigned step) {
    if (!step) {
        popword_sum_bands(zones, pattern);
    }
    if (read_u16(rom + ROM_ZONES_SIZE)) {
        return popword_layers_step(zones, rom + ROM_ZONES, pattern, step);
    }
    quantise_fixed(zones, (const uint8_t *)pattern->cells);
    return true;
}
