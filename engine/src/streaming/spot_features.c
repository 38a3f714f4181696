/* The gate spares the later stages in a quiet room. It has two thresholds over the noise of the low
 * and of the high bands: a higher one opens it, and a lower one keeps it open.
 *
 * In noise, a word is well under way before it rises far enough. So while the gate is shut, frames
 * wait in a queue, and an opening lets those through as well. The later stages then catch up. */
#include "spot_stages.h"

enum { LOUD_FRAMES_AT_START = 4 }; /* the noise is not known yet, so the gate starts open */

void popword_spot_restart_features(popword_spot_features *self) {
    popword_clear(&self->levels, sizeof self->levels);
    self->newest = self->queued = self->passed = 0;
    self->has_first = false;
    self->gate_frames =
        (uint8_t)min_u32(LOUD_FRAMES_AT_START * self->earned_frames, self->settings[SPOT_HANG]);
}

static uint8_t level_of(uint32_t energy) {
    return (uint8_t)(popword_log2_q4(energy + 1) / 2);
}

static bool is_loud(const popword_spot_features *self, const uint32_t *first,
                    const uint32_t *second, uint8_t *slot) {
    uint32_t level[2];
    uint32_t noise[2];
    level[0] = level[1] = noise[0] = noise[1] = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        unsigned group = band >= self->image[ROM_LOW_BANDS];
        level[group] += (first[band] + second[band]) >> 1;
        noise[group] += self->levels.noise[band];
    }
    unsigned fine_bits = self->halves == 2 ? FINE_BITS : 0;
    slot[SLOT_LEVEL] = level_of(level[0] + level[1]);
    slot[SLOT_NOISE] = level_of((noise[0] + noise[1]) >> fine_bits);
    uint32_t factor_q4 = self->settings[self->gate_frames ? SPOT_STAYING_Q4 : SPOT_OPENING_Q4];
    bool loud = false;
    for (unsigned group = 0; group < 2; group++) {
        uint32_t floor = max_u32(noise[group], read_u16(self->image + ROM_MIN_FLOOR) << fine_bits);
        loud |= level[group] > (floor >> 4) * factor_q4 >> fine_bits;
    }
    return loud;
}

void popword_spot_push(popword_spot_features *self, const uint32_t *first, const uint32_t *second) {
    self->newest = (uint8_t)(self->newest == self->look_back ? 0 : self->newest + 1);
    uint8_t *slot = self->queue + self->newest * slot_bytes(self);
    popword_spot_normalise(&self->levels, self->halves, first, second, slot + SLOT_INPUTS);
    /* It takes a few frames to earn the whole hang, so that a tick costs little. */
    uint32_t earned = is_loud(self, first, second, slot) ? self->earned_frames : 0;
    uint32_t left = self->gate_frames - (uint32_t)(self->gate_frames != 0);
    self->gate_frames = (uint8_t)min_u32(left + earned, self->settings[SPOT_HANG]);
    self->queued++;
    if (self->gate_frames) {
        self->passed = self->queued;
    }
}

const uint8_t *popword_spot_pop(popword_spot_features *self, bool end, bool *passed) {
    *passed = self->passed != 0;
    if (!*passed && self->queued <= (end ? 0 : self->look_back)) {
        return NULL;
    }
    self->passed = (uint8_t)(self->passed - *passed);
    int oldest = self->newest - --self->queued;
    return self->queue +
           (unsigned)(oldest < 0 ? oldest + self->look_back + 1 : oldest) * slot_bytes(self);
}
