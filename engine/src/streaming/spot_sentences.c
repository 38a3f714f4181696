/* When a path through the grammar is a sentence, and what it says.
 *
 * A sentence that could go on is awaited for longer than a command. It is refused if a longer path
 * did clearly better and never came to an end, for then the speaker said something else or was cut
 * off. Its distance tells of its mean evidence and of its worst word, since one wrong word may well
 * be a wrong action. */
#include "spot_grammar.h"

enum { LONGEST_FRAMES = 650, GROWING_FRAMES = 3, SPARE_FRAMES = 25 };

static int32_t amount(const popword_sentences *self, unsigned field) {
    return EVIDENCE_STEP * self->head[field];
}

static uint32_t frames_since(const popword_spotter *spotter, const popword_link *first) {
    return (uint16_t)(spotter->engine.endpointer.frame / 2 - first->end) + (uint32_t)first->frames;
}

/* The first of the ending's intents that is switched on, or else its first. */
static uint32_t ending_to_take(const popword_spotter *spotter, uint32_t first, bool *active) {
    const popword_sentences *self = spotter->sentences;
    uint32_t row = first;
    do {
        uint32_t word = ending_field(self, row, ENDING_WORD);
        *active = word != NONE && is_active(spotter, word);
    } while (!*active && ending_field(self, row++, ENDING_GOES_ON));
    return *active ? row : first;
}

/* An intent that is switched off is not a candidate, but its evidence still outdoes the others. */
void popword_spot_consider_sentence(popword_spotter *spotter, const popword_token *token) {
    popword_sentences *self = spotter->sentences;
    uint32_t ending = field_of(self, NODES, token->node, NODE_END);
    bool active = false;
    if (token->call != NONE || ending >= rows_in(self, ENDINGS) ||
        token->evidence < amount(self, GRAMMAR_LEAST_EVIDENCE)) {
        return;
    }
    ending = ending_to_take(spotter, ending, &active);
    if (!active) {
        self->outdone = max_int(self->outdone, token->evidence);
        return;
    }
    const popword_link *first = self->links + token->history;
    while (first->before != NONE) {
        first = self->links + first->before;
    }
    uint32_t frames = frames_since(spotter, first);
    uint8_t record[RECORD_BITS];
    record[RECORD_WORD] = (uint8_t)ending_field(self, ending, ENDING_WORD);
    write_u16(record + RECORD_THRESHOLD, self->head[GRAMMAR_THRESHOLD]);
    popword_spot_find find = {record, 0, 0, 2 * frames, token->evidence};
    if (!popword_spot_is_wake(spotter, record[RECORD_WORD]) &&
        popword_spot_consider(spotter, &find)) {
        popword_spot_note_candidate(spotter, NULL, frames, token->evidence);
        self->candidate = token->history;
        self->candidate_ending = (uint16_t)ending;
        self->candidate_cost =
            (uint16_t)popword_spot_cost_before(spotter, record[RECORD_WORD], frames);
    }
}

static bool outgrown(const popword_spotter *spotter, int32_t evidence) {
    return evidence > spotter->candidate_evidence + amount(spotter->sentences, GRAMMAR_CUT_OFF);
}

bool popword_spot_await_sentence(popword_spotter *spotter) {
    popword_sentences *self = spotter->sentences;
    unsigned candidate = spotter->engine.result.word;
    unsigned hesitation = self->head[GRAMMAR_HESITATION];
    self->idle_frames = (uint16_t)(self->best > self->peak ? 0 : self->idle_frames + 1);
    self->peak = max_int(self->peak, self->best);
    bool waiting = candidate != POPWORD_NO_WORD && !popword_spot_is_wake(spotter, candidate);
    if (!waiting && self->idle_frames > hesitation) {
        bool under_way =
            self->best && self->best < self->peak && spotter->code != POPWORD_SPOT_GATED;
        if (under_way && spotter->pause <= PAUSE_ZERO) { /* a new try, after one that failed */
            self->peak = self->best;
            self->outdone = 0;
        } else {
            popword_spot_restart_sentences(spotter);
        }
    }
    if (!self->idle_frames && spotter->open_frames &&
        self->peak > 2 * amount(self, GRAMMAR_LEAST_EVIDENCE)) {
        spotter->open_frames = (uint16_t)max_u32(spotter->open_frames, hesitation);
    }
    if (!waiting) {
        return false;
    }
    if (self->idle_frames <
            (outgrown(spotter, self->best) ? hesitation : (unsigned)GROWING_FRAMES) &&
        self->best > spotter->candidate_evidence) {
        return true;
    }
    if (spotter->candidate_phrase) {
        return false;
    }
    const popword_link *last = self->links + self->candidate;
    uint32_t node = field_of(self, ARCS, last->call == NONE ? last->arc : last->call, ARC_TARGET);
    uint32_t inner = field_of(self, ARCS, last->arc, ARC_TARGET);
    bool may_go_on = field_of(self, NODES, node, NODE_FIRST_ARC) !=
                         field_of(self, NODES, node + 1, NODE_FIRST_ARC) ||
                     field_of(self, NODES, inner, NODE_FIRST_ARC) !=
                         field_of(self, NODES, inner + 1, NODE_FIRST_ARC);
    return may_go_on && spotter->waited_frames < self->head[GRAMMAR_WAIT];
}

/* The most by which a word, with the gap before it, falls short of 3/4 of the sentence's pace. The
 * last word comes first, and `mean` is three times the evidence of a frame. */
static int32_t worst_misfit(const popword_link *words, unsigned count, int32_t mean) {
    int32_t worst = 0;
    for (int32_t before = 0; count--; before = words[count].evidence) {
        worst =
            max_int(worst, (mean * words[count].frames >> 2) - (words[count].evidence - before));
    }
    return worst;
}

bool popword_spot_sentence_holds(popword_spotter *spotter, popword_result *result) {
    popword_sentences *self = spotter->sentences;
    if (outgrown(spotter, self->peak) || self->outdone > spotter->candidate_evidence) {
        return false;
    }
    if (spotter->candidate_phrase) {
        return true;
    }
    uint32_t frames = SPARE_FRAMES;
    unsigned count = 0;
    for (uint32_t at = self->candidate; at != NONE; at = self->links[at].before) {
        const popword_link *link = self->links + at;
        if (count == POPWORD_SPOT_MOST_SENTENCE_WORDS) {
            return false;
        }
        popword_copy(self->heard + count++, link, sizeof *link);
        frames += link->frames;
    }
    int32_t evidence = spotter->candidate_evidence - self->candidate_cost -
                       (int32_t)popword_spot_cost_after(spotter);
    uint32_t mean = popword_spot_divide(3 * (uint32_t)max_int(evidence, 0), frames);
    int32_t misfit =
        worst_misfit(self->heard, count, (int32_t)mean) * self->head[GRAMMAR_MISFIT_Q6] >> 6;
    result->distance = clamp_byte(NO_GAIN_DISTANCE - (int32_t)mean + misfit);
    bool holds =
        result->end - result->start <= 2 * LONGEST_FRAMES &&
        popword_spot_margin(spotter, result->word, result->threshold, result->distance) >= 0;
    self->heard_words = (uint16_t)(holds ? count : 0);
    self->heard_ending = self->candidate_ending;
    self->heard_at = spotter->engine.endpointer.frame;
    return holds;
}

void popword_spot_forget_sentence(popword_spotter *spotter) {
    spotter->sentences->heard_words = 0;
}

static const char *text_at(const popword_sentences *self, uint32_t offset) {
    return (const char *)self->tables[TEXTS] + offset;
}

bool popword_spot_sentence_word(const popword_spotter *spotter, unsigned index,
                                popword_sentence_word *word) {
    const popword_sentences *self = spotter->sentences;
    if (!self || index >= self->heard_words) {
        return false;
    }
    const popword_link *link = self->heard + self->heard_words - 1 - index;
    uint32_t ago =
        (uint16_t)(self->heard_at / 2 - link->end) + (uint32_t)spotter->settings[SPOT_LAG];
    word->number = (uint16_t)field_of(self, ARCS, link->arc, ARC_LABEL);
    word->text = text_at(self, field_of(self, WORDS, word->number, WORD_TEXT));
    word->end = self->heard_at - min_u32(self->heard_at, 2 * ago);
    word->start = word->end - min_u32(word->end, 2U * link->frames);
    return true;
}

static bool fill_slot(const popword_sentences *self, uint32_t number, uint32_t value,
                      popword_slot *slot) {
    const uint8_t *row = self->tables[VALUES] + 10 * value;
    slot->name = text_at(self, read_u16(self->tables[SLOTS] + 2 * number));
    slot->text = text_at(self, read_u16(row + 2 * VALUE_TEXT));
    slot->number = (int32_t)popword_read_u32(row + 2 * VALUE_NUMBER);
    slot->thousandths = (int16_t)read_i16(row + 2 * VALUE_THOUSANDTHS);
    slot->value = (uint16_t)value;
    slot->slot = (uint8_t)number;
    slot->is_text = !row[2 * VALUE_KIND];
    return true;
}

/* The last word within a list tells its value. */
static uint32_t said_slot(const popword_sentences *self, unsigned at, uint32_t *value) {
    const popword_link *link = self->heard + at;
    if (link->call == NONE || (at && link[-1].call == link->call)) {
        return NONE;
    }
    uint32_t call = field_of(self, ARCS, link->call, ARC_LABEL) - (rows_in(self, WORDS) - 1);
    *value = field_of(self, NODES, field_of(self, ARCS, link->arc, ARC_TARGET), NODE_END);
    return *value < rows_in(self, VALUES) ? field_of(self, CALLS, call, CALL_SLOT) : (uint32_t)NONE;
}

bool popword_spot_slot(const popword_spotter *spotter, unsigned index, popword_slot *slot) {
    const popword_sentences *self = spotter->sentences;
    uint8_t said[32];
    if (!self || !self->heard_words) {
        return false;
    }
    popword_clear(said, sizeof said);
    for (unsigned at = self->heard_words; at--;) {
        uint32_t value = 0;
        uint32_t number = said_slot(self, at, &value);
        if (number != NONE) {
            said[number >> 3] |= (uint8_t)(1U << (number & 7));
            if (!index--) {
                return fill_slot(self, number, value, slot);
            }
        }
    }
    uint32_t row = self->heard_ending;
    uint32_t intent = ending_field(self, row, ENDING_WORD);
    do {
        uint32_t number = ending_field(self, row, ENDING_SLOT);
        if (number != NONE && ending_field(self, row, ENDING_WORD) == intent &&
            !(said[number >> 3] >> (number & 7) & 1) && !index--) {
            return fill_slot(self, number, ending_field(self, row, ENDING_VALUE), slot);
        }
    } while (ending_field(self, row++, ENDING_GOES_ON));
    return false;
}

bool popword_spot_find_slot(const popword_spotter *spotter, unsigned number, popword_slot *slot) {
    for (unsigned index = 0; popword_spot_slot(spotter, index, slot); index++) {
        if (slot->slot == number) {
            return true;
        }
    }
    return false;
}
