/* When a path through the grammar is a sentence, and what it says.
 *
 * A sentence that could go on is awaited for longer than a command. It is refused if a longer path
 * did clearly better and never came to an end, for then the speaker said something else or was cut
 * off. Its distance tells of its mean evidence and of its worst word, since one wrong word may well
 * be a wrong action. Speech of about its loudness before or after it costs evidence, and so does
 * being much fainter than the wake phrase. */
#include "spot_grammar.h"

enum { LONGEST_FRAMES = 650, SPARE_FRAMES = 25, NO_GAIN_DISTANCE = 192 };
/* Levels have 8 steps an octave. */
enum { PAUSE_FRAMES = 12, EDGE_FRAMES = 3, PAUSE_RANGE = 26, MOST_SHORTFALL = 24 };
enum { WAKE_RANGE = 3, FAINT_COST = 16 };

static int32_t cost_of(unsigned cost, int shortfall) {
    return min_int(max_int(shortfall, 0), MOST_SHORTFALL) * (int32_t)cost;
}

static int32_t cost_of_speech(const popword_sentences *self, unsigned field, int first, int end) {
    unsigned nearby = popword_spot_speech_level(self->history, first, end);
    return nearby ? cost_of(self->head[field], (int)nearby + PAUSE_RANGE - self->level) : 0;
}

/* The first of the ending's intents that is switched on, or else NONE. */
static uint32_t ending_to_take(const popword_sentences *self, uint32_t row) {
    do {
        uint32_t word = ending_field(self, row, ENDING_WORD);
        if (word != NONE && is_active(self->search->words, word)) {
            return row;
        }
    } while (ending_field(self, row++, ENDING_GOES_ON));
    return NONE;
}

/* An intent that is switched off is not a candidate, but its evidence still outdoes the others. */
static void consider(popword_sentences *self, const popword_token *token, unsigned wake_level) {
    uint32_t ending = field_of(self, NODES, token->node, NODE_END);
    if (token->call != NONE || ending >= rows_in(self, ENDINGS) ||
        token->evidence < amount(self, GRAMMAR_LEAST_EVIDENCE)) {
        return;
    }
    ending = ending_to_take(self, ending);
    if (ending == NONE) {
        self->outdone = max_int(self->outdone, token->evidence);
        return;
    }
    unsigned word = ending_field(self, ending, ENDING_WORD);
    popword_spot_candidate *candidate = &self->candidate;
    if (word < self->search->settings[SPOT_WAKE_COUNT] ||
        (self->result.word != POPWORD_NO_WORD && token->evidence <= candidate->evidence)) {
        return;
    }
    const popword_link *first = self->links + token->history;
    while (first->before != NONE) {
        first = self->links + first->before;
    }
    int frames = (uint16_t)(self->frame->count - first->end) + first->frames;
    popword_spot_describe(&self->result, word, self->frame->count, self->history->lag,
                          2U * (unsigned)frames);
    self->result.threshold = self->head[GRAMMAR_THRESHOLD];
    candidate->phrase.word = (uint8_t)word;
    candidate->evidence = token->evidence;
    candidate->end = (uint16_t)self->frame->coded;
    candidate->frames = (uint16_t)frames;
    candidate->waited = 0;
    self->last_link = token->history;
    self->ending = (uint16_t)ending;
    self->level = (uint8_t)popword_spot_speech_level(self->history, 0, frames);
    self->cost_before = (uint16_t)(cost_of_speech(self, GRAMMAR_BEFORE_COST, frames + EDGE_FRAMES,
                                                  frames + PAUSE_FRAMES) +
                                   cost_of(FAINT_COST, (int)wake_level - WAKE_RANGE - self->level));
}

static void restart(popword_sentences *self) {
    popword_spot_restart_decoder(self);
    self->result.word = POPWORD_NO_WORD;
    self->stale = false;
}

/* After a long time with no gain, the speaker has stopped, or else begins a new try. */
static void follow_progress(popword_sentences *self) {
    self->idle_frames = (uint16_t)(self->best > self->peak ? 0 : self->idle_frames + 1);
    self->peak = max_int(self->peak, self->best);
    if (self->result.word == POPWORD_NO_WORD &&
        self->idle_frames > self->head[GRAMMAR_HESITATION]) {
        if (self->best && self->best < self->peak && self->frame->code != POPWORD_SPOT_GATED &&
            popword_spot_pause_at(self->history, 0) <= PAUSE_ZERO) {
            self->peak = self->best;
            self->outdone = 0;
        } else {
            restart(self);
        }
    }
    self->under_way = !self->idle_frames && self->peak > 2 * amount(self, GRAMMAR_LEAST_EVIDENCE);
}

static bool has_arcs(const popword_sentences *self, uint32_t arc) {
    uint32_t node = field_of(self, ARCS, arc, ARC_TARGET);
    return field_of(self, NODES, node, NODE_FIRST_ARC) !=
           field_of(self, NODES, node + 1, NODE_FIRST_ARC);
}

static bool is_ripe(const popword_sentences *self) {
    const popword_link *last = self->links + self->last_link;
    bool may_go_on =
        has_arcs(self, last->arc) || (last->call != NONE && has_arcs(self, last->call));
    unsigned wait = may_go_on ? self->head[GRAMMAR_WAIT] : PAUSE_FRAMES - 1U;
    return self->candidate.waited >= wait && !may_outgrow(self, self->candidate.evidence);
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

/* Also copies its words into `heard`. */
static unsigned distance_of(popword_sentences *self) {
    const popword_spot_candidate *candidate = &self->candidate;
    if (outdoes(self, candidate->evidence) || candidate->frames > LONGEST_FRAMES) {
        return POPWORD_NO_DISTANCE;
    }
    uint32_t frames = SPARE_FRAMES;
    unsigned count = 0;
    for (uint32_t at = self->last_link; at != NONE; at = self->links[at].before) {
        if (count == POPWORD_SPOT_MOST_SENTENCE_WORDS) {
            return POPWORD_NO_DISTANCE;
        }
        popword_copy(self->heard + count++, self->links + at, sizeof *self->heard);
        frames += self->links[at].frames;
    }
    self->traced_words = (uint16_t)count;
    self->traced_at = self->frame->count;
    int ago = max_int((uint16_t)(self->frame->coded - candidate->end), EDGE_FRAMES);
    int32_t evidence = candidate->evidence - self->cost_before -
                       cost_of_speech(self, GRAMMAR_AFTER_COST, max_int(ago - PAUSE_FRAMES, 0),
                                      ago - EDGE_FRAMES + 1);
    int32_t mean = (int32_t)popword_spot_divide(3 * (uint32_t)max_int(evidence, 0), frames);
    int32_t misfit = worst_misfit(self->heard, count, mean) * self->head[GRAMMAR_MISFIT_Q6] >> 6;
    return clamp_byte(NO_GAIN_DISTANCE - mean + misfit);
}

void popword_spot_step_sentences(popword_sentences *self, bool open, unsigned wake_level) {
    self->heard_words = 0;
    if (self->stale) {
        restart(self);
    }
    if (!is_active(self->search->words, self->result.word)) {
        self->result.word = POPWORD_NO_WORD;
    }
    self->candidate.waited = (uint8_t)min_u32(self->candidate.waited + 1U, UINT8_MAX);
    if (open && self->frame->code != POPWORD_SPOT_GATED) {
        popword_spot_decode(self);
        for (const popword_token *token = self->token; token != self->token + self->tokens;
             token++) {
            if (token->arc != NONE) {
                consider(self, token, wake_level);
            }
        }
    }
    follow_progress(self);
    if (self->result.word != POPWORD_NO_WORD) {
        self->result.distance = (uint16_t)distance_of(self);
        self->ripe = is_ripe(self);
    }
}
