/* The search and the verifier on one phrase, for thresholds, for training and for pictures. It has
 * state of its own, so many threads may use one spotter at once. */
#include <stdlib.h>
#include <string.h>

#include "../src/streaming/spot_rows.h"
#include "spot_recorded.h"

typedef char popword_counts_agree[POPWORD_SPOT_SUMMARY_INPUTS == SUMMARY_INPUTS &&
                                          POPWORD_SPOT_ROW_INPUTS == ROW_INPUTS
                                      ? 1
                                      : -1];

enum { MOST_FRAMES = 32 + 5 * POPWORD_SPOT_MOST_UNITS / 2 };

typedef struct {
    popword_spot_kernels kernels;
    popword_spot_search search;
    popword_spot_verifier verifier;
    popword_spot_phrase phrase;
    popword_engine words;
    const uint8_t *rows;
    size_t row_bytes, remembered; /* the rows that the history has been given */
    popword_path paths[POPWORD_SPOT_MOST_UNITS];
    uint32_t scratch[2 * POPWORD_SPOT_MOST_UNITS];
    uint8_t settings[SPOT_SENSITIVITIES], rules[RULE_PAUSE_UNIT];
    uint8_t gains[POPWORD_SPOT_MOST_UNITS], activations[8 * MOST_VERIFIER_UNITS];
    uint8_t steps[MOST_FRAMES * STEP_BYTES];
    uint8_t slots[MOST_FRAMES * (HISTORY_EMBEDDING + POPWORD_SPOT_MOST_OUTPUTS / 2)];
} examiner;

static examiner *new_examiner(const popword_spotter *spotter, const popword_spot_query *query,
                              const uint8_t *rows) {
    examiner *self = spotter->search.phrases ? calloc(1, sizeof *self) : NULL;
    uint32_t bytes = (uint32_t)query->phrase_bytes;
    if (!self || !bytes ||
        popword_spot_read_phrase(query->phrase, bytes, spotter->encoder.outputs, &self->phrase) !=
            bytes ||
        self->phrase.word == POPWORD_NO_WORD) {
        free(self);
        return NULL;
    }
    self->phrase.wake = query->wake;
    self->rows = rows;
    self->row_bytes = popword_spot_row_bytes(spotter);
    self->kernels = spotter->kernels;
    self->kernels.scratch = self->scratch;
    memcpy(self->settings, spotter->settings, sizeof self->settings);
    memcpy(self->rules, spotter->search.rules, sizeof self->rules);
    self->settings[SPOT_WAKE_COUNT] = query->wake ? POPWORD_MAX_WORDS : 0;
    self->rules[RULE_LEAST_GAIN] = (uint8_t)query->least_gain;
    self->search = (popword_spot_search){.settings = self->settings,
                                         .rules = self->rules,
                                         .phrases = query->phrase,
                                         .phrases_end = query->phrase + bytes,
                                         .words = &self->words,
                                         .paths = self->paths,
                                         .gains = self->gains,
                                         .outputs = spotter->encoder.outputs};
    self->verifier = spotter->verifier;
    self->verifier.steps = self->steps;
    self->verifier.activations = self->activations;
    popword_spot_history *history = &self->verifier.history;
    history->slots = self->slots;
    history->newest = 0;
    history->capacity =
        (uint16_t)max_u32(history->capacity, history_frames(query->phrase[PHRASE_STATES]));
    popword_spot_forget_speech(history, 0);
    return self;
}

/* Few frames are ever verified, so the history is given only those before row `end`. */
static void remember_up_to(examiner *self, size_t end) {
    popword_spot_history *history = &self->verifier.history;
    if (end < self->remembered) {
        self->remembered = 0;
        popword_spot_forget_speech(history, 0);
    }
    size_t first = end;
    for (unsigned left = history->capacity; left && first > self->remembered;) {
        left -= is_coded(self->rows + --first * self->row_bytes);
    }
    popword_spot_frame frame = {.outputs = self->search.outputs};
    for (; first < end; first++) {
        read_row(&frame, self->rows + first * self->row_bytes);
        if (frame.code != POPWORD_SPOT_GATED) {
            popword_spot_remember(history, &frame);
        }
    }
    self->remembered = end;
}

int64_t popword_spot_examine(const popword_spotter *spotter, const popword_spot_query *query,
                             const uint8_t *rows, size_t frames, popword_spot_finding *findings,
                             size_t capacity) {
    examiner *self = new_examiner(spotter, query, rows);
    if (!self) {
        return -1;
    }
    popword_spot_frame frame = {.outputs = self->search.outputs};
    popword_spot_restart_search(&self->search, &frame, true, 0);
    size_t found = 0;
    for (size_t at = 0; at < frames && found < capacity; at++) {
        popword_spot_candidate candidate;
        read_row(&frame, rows + at * self->row_bytes);
        popword_spot_search_frame(&self->search, &self->kernels, &frame, true);
        if (popword_spot_take_candidate(&self->search, &candidate)) {
            remember_up_to(self, at + 1);
            popword_spot_verdict verdict =
                popword_spot_verify(&self->verifier, &self->kernels, &candidate, frame.coded, 0);
            findings[found++] =
                (popword_spot_finding){(uint32_t)(at + 1 - candidate.waited), candidate.frames,
                                       candidate.evidence, verdict.distance, verdict.level};
        }
    }
    free(self);
    return (int64_t)found;
}

bool popword_spot_measure(const popword_spotter *spotter, const popword_spot_query *query,
                          const uint8_t *rows, size_t frames, const popword_spot_finding *findings,
                          size_t count, uint8_t *numbers) {
    examiner *self = new_examiner(spotter, query, rows);
    if (!self) {
        return false;
    }
    size_t wait = self->settings[query->wake ? SPOT_WAKE_WAIT : SPOT_COMMAND_WAIT];
    size_t row_bytes = term_inputs(self->search.outputs);
    size_t bytes = SUMMARY_INPUTS + query->phrase[PHRASE_SOUNDS] * row_bytes;
    memset(numbers, 0, count * bytes);
    for (; count; count--, findings++, numbers += bytes) {
        size_t end = findings->end + wait < frames ? findings->end + wait : frames;
        uint32_t coded = 0;
        for (size_t at = findings->end; at < end; at++) {
            coded += is_coded(rows + at * self->row_bytes);
        }
        remember_up_to(self, end);
        popword_spot_candidate candidate = {self->phrase, findings->evidence, 0, findings->frames,
                                            0};
        popword_spot_alignment alignment;
        if (popword_spot_align(&self->verifier, &self->kernels, &candidate, coded, &alignment)) {
            popword_spot_summarise(&alignment, candidate.evidence, 0, numbers);
            popword_spot_measure_edges(&alignment, numbers);
            while (alignment.sounds_left) {
                popword_spot_next_row(&alignment, true,
                                      numbers + SUMMARY_INPUTS +
                                          (alignment.sounds_left - 1) * row_bytes);
            }
        }
    }
    free(self);
    return true;
}
