/* When a path through the grammar is a sentence, and how sure that is.
 *
 * A sentence that could go on is awaited for longer than one that cannot. It is refused if a longer
 * path did clearly better and never came to an end, for then the speaker said something else or was
 * cut off. Otherwise its odds of being wrong are the mean of its words' odds, so that one wrong
 * word spoils it. A word is in more doubt the nearer a path with another meaning came to it. */
#include "spot_grammar.h"

enum { LONGEST_FRAMES = 650, EVEN_DISTANCE = 160 };
/* Of a last word that may well be the last, and of a later word that was surely said. */
enum { ENDING_DISTANCE = EVEN_DISTANCE + 12, BELIEVED_DISTANCE = EVEN_DISTANCE - 24 };

/* The first of the ending's intents that is switched on, or else NONE. */
static uint32_t ending_to_take(const popword_sentences *self, uint32_t row) {
    do {
        uint32_t word = ending_field(self, row, ENDING_WORD);
        if (word != NONE && is_active(self->search->words, word)) {
            return row;
        }
    } while (ending_field(self, row++, ENDING_FLAGS) & FLAG_GOES_ON);
    return NONE;
}

static uint16_t meaning_of(const popword_sentences *self, uint16_t meaning, uint32_t row) {
    do {
        for (unsigned field = 0; field < ENDING_FLAGS; field++) {
            meaning = hashed(meaning, ending_field(self, row, field));
        }
    } while (ending_field(self, row++, ENDING_FLAGS) & FLAG_GOES_ON);
    return meaning;
}

/* An intent that is switched off is not a candidate, but its evidence still outdoes the others. */
static void consider(popword_sentences *self, const popword_token *token) {
    const popword_link *last = self->links + token->history;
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
    if (word < self->search->settings[SPOT_WAKE_COUNT]) {
        return;
    }
    uint16_t meaning = meaning_of(self, token->meaning, ending);
    if (self->result.word != POPWORD_NO_WORD) {
        if (meaning != self->meaning) {
            self->runner_up =
                max_int(self->runner_up, min_int(token->evidence, candidate->evidence));
        }
        if (token->evidence <= candidate->evidence) {
            return;
        }
    }
    const popword_link *first = last;
    while (first->before != NONE) {
        first = self->links + first->before;
    }
    unsigned ago = (uint16_t)(self->frame->count - last->end);
    unsigned frames = (uint16_t)(last->end - first->end) + (unsigned)first->frames;
    popword_spot_describe(&self->result, word, self->frame->count,
                          ago + self->verifier->history.lag, 2 * frames);
    self->result.threshold = self->head[GRAMMAR_THRESHOLD];
    candidate->phrase.word = (uint8_t)word;
    candidate->evidence = token->evidence;
    candidate->end = last->coded;
    candidate->frames = (uint16_t)frames;
    candidate->waited = (uint8_t)min_u32(ago, UINT8_MAX);
    self->last_link = token->history;
    self->ending = (uint16_t)ending;
    self->meaning = meaning;
    self->last_distance = 0;
}

static void restart(popword_sentences *self) {
    popword_spot_restart_decoder(self);
    self->result.word = POPWORD_NO_WORD;
    self->runner_up = NO_EVIDENCE;
    self->stale = self->settled = false;
}

/* After a long time with no gain, the speaker has stopped, or else begins a new try. */
static void follow_progress(popword_sentences *self) {
    self->idle_frames = (uint16_t)(self->best > self->peak ? 0 : self->idle_frames + 1);
    self->peak = max_int(self->peak, self->best);
    if (self->result.word == POPWORD_NO_WORD &&
        self->idle_frames > self->head[GRAMMAR_HESITATION]) {
        if (self->best && self->best < self->peak && self->frame->code != POPWORD_SPOT_GATED &&
            popword_spot_pause_at(&self->verifier->history, 0) <= PAUSE_ZERO) {
            self->peak = self->best;
            self->outdone = 0;
        } else {
            restart(self);
        }
    }
    self->under_way = !self->idle_frames && self->peak > 2 * amount(self, GRAMMAR_LEAST_EVIDENCE);
}

static bool is_ripe(const popword_sentences *self) {
    const popword_link *last = self->links + self->last_link;
    uint32_t node = field_of(self, ARCS, last->arc, ARC_TARGET);
    bool list_goes_on = last->call != NONE && field_of(self, NODES, node, NODE_FIRST_ARC) !=
                                                  field_of(self, NODES, node + 1, NODE_FIRST_ARC);
    bool closed = !list_goes_on && ending_field(self, self->ending, ENDING_FLAGS) & FLAG_CLOSED;
    return self->candidate.waited >= (closed ? (unsigned)AFTER_FRAMES : self->head[GRAMMAR_WAIT]) &&
           !may_outgrow(self, self->candidate.evidence);
}

/* The history is short, so the best path's words are judged as it goes, one a frame. */
static void judge_a_word(popword_sentences *self) {
    popword_link *oldest = NULL;
    for (uint32_t at = self->best_link; at != NONE; at = self->links[at].before) {
        oldest = self->links[at].distance ? oldest : self->links + at;
    }
    /* The latest word may well be the last, which is judged otherwise. */
    unsigned wait = oldest && oldest - self->links == self->best_link
                        ? self->head[GRAMMAR_WAIT] + 1U
                        : (unsigned)AFTER_FRAMES;
    if (oldest && (uint16_t)(self->frame->coded - oldest->coded) > wait) {
        oldest->distance = popword_spot_word_distance(self, oldest, false);
    } else if (self->result.word != POPWORD_NO_WORD && !self->last_distance &&
               self->candidate.waited >= AFTER_FRAMES) {
        self->last_distance = popword_spot_word_distance(self, self->links + self->last_link, true);
        self->settled =
            self->last_distance <= ENDING_DISTANCE || !outdoes(self, self->candidate.evidence);
    }
}

/* During a long wait, clatter and fainter talk would add words of their own. So a settled sentence
 * gives way only once the verifier believes a later word. */
static bool goes_on(popword_sentences *self) {
    uint32_t at = self->best > self->candidate.evidence ? self->best_link : (uint32_t)NONE;
    for (; at != NONE; at = self->links[at].before) {
        popword_link *link = self->links + at;
        if ((int16_t)(link->coded - link->frames / 2 - self->candidate.end) <= 0) {
            break;
        }
        if (!link->distance && (uint16_t)(self->frame->coded - link->coded) >= SETTLING_FRAMES) {
            link->distance = popword_spot_word_distance(self, link, false);
        }
        if (link->distance && link->distance <= BELIEVED_DISTANCE) {
            return true;
        }
    }
    return false;
}

/* Of two faults together. A distance grows by 8 for each nat, so equal ones make it 6 more. */
static uint8_t either(int32_t first, int32_t second) {
    int32_t most = max_int(first, second);
    int32_t gap = 2 * most - first - second;
    return clamp_byte(most + (max_int(24 - gap, 0) >> 2));
}

static uint8_t with_rival(const popword_sentences *self, unsigned distance, int32_t margin) {
    return either((int32_t)distance, EVEN_DISTANCE + (self->head[GRAMMAR_LEAST_LEAD] - margin) / 2);
}

static void judge_word(popword_sentences *self, popword_link *link, popword_link *copy) {
    bool last = copy == self->heard;
    uint8_t *distance = last ? &self->last_distance : &link->distance;
    if (!*distance) {
        *distance = popword_spot_word_distance(self, link, last);
    }
    popword_copy(copy, link, sizeof *copy);
    copy->distance = *distance;
    if (link->meaning != meaning_at(self, link->before)) {
        for (const popword_rival *each = self->rivals; each != self->rivals + RIVALS; each++) {
            if (each->meaning == link->meaning) {
                copy->distance = with_rival(self, copy->distance, each->margin);
            }
        }
    }
}

void popword_spot_judge_sentence(popword_sentences *self) {
    const popword_spot_candidate *candidate = &self->candidate;
    uint32_t at = self->last_link;
    unsigned count = 0;
    for (; at != NONE && count < POPWORD_SPOT_MOST_SENTENCE_WORDS; at = self->links[at].before) {
        judge_word(self, self->links + at, self->heard + count++);
    }
    self->heard->distance =
        at != NONE || outdoes(self, candidate->evidence) || candidate->frames > LONGEST_FRAMES
            ? (uint8_t)POPWORD_SPOT_FAR
            : with_rival(self, self->heard->distance, candidate->evidence - self->runner_up);
    self->traced_words = (uint16_t)count;
    self->traced_at = self->frame->count;
    self->missed = false;
    uint8_t distance = 0;
    while (count--) {
        distance = either(distance, self->heard[count].distance);
    }
    int32_t shared = (int32_t)popword_log2_q4(self->traced_words) * 89 >> 8; /* 8 times its log */
    self->result.distance = distance == POPWORD_SPOT_FAR ? (uint16_t)POPWORD_NO_DISTANCE
                                                         : (uint16_t)max_int(distance - shared, 1);
}

void popword_spot_step_sentences(popword_sentences *self, bool open, unsigned wake_level) {
    self->heard_words = 0;
    self->wake_level = (uint8_t)wake_level;
    if (self->stale) {
        restart(self);
    }
    if (self->result.word != POPWORD_NO_WORD &&
        !is_active(self->search->words, self->result.word)) {
        self->outdone = max_int(self->outdone, self->candidate.evidence);
        self->result.word = POPWORD_NO_WORD;
        self->settled = false;
    }
    self->candidate.waited = (uint8_t)min_u32(self->candidate.waited + 1U, UINT8_MAX);
    if (open && self->frame->code != POPWORD_SPOT_GATED) {
        popword_spot_decode(self);
        bool resumed = self->settled && goes_on(self);
        self->settled &= !resumed;
        for (const popword_token *token = self->token; token != self->token + self->tokens;
             token++) {
            if (!self->settled && (token->arc != NONE || (resumed && token->history != NONE))) {
                consider(self, token);
            }
        }
    }
    follow_progress(self);
    judge_a_word(self);
    self->ripe = self->result.word != POPWORD_NO_WORD && is_ripe(self);
}
