/* The stages behind popword_spot.h. A frame here is 20 ms. */
#ifndef POPWORD_SPOT_STAGES_H
#define POPWORD_SPOT_STAGES_H

#include "../stages.h"
#include "popword_spot.h"
#include "spot_format.h"

enum { CODE_MASK = 0x3FFF };
/* No sound has this level. It marks a stream's last frame, after which nothing can be awaited. */
enum { LAST_FRAME_LEVEL = 255 };

static inline unsigned frame_inputs(const popword_spotter *spotter) {
    return spotter->encoder.halves * POPWORD_BANDS + 1U;
}

/* A template's paths are two columns. Each has a 0, for a path that starts now, and then the least
 * cost up to each of the 30 frames. */
enum { COLUMN_BYTES = POPWORD_SPOT_PATH_BYTES / 2 };

/* The best path into one state of a phrase: its evidence, what that was where its present part
 * began, and the coded frame at which it started. */
typedef struct {
    int16_t evidence, base;
    uint16_t start;
} popword_path;
enum { NO_EVIDENCE = -30000 };

/* `recent` is a ring of coded frames: their codes in format 2, and their levels in format 3. */
enum { RECENT_FRAMES = 128, CODE_BYTES = 2 };

static inline uint8_t *recent_code(const popword_spotter *spotter, uint32_t coded) {
    return spotter->recent + coded % RECENT_FRAMES * CODE_BYTES;
}

static inline const uint8_t *rules_of(const popword_spotter *spotter, unsigned word) {
    return spotter->rules + (popword_spot_is_wake(spotter, word) ? 0 : KIND_RULES);
}

/* For the calls that restart paths. Phrases only tell it from 0, as enrolled ones lie anywhere. */
static inline unsigned first_command(const popword_spotter *spotter) {
    return spotter->phrases ? 1 : spotter->settings[SPOT_WAKE_COUNT];
}

static inline bool is_active(const popword_spotter *spotter, unsigned word) {
    return !(spotter->engine.inactive[word >> 3] >> (word & 7) & 1);
}

static inline bool takes_frame(unsigned pace, uint32_t coded) {
    return (coded * pace & 15) >= pace;
}

#if defined(__GNUC__) && defined(__thumb2__) && defined(__ARM_FEATURE_DSP) &&                      \
    defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN)
#define POPWORD_SPOT_DSP
#elif defined(__GNUC__) && defined(__ARM_ARCH_6M__)
#define POPWORD_SPOT_THUMB1
#endif

POPWORD_INLINE uint8_t clamp_byte(int32_t value) {
#ifdef POPWORD_SPOT_DSP
    __asm__("usat %0, #8, %0" : "+r"(value));
    return (uint8_t)value;
#else
    return (uint8_t)((uint32_t)value > 255 ? ~value >> 31 : value);
#endif
}

/* A unit's output. Its head has a shift in 4 bits, under a signed bias of 12. */
POPWORD_INLINE uint8_t activate(int32_t sum, const uint8_t *head, int32_t residual) {
    return clamp_byte((sum >> (head[0] & 15)) + (head[0] >> 4) + (int8_t)head[1] * 16 + residual);
}

/* Clears the stream, and keeps the settings and the enrolment. */
void popword_spot_restart(popword_spotter *spotter);

/* The energies of a frame's two halves to 14 * halves + 1 inputs. `levels` starts as zeros. Where
 * `halves` is 2, they have FINE_BITS more bits than an energy. */
enum { FINE_BITS = 2 };
void popword_spot_normalise(popword_spot_levels *levels, unsigned halves, const uint32_t *first,
                            const uint32_t *second, uint8_t *inputs);

/* Sets `level` and `gate_frames`, and returns whether the frame is worth encoding. */
bool popword_spot_gate(popword_spotter *spotter, const uint32_t *first, const uint32_t *second);

/* From the energies of a frame's halves to `code`, `level` and the embedding. */
void popword_spot_encode_frame(popword_spotter *spotter, const uint32_t *first,
                               const uint32_t *second);
/* Takes samples up to the end of a frame, and returns whether `code` is new. */
bool popword_spot_encode(popword_spotter *spotter, const int16_t **samples, size_t *count);
/* Encodes one more quiet frame after the stream's end, and returns whether any was left. */
bool popword_spot_drain(popword_spotter *spotter);

/* Sets the encoder's `outputs`. Returns the bytes of its history, or 0 if it is malformed. */
uint32_t popword_spot_check_zones(popword_spotter *spotter, uint32_t size);
/* Makes the embedding of `inputs`, after the frames before them, and returns its code. */
unsigned popword_spot_zones(popword_spotter *spotter);

/* Adds a layer's outputs to `out`. `scratch` has scratch_bytes(inputs), and is aligned. */
static inline uint32_t scratch_bytes(uint32_t inputs) {
    return 6 * inputs + 24;
}
void popword_spot_dense(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                        unsigned units, void *scratch);
/* Its inner loop, for WEIGHED_UNITS units. Each of an even number of terms is the offset of an
 * input's row of weights, and then that input. */
enum { WEIGHED_UNITS = 8 };
#define EACH_UNIT(step) step(0), step(1), step(2), step(3), step(4), step(5), step(6), step(7)
void popword_spot_weigh(const uint8_t *weights, const uint16_t *terms, const uint16_t *end,
                        int32_t *sums);
/* Also replaces `earliest` by `now`. */
void popword_spot_depthwise(const uint8_t *layer, const uint8_t *now, const uint8_t *earlier,
                            uint8_t *earliest, uint8_t *out, unsigned units);
/* Extends a template's paths by one frame, and returns the least cost of those that end there. */
unsigned popword_spot_advance(uint8_t *paths, const uint8_t *packed, unsigned code,
                              unsigned step_cost);

/* One of the ROM's phrases, or an enrolled one. */
typedef struct {
    const uint8_t *phrase, *layer;
    popword_path *paths;
    bool by_direction;
    uint32_t cursor; /* in the enrolment */
} popword_spot_walk;

/* Goes on to the next phrase that listens, from a `phrase` of NULL, until it returns false. */
bool popword_spot_next_phrase(const popword_spotter *spotter, popword_spot_walk *walk);
/* The record with the word's enrolled phrase, or NULL. */
uint8_t *popword_spot_enrolled_phrase(const popword_spotter *spotter, unsigned word);

/* Extends a phrase's paths by the embedding, and gives the one that ends with it. */
void popword_spot_follow(popword_spotter *spotter, const popword_spot_walk *walk,
                         popword_path *ended);
/* How many states a path may have come to after this frame. */
unsigned popword_spot_reach(const popword_path *paths, unsigned states);

/* Some states of a sentence's word, from its `first` on, with their scores. */
typedef struct {
    const uint8_t *rules, *gains;
    popword_path *paths;
    unsigned first, count;
    int32_t least;
    popword_path entering;
} popword_spot_stretch;

/* As popword_spot_follow, but each path keeps its `base`. Returns the most evidence. */
int32_t popword_spot_follow_word(const popword_spotter *spotter,
                                 const popword_spot_stretch *stretch);
unsigned popword_spot_distance(const uint8_t *phrase, int32_t evidence);

/* A word that a matcher has found within a frame. Times are in frames of 10 ms. */
typedef struct {
    const uint8_t *record;
    uint32_t distance, frames_ago, length;
    int32_t rank;
} popword_spot_find;

/* By how much the distance is under the word's threshold, in hundredths. */
int32_t popword_spot_margin(const popword_spotter *spotter, unsigned word, uint32_t threshold,
                            uint32_t distance);
/* Makes it the candidate if it is under its threshold and ranks highest, and returns whether so. */
bool popword_spot_consider(popword_spotter *spotter, const popword_spot_find *find);
/* Matches the last frame, and returns whether a word was heard and written to `result`. */
bool popword_spot_match(popword_spotter *spotter, popword_result *result);
/* Forgets every path of the words from `first_word` on. */
void popword_spot_clear_paths(popword_spotter *spotter, unsigned first_word);

/* The templates of format 2 and of enrolments, and the phrases of format 3. To `match` is to run
 * the last frame through them, and `restart` keeps only what began within the last `frames`. */
void popword_spot_match_templates(popword_spotter *spotter);
void popword_spot_restart_templates(popword_spotter *spotter, unsigned first_word, unsigned frames);
void popword_spot_forget(uint8_t *paths);
/* Returns whether a longer phrase is under way that may yet outrank the candidate. */
bool popword_spot_match_phrases(popword_spotter *spotter);
void popword_spot_restart_phrases(popword_spotter *spotter, unsigned first_word, unsigned frames);

/* What the later checks need to know of a new candidate. A sentence has no `phrase`. */
void popword_spot_note_candidate(popword_spotter *spotter, const uint8_t *phrase, unsigned frames,
                                 int32_t evidence);

/* The grammar. `check` returns the memory that it needs, or 0 if it is malformed. `decode` runs a
 * coded frame through it. `await` follows every frame, and returns whether a command or a sentence
 * that is the candidate must wait. `holds` then tells whether it is heard. */
uint32_t popword_spot_check_grammar(const popword_spotter *spotter, const uint8_t *head,
                                    uint32_t size);
void popword_spot_place_grammar(popword_spotter *spotter, const uint8_t *head, uint32_t size,
                                uint8_t *memory);
void popword_spot_restart_sentences(popword_spotter *spotter);
void popword_spot_decode(popword_spotter *spotter);
bool popword_spot_await_sentence(popword_spotter *spotter);
bool popword_spot_sentence_holds(popword_spotter *spotter, popword_result *result);
void popword_spot_forget_sentence(popword_spotter *spotter);

/* What speech around a command, or its faintness, takes from its evidence in format 3. */
void popword_spot_note_level(popword_spotter *spotter);
unsigned popword_spot_peak_level(const popword_spotter *spotter, unsigned frames);
unsigned popword_spot_cost_before(const popword_spotter *spotter, unsigned word, unsigned frames);
unsigned popword_spot_cost_after(const popword_spotter *spotter);
void popword_spot_forget_levels(popword_spotter *spotter, unsigned frames_kept);

/* Keeps the utterance that the endpointer has just found, as a take. */
void popword_spot_keep_take(popword_spotter *spotter);

/* Takes in format 3. `note` adds the last frame to the ring, and `keep` takes the utterance from
 * it, if it fits. A phrase is started from the take, and later takes are added to it. */
const uint8_t *popword_spot_direction(popword_spotter *spotter);
void popword_spot_note_direction(popword_spotter *spotter);
bool popword_spot_keep_directions(popword_spotter *spotter);
popword_status popword_spot_judge_take(const popword_spotter *spotter, bool wake);
void popword_spot_start_phrase(const popword_spotter *spotter, uint8_t *record, uint8_t *layer);
popword_status popword_spot_add_take(const popword_spotter *spotter, uint8_t *record,
                                     uint8_t *layer);
/* A Cortex-M0 has no division. A divisor of 0 gives the largest number. */
uint32_t popword_spot_divide(uint32_t dividend, uint32_t divisor);

#endif
