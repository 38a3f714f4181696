/* Runs the first stages in order: the filterbank every 10 ms, and the features and the encoder
 * every 20 ms. The endpointer runs beside them, for the meter and for takes to enrol. */
#include "spot_stages.h"

void popword_spot_restart(popword_spotter *spotter) {
    popword_spot_encoder *encoder = &spotter->encoder;
    popword_spot_decision *decision = &spotter->decision;
    clear_stream(&spotter->engine);
    popword_spot_restart_features(&spotter->features);
    popword_clear(encoder->window, sizeof encoder->window);
    encoder->started = false;
    spotter->frame.count = spotter->frame.coded = encoder->phase = spotter->drained_frames = 0;
    spotter->matched_bytes = UINT32_MAX; /* so that the next frame clears every path */
    decision->best.word = decision->best.nearest = spotter->missed.nearest = POPWORD_NO_WORD;
    decision->wake_level = 0;
    bool waits =
        spotter->settings[SPOT_WAKE_COUNT] || decision->opening_frames != POPWORD_SPOT_ALWAYS_OPEN;
    decision->open_frames = waits ? 0 : POPWORD_SPOT_ALWAYS_OPEN;
}

bool popword_spot_encode_queued(popword_spotter *spotter, bool end) {
    bool passed = false;
    const uint8_t *slot = popword_spot_pop(&spotter->features, end, &passed);
    if (slot) {
        popword_spot_encode_slot(&spotter->encoder, &spotter->kernels, slot, passed,
                                 &spotter->frame);
        if (spotter->follow_take) {
            spotter->follow_take(&spotter->take, &spotter->frame);
        }
    }
    return slot != NULL;
}

/* A frame may leave the queue with either half, which is how the encoder catches up. */
bool popword_spot_encode(popword_spotter *spotter, const int16_t **samples, size_t *count) {
    popword_engine *engine = &spotter->engine;
    popword_spot_features *features = &spotter->features;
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
        if (spotter->keep_take) {
            spotter->keep_take(spotter);
        }
        engine->utterance.level = 0; /* so that popword_enrol itself has no take to add */
    }
    if (features->has_first) {
        popword_spot_push(features, features->first, bank->energy);
    } else {
        popword_copy(features->first, bank->energy, sizeof features->first);
    }
    features->has_first = !features->has_first;
    return popword_spot_encode_queued(spotter, false);
}

bool popword_spot(popword_spotter *spotter, const int16_t **samples, size_t *count,
                  popword_result *result) {
    while (*count) {
        if (popword_spot_encode(spotter, samples, count) && spotter->match(spotter, result)) {
            return true;
        }
    }
    return false;
}

bool popword_spot_drain(popword_spotter *spotter) {
    popword_spot_features *features = &spotter->features;
    bool whole = features->halves == 1;
    while (!popword_spot_encode_queued(spotter,
                                       spotter->drained_frames == POPWORD_SPOT_DRAINED_FRAMES)) {
        if (spotter->drained_frames == POPWORD_SPOT_DRAINED_FRAMES) {
            return false;
        }
        spotter->drained_frames++;
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            features->first[band] = features->levels.noise[band] >> (whole ? 1 : 1 + FINE_BITS);
        }
        popword_spot_push(features, features->first, features->first);
    }
    if (!whole && !features->queued && spotter->drained_frames == POPWORD_SPOT_DRAINED_FRAMES) {
        spotter->frame.level = LAST_FRAME_LEVEL;
        spotter->frame.coded -= spotter->frame.code != POPWORD_SPOT_GATED;
        spotter->frame.code = POPWORD_SPOT_GATED;
    }
    return true;
}

bool popword_spot_flush(popword_spotter *spotter, popword_result *result) {
    while (popword_spot_drain(spotter)) {
        if (spotter->match(spotter, result)) {
            return true;
        }
    }
    uint8_t nearest = spotter->missed.nearest; /* the caller has yet to learn of a last refusal */
    popword_spot_restart(spotter);
    spotter->missed.nearest = nearest;
    return false;
}
