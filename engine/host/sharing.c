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

static void set_take(popword_engine *engine, const uint16_t *bits, uint32_t floor,
                     uint8_t clipped_frames) {
    engine->utterance.floor = floor;
    engine->utterance.clipped_frames = clipped_frames;
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
        engine->zones.bits[frame] = bits[frame] & CODE_MASK;
    }
}

popword_status popword_enrol_heard(popword_engine *engine, const char *name, const uint16_t *bits,
                                   uint32_t level, uint32_t floor, uint8_t clipped_frames) {
    set_take(engine, bits, floor, clipped_frames);
    engine->utterance.level = level;
    return popword_enrol(engine, name);
}

void popword_spot_fork(popword_spotter *fork, const popword_spotter *spotter) {
    popword_fork(&fork->engine, &spotter->engine);
    popword_copy(fork->decision.sensitivities, spotter->decision.sensitivities, POPWORD_MAX_WORDS);
    fork->decision.opening_frames = spotter->decision.opening_frames;
}

void popword_spot_set_take(popword_spotter *spotter, const uint16_t *bits, uint32_t level,
                           uint32_t floor, uint8_t clipped_frames, uint8_t pace,
                           const uint8_t *directions, size_t bytes, uint8_t word) {
    set_take(&spotter->engine, bits, floor, clipped_frames);
    spotter->take.level = level;
    spotter->take.pace = pace & 15;
    spotter->take.word = word;
    if (spotter->take.directions) {
        unsigned outputs = spotter->encoder.outputs;
        spotter->take.rows = (uint8_t)min_u32((uint32_t)(bytes / outputs), POPWORD_SPOT_TAKE_ROWS);
        popword_copy(spotter->take.directions, directions, (size_t)spotter->take.rows * outputs);
    }
}
