/* The calls with which firmware steers a spotter between two frames. */
#include "spot_stages.h"

bool popword_spot_is_wake(const popword_spotter *spotter, unsigned word) {
    return popword_spot_wakes(&spotter->search, word);
}

void popword_spot_open_commands(popword_spotter *spotter) {
    popword_spot_decision *decision = &spotter->decision;
    decision->reopened |= !decision->open_frames;
    decision->open_frames = decision->opening_frames;
    decision->wake_level = 0;
}

void popword_spot_close_commands(popword_spotter *spotter) {
    popword_spot_decision *decision = &spotter->decision;
    decision->open_frames = 0;
    decision->closed = true;
    if (!decision->candidate.phrase.wake) {
        decision->best.word = POPWORD_NO_WORD;
    }
}

void popword_spot_set_open_frames(popword_spotter *spotter, unsigned frames) {
    spotter->decision.opening_frames = (uint16_t)min_u32(frames, POPWORD_SPOT_ALWAYS_OPEN);
}

bool popword_spot_commands_open(const popword_spotter *spotter) {
    return spotter->decision.open_frames != 0;
}

void popword_spot_set_sensitivity(popword_spotter *spotter, unsigned word, unsigned sensitivity) {
    uint8_t value = (uint8_t)min_u32(sensitivity, POPWORD_MAX_SENSITIVITY);
    if (word == POPWORD_ALL_WORDS) {
        popword_fill(spotter->decision.sensitivities, value, POPWORD_MAX_WORDS);
    } else if (word < POPWORD_MAX_WORDS) {
        spotter->decision.sensitivities[word] = value;
    }
}

size_t popword_spot_memory_bytes(const popword_spotter *spotter) {
    return spotter->memory_bytes;
}

size_t popword_spot_cache_layers(popword_spotter *spotter, void *memory, size_t memory_bytes) {
    popword_spot_encoder *encoder = &spotter->encoder;
    encoder->cached_bytes =
        memory_bytes < encoder->weight_bytes ? (uint32_t)memory_bytes : encoder->weight_bytes;
    popword_copy(memory, encoder->weights, encoder->cached_bytes);
    encoder->cached = (const uint8_t *)memory;
    return encoder->cached_bytes;
}

size_t popword_spot_cache_encoder(popword_spotter *spotter, void *memory, size_t memory_bytes) {
    bool fits = memory_bytes >= spotter->encoder.weight_bytes;
    return fits ? popword_spot_cache_layers(spotter, memory, memory_bytes) : 0;
}
