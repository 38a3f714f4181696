/* What the verifier reads of a sentence's words, for training. */
#include <stdlib.h>
#include <string.h>

#include "../src/streaming/spot_grammar.h"
#include "spot_recorded.h"

typedef char popword_word_counts_agree
    [POPWORD_SPOT_WORD_INPUTS == WORD_INPUTS && POPWORD_SPOT_ANY_SOUNDS == ANY_SOUNDS ? 1 : -1];

enum { MOST_FRAMES = 1000, SLOT_BYTES = HISTORY_EMBEDDING + POPWORD_SPOT_MOST_OUTPUTS / 2 };

/* A device judges each word as it goes. Here they are measured at the end, from a longer history.
 */
typedef struct {
    uint8_t slots[MOST_FRAMES * SLOT_BYTES], steps[MOST_FRAMES * STEP_BYTES];
} long_memory;

static size_t measure_words(popword_sentences *self, uint8_t *numbers, size_t capacity) {
    size_t used = 0;
    for (unsigned at = self->traced_words; at--;) {
        popword_measured_word word;
        const popword_link *link = self->heard + at;
        if (!popword_spot_measure_word(self, link, at + 1 < self->traced_words ? link + 1 : NULL,
                                       !at, &word)) {
            return 0;
        }
        size_t bytes = 1 + WORD_INPUTS + word.alignment.sounds_left * (size_t)ROW_INPUTS;
        if (bytes > capacity - used) {
            return 0;
        }
        numbers[used] = (uint8_t)word.alignment.sounds_left;
        memcpy(numbers + used + 1, word.summary, WORD_INPUTS);
        for (uint8_t *row = numbers + (used += bytes); word.alignment.sounds_left;) {
            popword_spot_next_row(&word.alignment, false, row -= ROW_INPUTS);
        }
    }
    return used;
}

size_t popword_spot_measure_refusal(popword_spotter *spotter, const uint8_t *rows, size_t *frames,
                                    uint8_t *numbers, size_t capacity) {
    popword_sentences *sentences = spotter->sentences;
    long_memory *memory = sentences ? calloc(1, sizeof *memory) : NULL;
    if (!memory) {
        return 0;
    }
    popword_spot_verifier own = spotter->verifier;
    spotter->verifier.steps = memory->steps;
    spotter->verifier.history.slots = memory->slots;
    spotter->verifier.history.capacity = MOST_FRAMES;
    popword_spot_restart(spotter);
    sentences->missed = false;
    size_t used = 0;
    for (popword_result result; used < *frames && !sentences->missed; used++) {
        read_row(&spotter->frame, rows + used * popword_spot_row_bytes(spotter));
        spotter->match(spotter, &result);
    }
    *frames = used;
    size_t bytes = sentences->missed ? measure_words(sentences, numbers, capacity) : 0;
    spotter->frame.embedding = spotter->encoder.embeddings;
    spotter->verifier = own;
    free(memory);
    return bytes;
}
