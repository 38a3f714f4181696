/* The gate spares the encoder and the matching in a quiet room. It has two thresholds over the
 * noise of the low and of the high bands: a higher one opens it, and a lower one keeps it open.
 * While it is shut the later stages stand still, so that to them a long silence is a short one. */
#include "spot_stages.h"

bool popword_spot_gate(popword_spotter *spotter, const uint32_t *first, const uint32_t *second) {
    const uint8_t *rom = spotter->rom.image;
    uint32_t level[2];
    uint32_t noise[2];
    level[0] = level[1] = noise[0] = noise[1] = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        unsigned group = band >= rom[ROM_LOW_BANDS];
        level[group] += (first[band] + second[band]) >> 1;
        noise[group] += spotter->levels.noise[band];
    }
    spotter->level = (uint8_t)(popword_log2_q4(level[0] + level[1] + 1) / 2);
    uint32_t factor_q4 =
        spotter->settings[spotter->gate_frames ? SPOT_STAYING_Q4 : SPOT_OPENING_Q4];
    spotter->gate_frames = (uint8_t)(spotter->gate_frames - (spotter->gate_frames != 0));
    unsigned fine_bits = spotter->encoder.halves == 2 ? FINE_BITS : 0;
    bool loud = false;
    for (unsigned group = 0; group < 2; group++) {
        uint32_t floor = max_u32(noise[group], read_u16(rom + ROM_MIN_FLOOR) << fine_bits);
        loud |= level[group] > (floor >> 4) * factor_q4 >> fine_bits;
    }
    if (loud) { /* it takes a few frames to earn the whole hang, so that a tick costs little */
        uint32_t hang = spotter->settings[SPOT_HANG];
        spotter->gate_frames = (uint8_t)min_u32(spotter->gate_frames + hang / 4 + 1, hang);
    }
    return spotter->gate_frames != 0;
}
