/* popword's second way of listening: wake phrases in running speech, and commands after them.
 *
 * The rules of popword.h hold here too. Firmware that does not call these links none of them. */
#ifndef POPWORD_SPOT_H
#define POPWORD_SPOT_H

#include "popword.h"

#ifdef __cplusplus
extern "C" {
#endif

#define POPWORD_SPOT_ROM_VERSION 4
#define POPWORD_SPOT_FRAME_SAMPLES 320
/* A frame has this many inputs in format 2, and the most in format 4. */
#define POPWORD_SPOT_INPUTS 15
#define POPWORD_SPOT_MOST_INPUTS 29
/* The frames that the encoder's first layer reads in format 2, and the most in format 4. */
#define POPWORD_SPOT_SPAN 3
#define POPWORD_SPOT_MOST_SPAN 4
#define POPWORD_SPOT_MOST_UNITS 192
#define POPWORD_SPOT_MOST_WIDTH 256 /* of the encoder */
#define POPWORD_SPOT_MOST_BLOCKS 10
#define POPWORD_SPOT_MOST_OUTPUTS 64
#define POPWORD_SPOT_MOST_LOOK_BACK 32
#define POPWORD_SPOT_CANDIDATES 4
#define POPWORD_SPOT_PATH_BYTES 64
#define POPWORD_SPOT_TAKE_ROWS 64
/* An enrolled wake phrase listens once it has this many takes. */
#define POPWORD_SPOT_WAKE_TAKES 3
#define POPWORD_SPOT_MOST_SENTENCE_WORDS 48
/* Arcs from a grammar's node, with the first ones of the lists that it calls. */
#define POPWORD_SPOT_MOST_FAN_OUT 4096
#define POPWORD_SPOT_FAR 255
#define POPWORD_SPOT_DRAINED_FRAMES 32
/* In place of a frame's code, where the room was too quiet to compute it. */
#define POPWORD_SPOT_GATED 65535
/* In place of a number of frames: the commands stay open until they are closed. */
#define POPWORD_SPOT_ALWAYS_OPEN 65535

/* ---- State. Read it to trace a stage; change it only through calls. A frame of 20 ms passes once
 * through the features, the encoder, the search, the verifier and the decision. ---- */

/* The inner loops. A host puts vector forms here, which give the same bits. */
typedef struct {
    void (*filter)(popword_filterbank *bank, const uint8_t *bands);
    void (*dense)(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                  unsigned units, void *scratch);
    void (*depthwise)(const uint8_t *layer, const uint8_t *now, const uint8_t *earlier,
                      uint8_t *earliest, uint8_t *out, unsigned units);
    unsigned (*advance)(uint8_t *paths, const uint8_t *packed, unsigned code, unsigned step_cost);
    void *scratch;
} popword_spot_kernels;

typedef struct {
    uint32_t smoothed[POPWORD_BANDS], noise[POPWORD_BANDS];
    uint32_t peak;
} popword_spot_levels;

typedef struct {
    uint8_t halves;         /* that a frame is heard as: 1 in format 2, and 2 in format 4 */
    uint8_t gate_frames;    /* for which the gate stays open */
    uint8_t earned_frames;  /* that a loud frame adds to those */
    uint8_t look_back;      /* frames before its opening that the gate lets through too */
    uint8_t newest, queued; /* the queue's last slot, and the frames that wait in it */
    uint8_t passed;         /* how many of those the gate has let through */
    bool has_first;         /* whether `first` holds the first half of a frame */
    uint8_t *queue;         /* a slot has a frame's level, its noise's level, and its inputs */
    const uint8_t *image, *settings;
    uint32_t first[POPWORD_BANDS];
    popword_spot_levels levels;
} popword_spot_features;

typedef struct {
    uint32_t offset; /* in the encoder's weights */
    uint8_t dilation, shift, cursor;
} popword_spot_block;

typedef struct {
    uint8_t inputs, outputs; /* numbers in a frame's inputs, and in its embedding */
    uint8_t span, stride;    /* the first layer reads `span` frames, every `stride` frames */
    uint8_t block_count, phase;
    bool started, of_format_2;
    uint16_t units;
    uint32_t first_offset, last_offset, weight_bytes, cached_bytes;
    const uint8_t *weights, *cached; /* which is a copy of their first bytes */
    uint8_t *history, *trunk, *branch, *embeddings;
    popword_spot_block blocks[POPWORD_SPOT_MOST_BLOCKS];
    uint8_t window[POPWORD_SPOT_MOST_SPAN * POPWORD_SPOT_MOST_INPUTS]; /* the earliest first */
} popword_spot_encoder;

/* What the encoder hands on. Levels have 8 steps an octave. */
typedef struct {
    uint8_t outputs, level, noise;
    bool has_direction;
    uint16_t code;  /* 14 bits of the embedding, or POPWORD_SPOT_GATED */
    uint32_t count; /* of the stream's frames, with this one; wraps */
    uint32_t coded; /* of those that passed the gate; wraps */
    const uint8_t *embedding;
    uint8_t direction[POPWORD_SPOT_MOST_OUTPUTS];
} popword_spot_frame;

/* One of the ROM's phrases, or an enrolled one. `term` is NULL unless recordings have fitted one.
 */
typedef struct {
    const uint8_t *head, *layer, *term;
    uint8_t word, threshold;
    uint8_t first_state; /* in its layer, since a grammar's words share their groups */
    bool wake, by_direction;
} popword_spot_phrase;

/* A place where the search has found a phrase. `end` is a count of coded frames, and wraps. */
typedef struct {
    popword_spot_phrase phrase; /* with a `head` of NULL in a free slot */
    int16_t evidence;
    uint16_t end, frames;
    uint8_t waited; /* frames since its end */
} popword_spot_candidate;

/* The best path into one state: its evidence, the words behind it if it is in a grammar, and the
 * coded frame at which it started. */
typedef struct {
    int16_t evidence;
    uint16_t history, start;
} popword_path;

typedef struct {
    const uint8_t *settings, *rules, *phrases, *phrases_end;
    const popword_engine *words;
    popword_path *paths, *enrolled_paths;
    uint8_t *gains;
    uint8_t outputs;
    bool commands; /* whether it follows them */
    popword_spot_candidate candidates[POPWORD_SPOT_CANDIDATES];
} popword_spot_search;

/* A ring of the last coded frames. */
typedef struct {
    const uint8_t *pause_unit;
    uint8_t *slots;
    uint16_t capacity, newest;
    uint8_t slot_bytes, lag, noise;
} popword_spot_history;

typedef struct {
    const uint8_t *network;
    uint8_t *steps; /* of the last alignment, for each of the history's frames */
    uint8_t *activations;
    popword_spot_history history;
} popword_spot_verifier;

typedef struct {
    popword_result best; /* its `word` is POPWORD_NO_WORD unless it waits to be heard */
    popword_spot_candidate candidate; /* that `best` tells of */
    int32_t rank, runner_up_rank;
    uint16_t open_frames;    /* for which commands are still heard */
    uint16_t opening_frames; /* for which a wake phrase opens them */
    uint8_t level, wake_level;
    bool reopened, closed; /* by a call, since the last frame */
    bool tentative; /* whether commands are followed only since a wake phrase may be ending */
    uint8_t sensitivities[POPWORD_MAX_WORDS];
} popword_spot_decision;

/* The last sound between pauses. */
typedef struct {
    uint8_t
        *directions; /* in format 4: its rows, a ring of the last rows, and room to align them */
    uint32_t level;
    uint8_t rows, pace;
    uint8_t word; /* that it was surely heard as, or POPWORD_NO_WORD */
} popword_spot_take;

typedef struct popword_sentences popword_sentences;
typedef struct popword_spotter popword_spotter;

/* Format 2 has this in place of the search and the verifier. */
typedef struct {
    uint8_t *paths, *enrolled_paths, *codes;
    popword_status (*enrol)(popword_spotter *spotter, const char *name);
} popword_spot_templates;

struct popword_spotter {
    uint8_t takes;          /* sounds between pauses, the last of which can be enrolled; wraps */
    uint8_t drained_frames; /* by popword_spot_flush */
    uint16_t distance_sum;  /* a checksum of the last frame's matching */
    uint32_t matched_bytes; /* of the enrolment, when its paths were last cleared */
    uint32_t memory_bytes;
    const uint8_t *settings;
    const uint8_t *predecessor; /* the map from an earlier encoder, or NULL */
    /* What only some firmware needs is reached through these, so that the rest does not link it. */
    bool (*match)(popword_spotter *spotter, popword_result *result);
    void (*keep_take)(popword_spotter *spotter);
    void (*follow_take)(popword_spot_take *take, popword_spot_frame *frame);
    popword_sentences *sentences;
    popword_spot_kernels kernels;
    popword_spot_frame frame;
    popword_spot_search search;
    popword_spot_verifier verifier;
    popword_spot_take take;
    popword_spot_templates templates;
    popword_result missed; /* the last that was refused, if its `nearest` is a word */
    popword_spot_decision decision;
    popword_spot_encoder encoder;
    popword_spot_features features;
    popword_rom rom;
    /* Pass it to the calls of popword.h for names, masks, sensitivity, saving and the meter. */
    popword_engine engine;
};

/* ---- Listening ---- */

/* Checks every byte of a ROM of format 2 or 4, and starts a stream with its stored sensitivities.
 * `image` and `memory` may have any alignment and must outlive the spotter, which must not move.
 * `popword export` and `popword inspect` give the memory's size; less is POPWORD_ERROR_FULL.
 * A ROM of format 3 gives POPWORD_ERROR_FORMAT_3. */
popword_status popword_spot_open(popword_spotter *spotter, const void *image, size_t size,
                                 void *memory, size_t memory_bytes);

/* The same with less code to link. This one gives POPWORD_ERROR_VERSION for format 2. */
popword_status popword_spot_open_sentences(popword_spotter *spotter, const void *image, size_t size,
                                           void *memory, size_t memory_bytes);

/* This one does so for a ROM with a grammar too. An export's POPWORD_OPEN names the least of the
 * three that its ROM needs. */
popword_status popword_spot_open_phrases(popword_spotter *spotter, const void *image, size_t size,
                                         void *memory, size_t memory_bytes);

/* How much of its memory an open spotter uses. */
size_t popword_spot_memory_bytes(const popword_spotter *spotter);

/* For a ROM in slow flash. Copies its encoder, which is read whole every 20 or 40 ms, into
 * `memory`, and returns how many bytes that took: 0 if it does not fit. The memory must outlive the
 * spotter. */
size_t popword_spot_cache_encoder(popword_spotter *spotter, void *memory, size_t memory_bytes);
/* The same for as much of it as fits. The other layers are read from the ROM. */
size_t popword_spot_cache_layers(popword_spotter *spotter, void *memory, size_t memory_bytes);

/* As popword_hear, but a result is always an accepted word: a wake phrase, or a command while
 * commands are open. Its times are estimates, and it has no runner-up. */
bool popword_spot(popword_spotter *spotter, const int16_t **samples, size_t *count,
                  popword_result *result);

/* Ends the stream. Call it until it returns false, for the words in the stream's last moments.
 * Later audio starts a new stream. */
bool popword_spot_flush(popword_spotter *spotter, popword_result *result);

/* Opens the commands for a few seconds, as a wake phrase does. For a button. */
void popword_spot_open_commands(popword_spotter *spotter);

/* Closes them at once, and forgets a command that was still being decided. */
void popword_spot_close_commands(popword_spotter *spotter);

/* Sets how many frames of 20 ms the commands stay open for, from their next opening on. */
void popword_spot_set_open_frames(popword_spotter *spotter, unsigned frames);

/* For a light that shows that the device is listening for a command. */
bool popword_spot_commands_open(const popword_spotter *spotter);

bool popword_spot_is_wake(const popword_spotter *spotter, unsigned word);

/* The word's own sensitivity, 0 to 100. popword_set_sensitivity moves it by as much as the
 * engine's differs from 50. Takes POPWORD_ALL_WORDS, and does nothing for POPWORD_NO_WORD. */
void popword_spot_set_sensitivity(popword_spotter *spotter, unsigned word, unsigned sensitivity);

/* ---- Sentences. A result's `word` is the intent, and these tell the rest, until the next call of
 * popword_spot or popword_spot_flush. An intent is switched on and off as any word is. ---- */

typedef struct {
    const char *name, *text; /* of the slot and of its value, in UTF-8 */
    int32_t number;          /* the whole part, if the value is a number; 1 for true; else 0 */
    int16_t thousandths;     /* the rest of such a number, as in 20.5 */
    uint16_t value;          /* as the export's POPWORD_VALUE_ names have it */
    uint8_t slot;            /* as its POPWORD_SLOT_ names have it */
    bool is_text;            /* if not, `text` is the value as JSON */
} popword_slot;

typedef struct {
    const char *text;
    uint32_t start, end; /* as a result's */
    uint16_t number;     /* among the grammar's words */
    uint8_t distance;    /* of the word with the gap before it, and after it if it is the last */
    bool spaced;         /* whether a transcript has a space before it */
} popword_sentence_word;

/* Each returns whether there is one of this index, from 0 on. The slots that were said come first,
 * and then those that the sentence fixes. A wake phrase and a plain command have none. */
bool popword_spot_slot(const popword_spotter *spotter, unsigned index, popword_slot *slot);
bool popword_spot_sentence_word(const popword_spotter *spotter, unsigned index,
                                popword_sentence_word *word);

/* The same for a sentence that was refused, for as long as the spotter's `missed` tells of it. The
 * word of the greatest distance is the one that failed. */
bool popword_spot_missed_word(const popword_spotter *spotter, unsigned index,
                              popword_sentence_word *word);

/* Returns whether the sentence has the slot of this POPWORD_SLOT_ number. */
bool popword_spot_find_slot(const popword_spotter *spotter, unsigned number, popword_slot *slot);

/* ---- Enrolling. To list, remove and save words, use popword.h. ---- */

/* A storage slot for this many words of up to 2 s, with up to `takes` each, and names of up to this
 * many bytes; and the buffer for them. Both hold for every shipped encoder. */
#define POPWORD_SPOT_SLOT_BYTES(words, takes, name_bytes)                                          \
    (POPWORD_ENROLMENT_BYTES((words) * (takes), name_bytes) + (words)*2208)
#define POPWORD_SPOT_BUFFER_BYTES(words, takes, name_bytes)                                        \
    (POPWORD_SPOT_SLOT_BYTES(words, takes, name_bytes) * 4 / 3 + 5128)

/* The buffer under a ROM of format 2. A storage slot then needs only POPWORD_ENROLMENT_BYTES. */
#define POPWORD_SPOT_ENROLMENT_BYTES(takes, name_bytes)                                            \
    (POPWORD_ENROLMENT_BYTES(takes, name_bytes) * 17 / 8 + 17)

/* As popword_enrolment_attach, which leaves no room to match the takes in. */
popword_status popword_spot_attach(popword_spotter *spotter, void *buffer, size_t capacity);

/* As popword_enrolment_restore, and gives the restored words the default sensitivity. */
popword_status popword_spot_restore(popword_spotter *spotter, const uint8_t *const slots[2],
                                    size_t slot_size);

/* Adds the last sound between two pauses as a take of `name`. Call it when `takes` has changed. A
 * new name becomes a command. Keep the commands open meanwhile, so that a take that is one of them
 * is refused. A refusal changes nothing. */
popword_status popword_spot_enrol(popword_spotter *spotter, const char *name);

/* The same for a wake phrase, which listens once it has POPWORD_SPOT_WAKE_TAKES. A command's name
 * gives POPWORD_REFUSED_CLASH. */
popword_status popword_spot_enrol_wake(popword_spotter *spotter, const char *name);

#ifdef __cplusplus
}
#endif

#endif
