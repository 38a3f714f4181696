/* The sections of format 4: the encoder's table of layers, the phrases and the verifier. */
#include "spot_loading.h"
#include "spot_rows.h"

enum { SENTENCE_HISTORY_FRAMES = 176 }; /* a word is judged once later ones have settled it */

/* Returns POPWORD_ERROR_VERSION for a table that only a later engine could run. */
POPWORD_NOINLINE static popword_status read_table(popword_spot_encoder *encoder,
                                                  const popword_spot_section *table) {
    if (table->size < 2 * TABLE_ROW_BYTES) {
        return POPWORD_ERROR_MALFORMED;
    }
    const uint8_t *row = table->content;
    const uint8_t *last = row + table->size - TABLE_ROW_BYTES;
    encoder->inputs = POPWORD_SPOT_MOST_INPUTS;
    encoder->span = row[TABLE_SPAN];
    encoder->stride = row[TABLE_STRIDE];
    encoder->units = (uint16_t)read_u16(row + TABLE_WIDTH);
    encoder->first_offset = popword_read_u32(row + TABLE_OFFSET);
    encoder->last_offset = popword_read_u32(last + TABLE_OFFSET);
    bool known = row[TABLE_KIND] == KIND_INPUT && encoder->span - 1U < POPWORD_SPOT_MOST_SPAN &&
                 encoder->stride - 1U < 2 && encoder->units <= POPWORD_SPOT_MOST_WIDTH &&
                 last[TABLE_KIND] == KIND_OUTPUT && last[TABLE_SPAN] == 1;
    for (row += TABLE_ROW_BYTES; known && row < last; row += TABLE_ROW_BYTES) {
        known = row[TABLE_KIND] == KIND_BLOCK && row[TABLE_SPAN] == BLOCK_SPAN &&
                row[TABLE_STRIDE] == 1 && read_u16(row + TABLE_WIDTH) == encoder->units &&
                encoder->block_count < POPWORD_SPOT_MOST_BLOCKS;
        if (known) {
            popword_spot_block *block = encoder->blocks + encoder->block_count++;
            block->offset = popword_read_u32(row + TABLE_OFFSET);
            block->dilation = row[TABLE_DILATION];
            block->shift = row[TABLE_SHIFT];
        }
    }
    uint32_t width = read_u16(last + TABLE_WIDTH);
    uint32_t outputs = width >> (encoder->stride == 2);
    if (!known || outputs > POPWORD_SPOT_MOST_OUTPUTS) {
        return POPWORD_ERROR_VERSION;
    }
    encoder->outputs = (uint8_t)outputs;
    bool whole = row == last && outputs * encoder->stride == width && outputs % WEIGHED_UNITS == 0;
    return whole && outputs >= LEAST_OUTPUTS ? POPWORD_OK : POPWORD_ERROR_MALFORMED;
}

/* Returns the states of the longest phrase, or 0 if the section is malformed. */
static unsigned place_search(popword_spot_loader *loader, popword_spotter *spotter) {
    const popword_spot_section *section = loader->sections + PHRASES;
    popword_spot_search *search = &spotter->search;
    unsigned outputs = search->outputs = spotter->encoder.outputs;
    uint32_t at = RULE_PAUSE_UNIT + dense_bytes(outputs, 1);
    if (section->size < at || section->content[RULE_LOOK_BACK] > POPWORD_SPOT_MOST_LOOK_BACK) {
        return 0;
    }
    search->rules = section->content;
    search->phrases = section->content + at;
    search->phrases_end = section->content + section->size;
    unsigned longest = 1;
    uint32_t states = 0;
    for (uint32_t bytes = 0; at != section->size; at += bytes) {
        popword_spot_phrase phrase;
        bytes =
            popword_spot_read_phrase(section->content + at, section->size - at, outputs, &phrase);
        if (!bytes || phrase.word >= spotter->rom.word_count) {
            return 0;
        }
        states += phrase.head[PHRASE_STATES];
        longest = max_u32(longest, phrase.head[PHRASE_STATES]);
    }
    search->paths =
        (popword_path *)(void *)popword_spot_allot(loader, states * (uint32_t)sizeof(popword_path));
    return longest;
}

static bool place_verifier(popword_spot_loader *loader, popword_spotter *spotter, unsigned states) {
    const popword_spot_section *section = loader->sections + VERIFIER;
    popword_spot_verifier *verifier = &spotter->verifier;
    popword_spot_history *history = &verifier->history;
    if (section->size < VERIFIER_LAYERS ||
        popword_spot_verifier_bytes(section->content, SUMMARY_INPUTS) != section->size) {
        return false;
    }
    verifier->network = section->content;
    history->pause_unit = spotter->search.rules + RULE_PAUSE_UNIT;
    history->lag = spotter->settings[SPOT_LAG];
    history->slot_bytes = (uint8_t)(HISTORY_EMBEDDING + spotter->encoder.outputs / 2);
    uint32_t least = loader->sections[GRAMMAR].content ? SENTENCE_HISTORY_FRAMES : 0;
    history->capacity = (uint16_t)max_u32(history_frames(states), least);
    history->slots = popword_spot_allot(loader, (uint32_t)history->capacity * history->slot_bytes);
    verifier->steps = popword_spot_allot(loader, (uint32_t)history->capacity * STEP_BYTES);
    return true;
}

popword_status popword_spot_load_phrases(popword_spot_loader *self, popword_spotter *spotter) {
    popword_status status = self->version == POPWORD_SPOT_ROM_VERSION
                                ? read_table(&spotter->encoder, self->sections + TABLE)
                                : POPWORD_ERROR_VERSION;
    if (status != POPWORD_OK) {
        return status;
    }
    unsigned longest = place_search(self, spotter);
    if (!longest || spotter->rom.template_count || !place_verifier(self, spotter, longest)) {
        return POPWORD_ERROR_MALFORMED;
    }
    unsigned outputs = spotter->encoder.outputs;
    if (self->sections[PREDECESSOR].size == PREDECESSOR_MAP + dense_bytes(outputs, outputs)) {
        spotter->predecessor = self->sections[PREDECESSOR].content;
    }
    const uint8_t *network = spotter->verifier.network;
    uint32_t gains = max_u32(longest + GROUP_STATES, POPWORD_SPOT_TAKE_ROWS);
    uint32_t widest = max_u32(3U * network[VERIFIER_ROW_UNITS],
                              2U * network[VERIFIER_MIXED_UNITS] + MOST_SUMMARY_INPUTS);
    if (!popword_spot_place_encoder(self, spotter, max_u32(gains, activation_bytes(network)),
                                    widest)) {
        return POPWORD_ERROR_MALFORMED;
    }
    spotter->search.gains = spotter->verifier.activations = spotter->encoder.branch;
    popword_spot_features *features = &spotter->features;
    features->halves = 2;
    features->earned_frames = spotter->search.rules[RULE_EARNED_FRAMES];
    features->look_back = spotter->search.rules[RULE_LOOK_BACK];
    features->queue = popword_spot_allot(self, (features->look_back + 1U) * slot_bytes(features));
    spotter->match = popword_spot_match;
    return POPWORD_OK;
}

popword_status popword_spot_open_phrases(popword_spotter *spotter, const void *image, size_t size,
                                         void *memory, size_t memory_bytes) {
    popword_spot_loader loader;
    popword_status status =
        popword_spot_begin_loading(&loader, spotter, image, size, memory, memory_bytes);
    if (status == POPWORD_OK) {
        status = loader.sections[GRAMMAR].content ? POPWORD_ERROR_VERSION
                                                  : popword_spot_load_phrases(&loader, spotter);
    }
    return status == POPWORD_OK ? popword_spot_end_loading(&loader, spotter) : status;
}
