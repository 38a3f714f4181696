/* Runs the spotter's stages in order: the filterbank and the endpointer every 10 ms, and then the
 * normaliser, the gate, the encoder and the matching every 20 ms. */
#include "spot_stages.h"

void popword_spot_restart(popword_spotter *spotter) {
    popword_engine *engine = &spotter->engine;
    clear_stream(engine);
    popword_clear(&spotter->levels, sizeof spotter->levels);
    popword_clear(spotter->inputs, sizeof spotter->inputs);
    popword_clear(spotter->recent, (size_t)(spotter->gains - spotter->recent));
    spotter->encoder.started = spotter->matching_commands = false;
    popword_spot_clear_paths(spotter, 0);
    engine->result.word = engine->result.nearest = engine->result.runner_up = POPWORD_NO_WORD;
    engine->result.runner_up_distance = POPWORD_NO_DISTANCE;
    spotter->coded = spotter->drained_frames = spotter->wake_level = 0;
    spotter->open_frames =
        spotter->settings[SPOT_WAKE_COUNT] || spotter->opening_frames != POPWORD_SPOT_ALWAYS_OPEN
            ? 0
            : POPWORD_SPOT_ALWAYS_OPEN;
    spotter->gate_frames = spotter->settings[SPOT_HANG];
}

void popword_spot_encode_frame(popword_spotter *spotter, const uint32_t *first,
                               const uint32_t *second) {
    unsigned count = frame_inputs(spotter);
    uint8_t *inputs = spotter->inputs;
    popword_copy(inputs, inputs + count, (POPWORD_SPOT_SPAN - 1) * count);
    popword_spot_normalise(&spotter->levels, spotter->encoder.halves, first, second,
                           inputs + (POPWORD_SPOT_SPAN - 1) * count);
    spotter->code = popword_spot_gate(spotter, first, second)
                        ? (uint16_t)popword_spot_zones(spotter)
                        : POPWORD_SPOT_GATED;
}

bool popword_spot_encode(popword_spotter *spotter, const int16_t **samples, size_t *count) {
    popword_engine *engine = &spotter->engine;
    popword_filterbank *bank = &engine->filterbank;
    const uint8_t *rom = spotter->rom.image;
    size_t used = popword_filterbank_push(bank, rom, *samples, *count, spotter->kernels.filter);
    *samples += used;
    *count -= used;
    if (bank->filled) {
        return false;
    }
    bool clipped = bank->peak >= POPWORD_CLIP_LEVEL;
    engine->clipped_frames += clipped;
    if (popword_endpointer_push(&engine->endpointer, rom, bank->energy, clipped,
                                &engine->utterance)) {
        popword_spot_keep_take(spotter);
    }
    if (engine->endpointer.frame & 1) {
        return false;
    }
    popword_spot_encode_frame(spotter, engine->endpointer.partial, bank->energy);
    if (spotter->take) {
        popword_spot_note_direction(spotter);
    }
    return true;
}

bool popword_spot(popword_spotter *spotter, const int16_t **samples, size_t *count,
                  popword_result *result) {
    while (*count) {
        if (popword_spot_encode(spotter, samples, count) && popword_spot_match(spotter, result)) {
            return true;
        }
    }
    return false;
}

bool popword_spot_drain(popword_spotter *spotter) {
    if (spotter->drained_frames == POPWORD_SPOT_DRAINED_FRAMES) {
        return false;
    }
    uint32_t *quiet = spotter->engine.filterbank.energy;
    spotter->drained_frames++;
    spotter->engine.endpointer.frame = (spotter->engine.endpointer.frame | 1) + 1;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        quiet[band] = spotter->levels.noise[band] >> (spotter->phrases ? 1 + FINE_BITS : 1);
    }
    popword_spot_encode_frame(spotter, quiet, quiet);
    if (spotter->phrases && spotter->drained_frames == POPWORD_SPOT_DRAINED_FRAMES) {
        spotter->code = POPWORD_SPOT_GATED;
        spotter->level = LAST_FRAME_LEVEL;
    }
    return true;
}

bool popword_spot_flush(popword_spotter *spotter, popword_result *result) {
    while (popword_spot_drain(spotter)) {
        if (popword_spot_match(spotter, result)) {
            return true;
        }
    }
    popword_spot_restart(spotter);
    return false;
}
