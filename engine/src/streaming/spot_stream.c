/* Runs the spotter's stages in order, and spares the zones and the matching in a quiet room.
 *
 * The gate has two thresholds over the noise of the low and of the high bands: a higher one opens
 * it, and a lower one keeps it open. While it is shut the later stages stand still, so that to them
 * a long silence is a short one. */
#include "spot_stages.h"

void popword_spot_restart(popword_spotter *spotter) {
    popword_engine *engine = &spotter->engine;
    popword_clear(&engine->filterbank, sizeof engine->filterbank);
    popword_clear(&engine->endpointer, sizeof engine->endpointer);
    popword_clear(&spotter->levels, sizeof spotter->levels);
    popword_clear(spotter->inputs, sizeof spotter->inputs);
    popword_clear(spotter->cursors, sizeof spotter->cursors);
    popword_clear(spotter->history, (size_t)(spotter->paths - spotter->history));
    popword_spot_clear_paths(spotter, 0);
    engine->result.word = engine->result.runner_up = POPWORD_NO_WORD;
    engine->result.runner_up_distance = POPWORD_NO_DISTANCE;
    spotter->coded = spotter->open_frames = spotter->drained_frames = 0;
    spotter->gate_frames = spotter->settings[SPOT_HANG];
    spotter->sound.sounding = false;
}

static bool passes_gate(popword_spotter *spotter, const uint32_t *energy) {
    popword_endpointer *ends = &spotter->engine.endpointer;
    const uint8_t *rom = spotter->rom.image;
    ends->level[0] = ends->level[1] = ends->floor[0] = ends->floor[1] = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        unsigned group = band >= rom[ROM_LOW_BANDS];
        ends->level[group] += energy[band];
        ends->floor[group] += spotter->levels.noise[band];
    }
    uint32_t factor_q4 =
        spotter->settings[spotter->gate_frames ? SPOT_STAYING_Q4 : SPOT_OPENING_Q4];
    spotter->gate_frames = (uint8_t)(spotter->gate_frames - (spotter->gate_frames != 0));
    bool loud = false;
    for (unsigned group = 0; group < 2; group++) {
        ends->floor[group] = max_u32(ends->floor[group], read_u16(rom + ROM_MIN_FLOOR));
        if (ends->level[group] > (ends->floor[group] >> 4) * factor_q4) {
            loud = true;
        }
    }
    if (loud) { /* it takes a few frames to earn the whole hang, so that a tick costs little */
        uint32_t hang = spotter->settings[SPOT_HANG];
        spotter->gate_frames = (uint8_t)min_u32(spotter->gate_frames + hang / 4 + 1, hang);
    }
    return spotter->gate_frames != 0;
}

static void encode_frame(popword_spotter *spotter, const uint32_t *energy) {
    uint8_t *inputs = (uint8_t *)spotter->inputs;
    popword_copy(inputs, inputs + POPWORD_SPOT_INPUTS, FIRST_INPUTS - POPWORD_SPOT_INPUTS);
    popword_spot_normalise(&spotter->levels, 1, energy, energy,
                           spotter->inputs[POPWORD_SPOT_SPAN - 1]);
    spotter->code = POPWORD_SPOT_GATED;
    if (passes_gate(spotter, energy)) {
        spotter->code = (uint16_t)popword_spot_zones(spotter);
        popword_spot_follow_sound(spotter);
    }
}

bool popword_spot_encode(popword_spotter *spotter, const int16_t **samples, size_t *count) {
    popword_engine *engine = &spotter->engine;
    popword_filterbank *bank = &engine->filterbank;
    size_t used = popword_filterbank_push(bank, spotter->rom.image, *samples, *count);
    *samples += used;
    *count -= used;
    if (bank->filled) {
        return false;
    }
    if (bank->peak >= POPWORD_CLIP_LEVEL) {
        engine->clipped_frames++;
        spotter->sound.clipped_frames++;
    }
    uint32_t *energy = engine->endpointer.partial;
    if (!(engine->endpointer.frame++ & 1)) {
        popword_copy(energy, bank->energy, sizeof bank->energy);
        return false;
    }
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        energy[band] = (energy[band] + bank->energy[band]) >> 1;
    }
    encode_frame(spotter, energy);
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
    uint32_t *quiet = spotter->engine.endpointer.partial;
    spotter->drained_frames++;
    spotter->engine.endpointer.frame = (spotter->engine.endpointer.frame | 1) + 1;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        quiet[band] = spotter->levels.noise[band] >> 1;
    }
    encode_frame(spotter, quiet);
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
