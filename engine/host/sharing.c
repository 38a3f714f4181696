/* What one engine takes over from another. A device has only one. */
#include "kernels.h"

void popword_fork(popword_engine *fork, const popword_engine *engine) {
    fork->sensitivity = engine->sensitivity;
    popword_copy(fork->inactive, engine->inactive, sizeof fork->inactive);
    if (engine->enrolment) {
        popword_copy(fork->enrolment, engine->enrolment,
                     ENROLMENT_RECORDS + engine->enrolled_bytes);
        fork->enrolled_bytes = engine->enrolled_bytes;
    }
}

popword_status popword_enrol_heard(popword_engine *engine, const char *name, const uint16_t *bits,
                                   uint32_t level, uint32_t floor, uint8_t clipped_frames) {
    engine->utterance.level = level;
    engine->utterance.floor = floor;
    engine->utterance.clipped_frames = clipped_frames;
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
        engine->zones.bits[frame] = bits[frame] & ((1U << POPWORD_BANDS) - 1);
    }
    return popword_enrol(engine, name);
}
