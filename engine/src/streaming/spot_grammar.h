/* The GRAM section, as docs/rom-format.md specifies it, and the decoder's state. */
#ifndef POPWORD_SPOT_GRAMMAR_H
#define POPWORD_SPOT_GRAMMAR_H

#include "spot_stages.h"

/* The tables, in their order. The section begins with their numbers of rows. */
enum { WORDS, NODES, ARCS, CALLS, ENDINGS, VALUES, SLOTS, GROUPS, TEXTS, TABLES };
enum {
    GRAMMAR_POOL = 2 * TABLES,
    GRAMMAR_THRESHOLD = GRAMMAR_POOL + 2,
    GRAMMAR_BEAM,
    GRAMMAR_WORD_COST,
    GRAMMAR_GAP_COST_Q4,
    GRAMMAR_MISFIT_Q6,
    GRAMMAR_LEAST_EVIDENCE,
    GRAMMAR_CUT_OFF,
    GRAMMAR_WAIT,
    GRAMMAR_HESITATION,
    GRAMMAR_BEFORE_COST,
    GRAMMAR_AFTER_COST,
    GRAMMAR_TABLES
};
/* The fields of a row, which are u16 up to a value's number. */
enum { WORD_FIRST_STATE, WORD_TEXT };
enum { NODE_FIRST_ARC, NODE_END };
enum { ARC_LABEL, ARC_TARGET };
enum { CALL_START, CALL_SLOT };
enum { ENDING_WORD, ENDING_SLOT, ENDING_VALUE, ENDING_GOES_ON };
enum { VALUE_TEXT, VALUE_KIND, VALUE_THOUSANDTHS, VALUE_NUMBER };
enum { NONE = 0xFFFF, EVIDENCE_STEP = 4 }; /* the header's amounts of evidence are in such steps */

enum { FILLER_STATES = 2 }; /* of "uh" and "mm", after the words' first states */
enum { MOST_TOKENS = 48, HISTORY_LINKS = 160, BUCKETS = 512, MOST_ACTIVE = 448 };

/* The best path to a node. `call` is the arc that the path will return by, if it is in a list. */
typedef struct {
    uint16_t call, node, history;
    int16_t evidence;
    uint16_t arc, arc_call, frames; /* the word that has just ended here, if `arc` is not NONE */
} popword_token;

/* A word that a path has passed. `end` is in frames of 20 ms, and wraps. */
typedef struct {
    uint16_t before, arc, call, end;
    int16_t evidence;
    uint8_t frames;
    bool marked;
} popword_link;

/* A word with paths in it, which follow it in the pool. */
typedef struct {
    uint16_t call, arc, states, history;
    int16_t evidence; /* of the path that enters it with this frame */
} popword_active;

struct popword_sentences {
    /* Runs a frame, through the grammar if it is `open`. */
    void (*step)(popword_sentences *self, bool open, unsigned wake_level);
    const popword_spot_kernels *kernels;
    const popword_spot_frame *frame;
    const popword_spot_search *search;
    const popword_spot_history *history;
    const uint8_t *head, *tables[TABLES];
    uint8_t *pool, *gains, *scored;
    popword_spot_candidate candidate; /* the best sentence so far */
    popword_result result;            /* of that; its `word` is POPWORD_NO_WORD if there is none */
    bool stale;                       /* the next step starts anew */
    bool ripe, under_way;
    uint8_t level;
    uint32_t used;
    int32_t best, peak, beam, budget;
    int32_t outdone; /* the most evidence of a sentence whose intent is switched off */
    uint16_t actives, tokens, free_link, idle_frames;
    uint16_t last_link, ending, cost_before;
    uint16_t traced_words, heard_words; /* in `heard`, of the candidate and of what was heard */
    uint32_t traced_at;
    popword_token token[MOST_TOKENS];
    popword_link links[HISTORY_LINKS], heard[POPWORD_SPOT_MOST_SENTENCE_WORDS];
    uint16_t buckets[BUCKETS];
};

static inline uint32_t rows_in(const popword_sentences *self, unsigned table) {
    return read_u16(self->head + 2 * table);
}

/* For the tables whose rows have two fields. */
static inline uint32_t field_of(const popword_sentences *self, unsigned table, uint32_t row,
                                unsigned field) {
    return read_u16(self->tables[table] + 4 * row + 2 * field);
}

static inline uint32_t ending_field(const popword_sentences *self, uint32_t row, unsigned field) {
    return read_u16(self->tables[ENDINGS] + 8 * row + 2 * field);
}

static inline uint32_t states_of_word(const popword_sentences *self, uint32_t word) {
    return field_of(self, WORDS, word + 1, WORD_FIRST_STATE) -
           field_of(self, WORDS, word, WORD_FIRST_STATE);
}

static inline int32_t amount(const popword_sentences *self, unsigned field) {
    return EVIDENCE_STEP * self->head[field];
}

/* Whether a path that has done better than this evidence may still be growing. */
static inline bool may_outgrow(const popword_sentences *self, int32_t evidence) {
    enum { GROWING_FRAMES = 3 };
    bool far_ahead = self->best > evidence + amount(self, GRAMMAR_CUT_OFF);
    return self->best > evidence &&
           self->idle_frames < (far_ahead ? self->head[GRAMMAR_HESITATION] : GROWING_FRAMES);
}

/* Whether a longer path did clearly better, or a sentence that is switched off did better at all.
 */
static inline bool outdoes(const popword_sentences *self, int32_t evidence) {
    return self->peak > evidence + amount(self, GRAMMAR_CUT_OFF) || self->outdone > evidence;
}

void popword_spot_restart_decoder(popword_sentences *self);
/* Runs the frame through the grammar. A token at which a word has just ended keeps its `arc`. */
void popword_spot_decode(popword_sentences *self);
void popword_spot_step_sentences(popword_sentences *self, bool open, unsigned wake_level);

#endif
