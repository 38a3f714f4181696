/* The stages behind popword_spot.h, in their order. A frame here is 20 ms. Each stage is given its
 * own state and what the stages before it made, and only spot_stream.c calls one after another. */
#ifndef POPWORD_SPOT_STAGES_H
#define POPWORD_SPOT_STAGES_H

#include "../stages.h"
#include "popword_spot.h"
#include "spot_format.h"
#include "spot_layers.h"

enum { CODE_MASK = 0x3FFF };
/* No sound has this level. It marks a stream's last frame, after which nothing can be awaited. */
enum { LAST_FRAME_LEVEL = 255 };

static inline bool is_active(const popword_engine *words, unsigned word) {
    return !(words->inactive[word >> 3] >> (word & 7) & 1);
}

/* A Cortex-M0 has no division. A divisor of 0 gives the largest number. */
uint32_t popword_spot_divide(uint32_t dividend, uint32_t divisor);

/* ---- Features ---- */

/* The energies of a frame's two halves to 14 * halves + 1 inputs. `levels` starts as zeros. Where
 * `halves` is 2, they have FINE_BITS more bits than an energy. */
enum { FINE_BITS = 2 };
void popword_spot_normalise(popword_spot_levels *levels, unsigned halves, const uint32_t *first,
                            const uint32_t *second, uint8_t *inputs);

enum { SLOT_LEVEL, SLOT_NOISE, SLOT_INPUTS };
static inline unsigned slot_bytes(const popword_spot_features *features) {
    return SLOT_INPUTS + (unsigned)features->halves * POPWORD_BANDS + 1U;
}

void popword_spot_restart_features(popword_spot_features *self);
/* Adds a frame to the queue, which must not be full. */
void popword_spot_push(popword_spot_features *self, const uint32_t *first, const uint32_t *second);
/* The oldest frame's slot, or NULL while the gate may yet let it through. At the stream's `end` it
 * no longer can. */
const uint8_t *popword_spot_pop(popword_spot_features *self, bool end, bool *passed);

/* ---- Encoder ---- */

static inline uint32_t block_bytes(uint32_t units) {
    return DEPTHWISE_BYTES * units + dense_bytes(units, units);
}

/* Makes the next frame of a slot. One that has not `passed` the gate gets no embedding. */
void popword_spot_encode_slot(popword_spot_encoder *self, const popword_spot_kernels *kernels,
                              const uint8_t *slot, bool passed, popword_spot_frame *frame);

/* The direction of `weight` times `first` plus `second`. `out` may be either. */
enum { DIRECTION_LENGTH = 144 };
void popword_spot_blend(const uint8_t *first, int weight, const uint8_t *second, unsigned count,
                        uint8_t *out);
const uint8_t *popword_spot_direction(popword_spot_frame *frame);

/* ---- Search ---- */

enum { NO_EVIDENCE = -30000 };
enum { OVERLAP_FRAMES = 2 }; /* that a word may share with the one before it */

/* Some states of an arc, from its `first` on, with their scores. `sounds` may be NULL. A frame that
 * passes through a state is scored twice, and gains at most `most_passing` the second time. */
typedef struct {
    const uint8_t *gains, *sounds;
    popword_path *paths;
    unsigned first, count;
    int32_t least, step_cost, most_passing;
    popword_path entering;
} popword_spot_stretch;

/* Extends its paths by one frame, and returns the most evidence among them. */
int32_t popword_spot_follow(const popword_spot_search *search, const popword_spot_stretch *stretch);
/* How many states a path may have come to after this frame. */
unsigned popword_spot_reach(const popword_path *paths, unsigned states);
/* Scores `count` states from `first` on, a multiple of GROUP_STATES, in whole groups. */
void popword_spot_score(const popword_spot_kernels *kernels, const uint8_t *layer,
                        const uint8_t *heard, unsigned outputs, unsigned first, unsigned count,
                        uint8_t *gains);

typedef struct {
    popword_spot_phrase phrase;
    popword_path *paths;
    const uint8_t *next;
    uint32_t cursor; /* in the enrolment */
} popword_spot_walk;

/* Reads a phrase of the ROM, and returns its bytes, or 0 if it is malformed or over `left`. */
uint32_t popword_spot_read_phrase(const uint8_t *head, uint32_t left, unsigned outputs,
                                  popword_spot_phrase *phrase);
/* Goes on to the next phrase that listens, from a `next` of NULL, until it returns false. */
bool popword_spot_next_phrase(const popword_spot_search *search, popword_spot_walk *walk);
/* The record with the word's enrolled phrase, or NULL. */
uint8_t *popword_spot_enrolled_phrase(const popword_spot_search *search, unsigned word);
bool popword_spot_wakes(const popword_spot_search *search, unsigned word);

/* Runs a frame through the wake phrases, and the `commands` too. Returns a checksum. */
unsigned popword_spot_search_frame(popword_spot_search *self, const popword_spot_kernels *kernels,
                                   popword_spot_frame *frame, bool commands);
/* Takes out the best candidate that has stopped growing, and returns whether there was one. */
bool popword_spot_take_candidate(popword_spot_search *self, popword_spot_candidate *candidate);
bool popword_spot_wake_pending(const popword_spot_search *self);
/* Whether another word may yet explain the candidate's sound better. */
bool popword_spot_has_rival(const popword_spot_search *self, const popword_spot_frame *frame,
                            const popword_spot_candidate *candidate);
/* Keeps only what began within the last `frames` coded frames, of the commands or of all words. */
void popword_spot_restart_search(popword_spot_search *self, const popword_spot_frame *frame,
                                 bool wakes_too, unsigned frames);

/* ---- Verifier ---- */

enum { HISTORY_LEVEL, HISTORY_PAUSE, HISTORY_EMBEDDING };
enum { STEP_BYTES = 7 }; /* of a frame, in an alignment */

static inline unsigned history_frames(unsigned states) {
    return max_u32(120, 32 + 5 * states / 2);
}

void popword_spot_remember(popword_spot_history *self, const popword_spot_frame *frame);
/* Makes a pause of all but the last frames, since a word that was heard is no talk. With none
 * kept, nothing of the earlier frames is ever read, which is how a stream begins. */
void popword_spot_forget_speech(popword_spot_history *self, unsigned frames_kept);
/* Frames are counted back from the one that the last embedding tells of. Levels are known up to
 * `lag` frames after it. What is not known counts as a pause. */
unsigned popword_spot_level_at(const popword_spot_history *self, int ago);
unsigned popword_spot_pause_at(const popword_spot_history *self, int ago);
void popword_spot_embedding_at(const popword_spot_history *self, unsigned ago, uint8_t *embedding);
/* The most that speech has kept up for two frames, from `first` frames ago to before `end`. */
unsigned popword_spot_speech_level(const popword_spot_history *self, int first, int end);

/* Of the network, from its first three bytes, or 0 if they are malformed. */
uint32_t popword_spot_verifier_bytes(const uint8_t *network, unsigned summary_inputs);
static inline uint32_t activation_bytes(const uint8_t *network) {
    return 3U * network[VERIFIER_ROW_UNITS] + 3U * network[VERIFIER_MIXED_UNITS] + 64;
}

typedef struct {
    uint8_t distance; /* 160 less 8 times the log of the odds that the phrase was said */
    uint8_t level;
} popword_spot_verdict;

/* `coded` is the present count of frames. `wake_level` is 0 unless a wake opened the commands. */
popword_spot_verdict popword_spot_verify(popword_spot_verifier *self,
                                         const popword_spot_kernels *kernels,
                                         const popword_spot_candidate *candidate, uint32_t coded,
                                         unsigned wake_level);

/* ---- Decision ---- */

/* By how much the distance is under the word's threshold, in hundredths. */
int32_t popword_spot_margin(const popword_spot_decision *self, const popword_engine *words,
                            const popword_result *result);
/* A result for a word that ended `ago` frames before the present one, and lasted `length` halves.
 */
void popword_spot_describe(popword_result *result, unsigned word, uint32_t count, uint32_t ago,
                           uint32_t length);
/* Makes it the best if it ranks highest, and returns whether so. A wake outranks any command. */
bool popword_spot_rank(popword_spot_decision *self, const popword_result *result, bool wake,
                       int32_t rank);
/* A frame begins with the first of these, and the open commands run out with the second. */
void popword_spot_tick(popword_spot_decision *self, const popword_engine *words);
void popword_spot_count_down(popword_spot_decision *self);

/* ---- The stream ---- */

/* Clears the stream, and keeps the settings and the enrolment. */
void popword_spot_restart(popword_spotter *spotter);
/* Takes samples up to the end of a half frame, and returns whether `frame` is new. */
bool popword_spot_encode(popword_spotter *spotter, const int16_t **samples, size_t *count);
/* Makes a frame of the features' oldest, and returns whether they gave one. */
bool popword_spot_encode_queued(popword_spotter *spotter, bool end);
/* Makes one more frame after the stream's end, and returns whether any was left. */
bool popword_spot_drain(popword_spotter *spotter);
/* The `match` of format 4: returns whether a word was heard, and written to `result`. */
bool popword_spot_match(popword_spotter *spotter, popword_result *result);
/* A candidate as a result, with the verifier's distance. Returns its level. */
unsigned popword_spot_judge(popword_spotter *spotter, const popword_spot_candidate *candidate,
                            popword_result *result);

/* ---- Enrolment ---- */

/* The `keep_take` of both formats ends with this, once the take is in `take` or in the bits. */
void popword_spot_publish_take(popword_spotter *spotter, const popword_result *heard);
/* Adds a frame to the ring of the last rows. */
void popword_spot_follow_take(popword_spot_take *take, popword_spot_frame *frame);
/* Copies the frames of 10 ms from `first` on out of that ring, and returns whether they fit. */
bool popword_spot_cut_take(popword_spot_take *take, const popword_spot_frame *frame, uint32_t first,
                           uint32_t length);
/* A phrase is started from the take, and later takes are added to it. */
popword_status popword_spot_judge_take(const popword_spotter *spotter, bool wake);
/* From the directions of the encoder that the spotter's `predecessor` names, to its own. */
void popword_spot_convert_phrase(const popword_spotter *spotter, uint8_t *layer, unsigned states);
void popword_spot_start_phrase(const popword_spotter *spotter, uint8_t *record, uint8_t *layer);
popword_status popword_spot_add_take(const popword_spotter *spotter, uint8_t *record,
                                     uint8_t *layer);

#endif
