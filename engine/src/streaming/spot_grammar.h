/* The GRAM section, as docs/rom-format.md specifies it, and the decoder's state. */
#ifndef POPWORD_SPOT_GRAMMAR_H
#define POPWORD_SPOT_GRAMMAR_H

#include "spot_rows.h"

/* The tables, in their order. The section begins with their numbers of rows. */
enum { WORDS, NODES, ARCS, CALLS, ENDINGS, VALUES, SLOTS, GROUPS, NETWORK, TEXTS, TABLES };
enum {
    GRAMMAR_POOL = 2 * TABLES,
    GRAMMAR_THRESHOLD = GRAMMAR_POOL + 2,
    GRAMMAR_BEAM,
    GRAMMAR_LIST_COST,
    GRAMMAR_GAP_COST_Q4,
    GRAMMAR_LEAST_LEAD,
    GRAMMAR_LEAST_EVIDENCE,
    GRAMMAR_CUT_OFF,
    GRAMMAR_WAIT,
    GRAMMAR_HESITATION,
    GRAMMAR_STEP_COST,
    GRAMMAR_TABLES
};
/* The fields of a row, which are u16 up to a value's number. */
enum { WORD_FIRST_STATE, WORD_TEXT };
enum { NODE_FIRST_ARC, NODE_END };
enum { ARC_LABEL, ARC_TARGET };
enum { CALL_START, CALL_SLOT };
enum { ENDING_WORD, ENDING_SLOT, ENDING_VALUE, ENDING_FLAGS };
enum { FLAG_GOES_ON = 1, FLAG_CLOSED = 2 }; /* with the next row; to words that would change it */
enum { VALUE_TEXT, VALUE_KIND, VALUE_THOUSANDTHS, VALUE_NUMBER };
enum { NONE = 0xFFFF, EVIDENCE_STEP = 4 }; /* the header's amounts of evidence are in such steps */

enum { FILLER_STATES = 2 }; /* of "uh" and "mm", after the words' first states */
enum { MOST_TOKENS = 48, HISTORY_LINKS = 160, BUCKETS = 512, MOST_ACTIVE = 448 };
enum { AFTER_FRAMES = 22 }; /* that the verifier hears after a sentence */
enum { RIVALS = 16 };

/* The best path to a node. `call` is the arc that the path will return by, if it is in a list. */
typedef struct {
    uint16_t call, node, history, meaning;
    int16_t evidence;
    uint16_t arc, arc_call, frames; /* the word that has just ended here, if `arc` is not NONE */
} popword_token;

/* A word that a path has passed. `end` counts frames and `coded` coded ones, and both wrap. The
 * `meaning` is a hash of the slots up to here. `distance` is 0 until the verifier has given one. */
typedef struct {
    uint16_t before, arc, call, end, coded, meaning;
    int16_t evidence;
    uint8_t frames, distance;
} popword_link;

/* A path of another meaning merged into one of this, when it was only `margin` behind the best. */
typedef struct {
    uint16_t meaning, margin;
} popword_rival;

/* A word with paths in it, which follow it in the pool. */
typedef struct {
    uint16_t call, arc, states, history;
    int16_t evidence; /* of the path that enters it with this frame */
} popword_active;

struct popword_sentences {
    /* Runs a frame, through the grammar if it is `open`. */
    void (*step)(popword_sentences *self, bool open, unsigned wake_level);
    /* Gives the candidate's `result` its distance, and copies its words into `heard`. */
    void (*judge)(popword_sentences *self);
    const popword_spot_kernels *kernels;
    const popword_spot_frame *frame;
    const popword_spot_search *search;
    popword_spot_verifier *verifier;
    const uint8_t *head, *tables[TABLES];
    uint8_t *pool, *gains, *scored;
    popword_spot_candidate candidate; /* the best sentence so far */
    popword_result result;            /* of that; its `word` is POPWORD_NO_WORD if there is none */
    bool stale;                       /* the next step starts anew */
    bool settled; /* a pause followed the candidate, and no word of the speaker's has since */
    bool ripe, under_way;
    bool missed; /* whether the spotter's last miss is the sentence in `heard` */
    uint8_t wake_level, last_distance, next_rival;
    uint8_t talk_level, talk_frames; /* of speech well before the first word, as from a radio */
    uint32_t used;
    int32_t best, peak, beam, budget;
    int32_t outdone; /* the most evidence of a sentence whose intent is switched off */
    uint16_t actives, tokens, free_link, idle_frames;
    int32_t runner_up; /* the most of a candidate that means something else */
    uint16_t best_link, last_link, ending, meaning;
    uint16_t traced_words, heard_words; /* in `heard`, of the candidate and of what was heard */
    uint32_t traced_at;
    popword_token token[MOST_TOKENS];
    popword_link links[HISTORY_LINKS], heard[POPWORD_SPOT_MOST_SENTENCE_WORDS];
    popword_rival rivals[RIVALS];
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

static inline bool far_ahead(const popword_sentences *self, int32_t evidence) {
    return self->peak > evidence + amount(self, GRAMMAR_CUT_OFF);
}

/* Whether a path that has done better than this evidence may still be growing. */
static inline bool may_outgrow(const popword_sentences *self, int32_t evidence) {
    enum { GROWING_FRAMES = 10 }; /* entering a list, or a stop's closure, sets a path back */
    return self->peak > evidence &&
           self->idle_frames < (far_ahead(self, evidence) ? self->head[GRAMMAR_HESITATION]
                                                          : (uint8_t)GROWING_FRAMES);
}

/* Whether a longer path did clearly better, or a sentence that is switched off did better at all.
 */
static inline bool outdoes(const popword_sentences *self, int32_t evidence) {
    return (!self->settled && far_ahead(self, evidence)) || self->outdone > evidence;
}

static inline uint16_t meaning_at(const popword_sentences *self, uint32_t link) {
    return link == NONE ? 0 : self->links[link].meaning;
}

static inline uint16_t hashed(uint32_t meaning, uint32_t more) {
    return (uint16_t)((meaning << 16 ^ (more + 1)) * 0x9E3779B1U >> 16);
}

void popword_spot_restart_decoder(popword_sentences *self);
/* Runs the frame through the grammar. A token at which a word has just ended keeps its `arc`. */
void popword_spot_decode(popword_sentences *self);
void popword_spot_step_sentences(popword_sentences *self, bool open, unsigned wake_level);
void popword_spot_judge_sentence(popword_sentences *self);

/* ---- What the verifier reads of a sentence's word ---- */

enum {
    WORD_GAP_FRAMES = SUMMARY_STRETCHES,
    WORD_IS_FIRST,
    WORD_IS_LAST,
    WORD_LEVEL,
    WORD_EVIDENCE_BEFORE,
    WORD_TALK_LEVEL,
    WORD_TALK_FRAMES,
    WORD_STRETCHES,
    WORD_STRETCH_INPUTS = 6,
    WORD_INPUTS = WORD_STRETCHES + STRETCHES * WORD_STRETCH_INPUTS
};
enum { SETTLING_FRAMES = 12 }; /* that must have followed a word, as its level counts them */

typedef struct {
    popword_spot_candidate candidate;
    popword_spot_alignment alignment;
    uint8_t head[PHRASE_LENGTHS + POPWORD_SPOT_MOST_UNITS / SOUND_STATES], summary[WORD_INPUTS];
    uint8_t best_of_any[UINT8_MAX];
} popword_measured_word;

/* `before` is NULL for the first word, which must be measured before the others. Returns false if
 * the history no longer holds the word. */
bool popword_spot_measure_word(popword_sentences *self, const popword_link *link,
                               const popword_link *before, bool last, popword_measured_word *word);
/* From 1 to POPWORD_SPOT_FAR. */
uint8_t popword_spot_word_distance(popword_sentences *self, const popword_link *link, bool last);

#endif
