/* popword's second way of listening: wake phrases in running speech, and commands after them.
 *
 * The rules of popword.h hold here too. Firmware that does not call these links none of them. */
#ifndef POPWORD_SPOT_H
#define POPWORD_SPOT_H

#include "popword.h"

#ifdef __cplusplus
extern "C" {
#endif

#define POPWORD_SPOT_ROM_VERSION 3
#define POPWORD_SPOT_FRAME_SAMPLES 320
/* A frame has this many inputs in format 2, and the most in format 3. */
#define POPWORD_SPOT_INPUTS 15
#define POPWORD_SPOT_MOST_INPUTS 29
#define POPWORD_SPOT_SPAN 3
#define POPWORD_SPOT_MOST_UNITS 192
#define POPWORD_SPOT_MOST_BLOCKS 8
#define POPWORD_SPOT_MOST_OUTPUTS 64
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

/* ---- State. Read it to trace a stage; change it only through calls. ---- */

typedef struct {
    uint32_t smoothed[POPWORD_BANDS], noise[POPWORD_BANDS];
    uint32_t peak;
} popword_spot_levels;

/* The inner loops. A host puts vector forms here, which give the same bits. */
typedef struct {
    void (*filter)(popword_filterbank *bank, const uint8_t *bands);
    void (*dense)(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                  unsigned units, void *scratch);
    void (*depthwise)(const uint8_t *layer, const uint8_t *now, const uint8_t *earlier,
                      uint8_t *earliest, uint8_t *out, unsigned units);
    unsigned (*advance)(uint8_t *paths, const uint8_t *packed, unsigned code, unsigned step_cost);
} popword_spot_kernels;

typedef struct {
    uint8_t halves;  /* that a frame is heard as: 1 in format 2, and 2 in format 3 */
    uint8_t outputs; /* numbers in an embedding */
    uint8_t cursors[POPWORD_SPOT_MOST_BLOCKS];
    bool started, has_direction; /* the embedding's direction lies straight after it */
    uint8_t *history, *trunk, *branch, *embedding;
    void *scratch;
} popword_spot_encoder;

typedef struct popword_sentences popword_sentences;

typedef struct {
    uint32_t coded;          /* frames of 20 ms that passed the gate; wraps */
    uint16_t code;           /* 14 bits of the last frame's embedding, or POPWORD_SPOT_GATED */
    uint16_t distance_sum;   /* a checksum of the last frame's matching */
    uint16_t open_frames;    /* for which commands are still heard */
    uint16_t opening_frames; /* for which a wake phrase opens them */
    uint8_t gate_frames;     /* for which the gate stays open */
    uint8_t waited_frames;   /* since the candidate last improved */
    uint8_t drained_frames;  /* by popword_spot_flush */
    uint8_t level;           /* of the last frame, in 8 steps an octave */
    uint8_t silence_cost;    /* for every state, where a word has just given way to silence */
    uint8_t pause;           /* above 24 if the last frame was more like a pause than like speech */
    uint8_t candidate_level, candidate_frames, wake_level;
    bool matching_commands;
    uint8_t take_pace, take_rows;
    uint8_t take_word; /* that the take was surely heard as, or POPWORD_NO_WORD */
    uint8_t takes;     /* sounds between pauses, the last of which can be enrolled; wraps */
    int16_t candidate_evidence;
    int32_t runner_up_margin;
    int32_t margin; /* by which the candidate ranks */
    uint32_t take_level;
    uint32_t matched_bytes; /* of the enrolment, when its paths were last cleared */
    uint32_t memory_bytes, zones_bytes;
    const uint8_t *settings, *zones;
    const uint8_t *rules, *phrases, *phrases_end, *candidate_phrase; /* in format 3 */
    uint8_t *paths, *enrolled_paths, *recent, *gains;
    uint8_t *take; /* in format 3: its rows, a ring of the last rows, and room to align them */
    popword_sentences *sentences; /* the decoder, if the ROM has a grammar */
    popword_spot_encoder encoder;
    popword_spot_kernels kernels;
    uint8_t inputs[POPWORD_SPOT_SPAN * POPWORD_SPOT_MOST_INPUTS]; /* the earliest frame's first */
    popword_rom rom;
    popword_spot_levels levels;
    uint8_t sensitivities[POPWORD_MAX_WORDS];
    /* Pass it to the calls of popword.h for names, masks, sensitivity, saving and the meter. */
    popword_engine engine;
} popword_spotter;

/* ---- Listening ---- */

/* Checks every byte of a ROM of format 2 or 3, and starts a stream with its stored sensitivities.
 * `image` and `memory` may have any alignment and must outlive the spotter, which must not move.
 * `popword export` and `popword inspect` give the memory's size; less is POPWORD_ERROR_FULL. */
popword_status popword_spot_open(popword_spotter *spotter, const void *image, size_t size,
                                 void *memory, size_t memory_bytes);

/* How much of its memory an open spotter uses. */
size_t popword_spot_memory_bytes(const popword_spotter *spotter);

/* For a ROM in slow flash. Copies its encoder, which each frame reads whole, into `memory`, and
 * returns how many bytes that took: 0 if it does not fit. The memory must outlive the spotter. */
size_t popword_spot_cache_encoder(popword_spotter *spotter, void *memory, size_t memory_bytes);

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
} popword_sentence_word;

/* Each returns whether there is one of this index, from 0 on. The slots that were said come first,
 * and then those that the sentence fixes. A wake phrase and a plain command have none. */
bool popword_spot_slot(const popword_spotter *spotter, unsigned index, popword_slot *slot);
bool popword_spot_sentence_word(const popword_spotter *spotter, unsigned index,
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
