/* The last coded frames, which the verifier goes back over: each one's level, how much it is like a
 * pause, and its embedding. An embedding tells of the sound `lag` frames before it.
 *
 * Scaling: an embedding's numbers are kept in 4 bits each, in steps of 10 around their zero. That
 * moves a score by about 0.4 nats, where two frames of one state differ by several. */
#include "spot_stages.h"

enum { STEP = 10, OVER_STEP_Q11 = 205, LOWEST = POPWORD_ZONE_ZERO - 8 * STEP };
/* A quiet room lies before a stream. In place of a heard word, it would give more wrong commands.
 */
enum { USUAL_PAUSE = PAUSE_ZERO + 12, QUIET_PAUSE = PAUSE_ZERO + 24 };

static uint8_t *slot_at(const popword_spot_history *self, unsigned ago) {
    unsigned at = self->newest >= ago ? self->newest - ago : self->newest + self->capacity - ago;
    return self->slots + at * self->slot_bytes;
}

POPWORD_INLINE unsigned nibble_of(int value) {
    return (unsigned)min_int(max_int(value - LOWEST, 0) * OVER_STEP_Q11 >> 11, 15);
}

void popword_spot_remember(popword_spot_history *self, const popword_spot_frame *frame) {
    self->newest = (uint16_t)(self->newest + 1 == self->capacity ? 0 : self->newest + 1);
    self->noise = frame->noise;
    uint8_t *slot = slot_at(self, 0);
    const uint8_t *embedding = frame->embedding;
    slot[HISTORY_LEVEL] = frame->level;
    slot[HISTORY_PAUSE] = activate(popword_spot_dot(self->pause_unit, embedding, frame->outputs, 0),
                                   self->pause_unit + frame->outputs, 0);
    for (unsigned at = HISTORY_EMBEDDING; at < self->slot_bytes; at++, embedding += 2) {
        slot[at] = (uint8_t)(nibble_of(embedding[0]) | nibble_of(embedding[1]) << 4);
    }
}

void popword_spot_forget_speech(popword_spot_history *self, unsigned frames_kept) {
    uint8_t pause = frames_kept ? USUAL_PAUSE : QUIET_PAUSE;
    unsigned first_silent = frames_kept ? frames_kept + self->lag : 0;
    for (unsigned ago = frames_kept; ago < self->capacity; ago++) {
        uint8_t *slot = slot_at(self, ago);
        slot[HISTORY_PAUSE] = pause;
        if (ago >= first_silent) {
            slot[HISTORY_LEVEL] = 0;
        }
    }
}

unsigned popword_spot_level_at(const popword_spot_history *self, int ago) {
    unsigned back = (unsigned)(ago + self->lag);
    return max_u32(back < self->capacity ? slot_at(self, back)[HISTORY_LEVEL] : 0, self->noise);
}

unsigned popword_spot_pause_at(const popword_spot_history *self, int ago) {
    return (unsigned)ago < self->capacity ? slot_at(self, (unsigned)ago)[HISTORY_PAUSE]
                                          : (unsigned)USUAL_PAUSE;
}

void popword_spot_embedding_at(const popword_spot_history *self, unsigned ago, uint8_t *embedding) {
    const uint8_t *slot = slot_at(self, ago);
    for (unsigned at = HISTORY_EMBEDDING; at < self->slot_bytes; at++) {
        *embedding++ = (uint8_t)(LOWEST + STEP / 2 + STEP * (slot[at] & 15));
        *embedding++ = (uint8_t)(LOWEST + STEP / 2 + STEP * (slot[at] >> 4));
    }
}

unsigned popword_spot_speech_level(const popword_spot_history *self, int first, int end) {
    unsigned peak = 0;
    unsigned later = 0;
    for (; first < end; first++) {
        bool speech = popword_spot_pause_at(self, first) <= PAUSE_ZERO;
        unsigned level = speech ? popword_spot_level_at(self, first) : 0;
        peak = max_u32(peak, min_u32(level, later));
        later = level;
    }
    return peak;
}
