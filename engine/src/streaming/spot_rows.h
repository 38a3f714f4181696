/* What the verifier's network reads of a candidate: a row of numbers for each sound, and a summary.
 * docs/rom-format.md defines each. The shipped verifiers were trained on them in this order. */
#ifndef POPWORD_SPOT_ROWS_H
#define POPWORD_SPOT_ROWS_H

#include "spot_stages.h"

/* The first five come once for each of the sound's states. */
enum {
    ROW_MEAN_SCORE = 0,
    ROW_BEST_SCORE = 3,
    ROW_STATE_FRAMES = 6,
    ROW_SHARPNESS = 9,
    ROW_RARITY = 12,
    ROW_WORST_SCORE = 15,
    ROW_FRAMES,
    ROW_SPREAD,
    ROW_PAUSE,
    ROW_MEAN_LEVEL,
    ROW_MOST_LEVEL,
    ROW_LEAST_LEVEL,
    ROW_IS_FIRST,
    ROW_IS_LAST,
    ROW_ENDS_WORD,
    ROW_IS_COMMAND,
    ROW_BY_DIRECTION,
    ROW_INPUTS
};
/* The last three never vary in a sentence, so its words have these in their place. They compare
 * each frame's score with the best that any sound would have had. */
enum { ROW_BEST_OF_ANY = ROW_ENDS_WORD, ROW_MEAN_SHORTFALL, ROW_MOST_SHORTFALL };
enum { ANY_SOUNDS = 40 };

/* Three stretches lie before the candidate, and two after it. Each has three numbers. */
enum { STRETCHES = 5, STRETCH_INPUTS = 3 };
enum {
    SUMMARY_IS_COMMAND,
    SUMMARY_BY_DIRECTION,
    SUMMARY_SOUNDS,
    SUMMARY_FRAMES,
    SUMMARY_EVIDENCE,
    SUMMARY_OVER_NOISE,
    SUMMARY_UNDER_WAKE,
    SUMMARY_AFTER_WAKE,
    SUMMARY_STRETCHES,
    SUMMARY_INPUTS = SUMMARY_STRETCHES + STRETCHES * STRETCH_INPUTS
};

enum { MOST_SUMMARY_INPUTS = 48 }; /* which a sentence's word may have */

/* A word's own term reads a row, and then the mean embedding of each of its states. */
enum { MOST_TERM_INPUTS = ROW_INPUTS + SOUND_STATES * POPWORD_SPOT_MOST_OUTPUTS };
static inline uint32_t term_inputs(unsigned outputs) {
    return ROW_INPUTS + SOUND_STATES * outputs;
}

/* A candidate's frames and states, of which the rows are read from the last sound to the first. */
typedef struct {
    const popword_spot_history *history;
    const popword_spot_phrase *phrase;
    const uint8_t *steps;
    const uint8_t *best_of_any;    /* for each of a sentence's word's frames, or else NULL */
    unsigned outputs, ago, frames; /* `ago` is that of its last frame */
    unsigned level;
    unsigned sounds_left, frames_left, state; /* where the way back has come to */
} popword_spot_alignment;

enum { YES = 64, LEVEL_RANGE = 48, EQUAL_LEVEL = 2 * LEVEL_RANGE };

uint8_t popword_spot_log_of(uint32_t count);

uint8_t popword_spot_relative(const popword_spot_alignment *alignment, unsigned level);

/* Returns false if no path leads through the candidate's frames. */
bool popword_spot_align(popword_spot_verifier *verifier, const popword_spot_kernels *kernels,
                        const popword_spot_candidate *candidate, uint32_t coded,
                        popword_spot_alignment *alignment);
/* What a phrase's states score at one of the alignment's frames. */
void popword_spot_heard_at(const popword_spot_alignment *alignment, unsigned frame, uint8_t *heard);
/* By how many states the path advanced with this frame, to reach this state. */
unsigned popword_spot_step_at(const popword_spot_alignment *alignment, unsigned frame,
                              unsigned state);

/* These write the summary up to its stretches, and from them on. */
void popword_spot_summarise(const popword_spot_alignment *alignment, int32_t evidence,
                            unsigned wake_level, uint8_t *summary);
void popword_spot_measure_edges(const popword_spot_alignment *alignment, uint8_t *summary);
/* Writes term_inputs numbers, of which only the row's are right unless `with_embeddings`. */
void popword_spot_next_row(popword_spot_alignment *alignment, bool with_embeddings, uint8_t *row);
/* The distance that the network gives to the alignment's rows, with a summary of `inputs`. */
uint8_t popword_spot_distance(const uint8_t *network, const popword_spot_kernels *kernels,
                              popword_spot_alignment *alignment, const uint8_t *summary,
                              unsigned inputs, uint8_t *activations);

#endif
