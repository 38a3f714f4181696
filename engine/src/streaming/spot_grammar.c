/* Validates a grammar and lays out its decoder's memory, so that the decoder has nothing to check.
 * A graph may even have loops, since the decoder's work and memory are bounded anyway. */
#include "spot_grammar.h"
#include "spot_loading.h"

static bool find_tables(const uint8_t *head, uint32_t size, unsigned outputs,
                        const uint8_t *tables[TABLES]) {
    static const uint8_t row_bytes[TABLES] = {4, 4, 4, 4, 8, 10, 2, 0, 1, 1};
    uint32_t at = GRAMMAR_TABLES;
    for (unsigned table = 0; table < TABLES && at <= size; table++) {
        tables[table] = head + at;
        at += read_u16(head + 2 * table) *
              (table == GROUPS ? dense_bytes(outputs, GROUP_STATES) : row_bytes[table]);
    }
    return at == size;
}

/* Whether the field at `offset` of each row is under `limit`, or else NONE where that `may` be. */
static bool all_under(const uint8_t *rows, uint32_t count, unsigned row_bytes, uint32_t limit,
                      bool may_be_none) {
    for (; count; count--, rows += row_bytes) {
        if (read_u16(rows) >= limit && !(may_be_none && read_u16(rows) == NONE)) {
            return false;
        }
    }
    return true;
}

/* Words and nodes have one more row, which ends the last one. */
static bool runs_rise(const uint8_t *rows, uint32_t count, uint32_t least, uint32_t most,
                      uint32_t end) {
    for (; count > 1; count--, rows += 4) {
        if (read_u16(rows + 4) - read_u16(rows) - least > most - least) {
            return false;
        }
    }
    return read_u16(rows) <= end;
}

static bool tables_valid(const uint8_t *head, const uint8_t *const t[TABLES], unsigned word_count) {
    uint32_t n[TABLES];
    for (unsigned table = 0; table < TABLES; table++) {
        n[table] = read_u16(head + 2 * table);
    }
    if (n[WORDS] < 2 || n[NODES] < 2 || !n[ENDINGS] || !n[TEXTS] || t[TEXTS][n[TEXTS] - 1] ||
        n[WORDS] - 1 + FILLER_STATES > GROUP_STATES * n[GROUPS] ||
        read_u16(t[VALUES] - 2) & FLAG_GOES_ON || n[SLOTS] > 255) {
        return false;
    }
    for (const uint8_t *row = t[ENDINGS]; row != t[VALUES]; row += 8) {
        bool fixes_slot = read_u16(row + 2 * ENDING_SLOT) != NONE;
        if (fixes_slot && read_u16(row + 2 * ENDING_VALUE) >= n[VALUES]) {
            return false;
        }
    }
    return runs_rise(t[WORDS], n[WORDS], 1, POPWORD_SPOT_MOST_UNITS, GROUP_STATES * n[GROUPS]) &&
           runs_rise(t[NODES], n[NODES], 0, NONE, n[ARCS]) &&
           all_under(t[WORDS] + 2 * WORD_TEXT, n[WORDS], 4, n[TEXTS], false) &&
           all_under(t[ARCS] + 2 * ARC_LABEL, n[ARCS], 4, n[WORDS] - 1 + n[CALLS], false) &&
           all_under(t[ARCS] + 2 * ARC_TARGET, n[ARCS], 4, n[NODES] - 1, false) &&
           all_under(t[CALLS] + 2 * CALL_START, n[CALLS], 4, n[NODES] - 1, false) &&
           all_under(t[CALLS] + 2 * CALL_SLOT, n[CALLS], 4, n[SLOTS], true) &&
           all_under(t[ENDINGS] + 2 * ENDING_WORD, n[ENDINGS], 8, word_count, true) &&
           all_under(t[ENDINGS] + 2 * ENDING_SLOT, n[ENDINGS], 8, n[SLOTS], true) &&
           all_under(t[VALUES] + 2 * VALUE_TEXT, n[VALUES], 10, n[TEXTS], false) &&
           all_under(t[SLOTS], n[SLOTS], 2, n[TEXTS], false);
}

/* It works in the memory of the phrases' network, so it has as many units. */
static bool network_valid(const popword_spotter *spotter, const uint8_t *network, uint32_t size) {
    const uint8_t *phrases_network = spotter->verifier.network;
    for (unsigned layer = 0; layer < VERIFIER_LAYERS; layer++) {
        if (layer == size || network[layer] != phrases_network[layer]) {
            return false;
        }
    }
    return popword_spot_verifier_bytes(network, WORD_INPUTS) +
               dense_bytes(spotter->encoder.outputs, ANY_SOUNDS) ==
           size;
}

/* The same on every target, so that a host can tell a device what it needs. */
enum { POINTERS = TABLES + 14, STATE_BYTES = 5376 + 8 * POINTERS };
typedef char popword_sentences_fit[sizeof(popword_sentences) + 4 <= STATE_BYTES ? 1 : -1];

static void place(popword_spotter *spotter, const popword_spot_section *grammar, uint8_t *memory) {
    popword_sentences *self = (popword_sentences *)(void *)(memory + ((uintptr_t)memory & 4));
    popword_clear(self, sizeof *self);
    find_tables(self->head = grammar->content, grammar->size, spotter->encoder.outputs,
                self->tables);
    self->step = popword_spot_step_sentences;
    self->judge = popword_spot_judge_sentence;
    self->kernels = &spotter->kernels;
    self->frame = &spotter->frame;
    self->search = &spotter->search;
    self->verifier = &spotter->verifier;
    self->result.word = self->result.nearest = POPWORD_NO_WORD;
    self->pool = (uint8_t *)(self + 1);
    self->gains = self->pool + read_u16(self->head + GRAMMAR_POOL);
    self->scored = self->gains + GROUP_STATES * rows_in(self, GROUPS);
    spotter->sentences = self;
}

popword_status popword_spot_open_sentences(popword_spotter *spotter, const void *image, size_t size,
                                           void *memory, size_t memory_bytes) {
    popword_spot_loader loader;
    popword_status status =
        popword_spot_begin_loading(&loader, spotter, image, size, memory, memory_bytes);
    if (status == POPWORD_OK) {
        status = popword_spot_load_phrases(&loader, spotter);
    }
    if (status != POPWORD_OK) {
        return status;
    }
    const popword_spot_section *grammar = loader.sections + GRAMMAR;
    const uint8_t *head = grammar->content;
    const uint8_t *tables[TABLES];
    uint8_t *state = NULL;
    if (head) {
        if (grammar->size < GRAMMAR_TABLES ||
            !find_tables(head, grammar->size, spotter->encoder.outputs, tables) ||
            !tables_valid(head, tables, spotter->rom.word_count) ||
            !network_valid(spotter, tables[NETWORK], read_u16(head + 2 * NETWORK))) {
            return POPWORD_ERROR_MALFORMED;
        }
        state = popword_spot_allot(&loader, STATE_BYTES + read_u16(head + GRAMMAR_POOL) +
                                                (GROUP_STATES + 1) * read_u16(head + 2 * GROUPS));
    }
    status = popword_spot_end_loading(&loader, spotter);
    if (status == POPWORD_OK && state) {
        place(spotter, grammar, state);
    }
    return status;
}
