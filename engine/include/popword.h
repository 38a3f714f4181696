/* popword: isolated-word recognition in integers, for the smallest microcontrollers.
 *
 * Freestanding C99: no heap, no floats, no mutable globals. All state is in structs that the caller
 * owns. Calls on one engine must not interrupt each other; separate engines are independent. */
#ifndef POPWORD_H
#define POPWORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define POPWORD_ROM_VERSION 1
#define POPWORD_ENROLMENT_VERSION 1
#define POPWORD_SAMPLE_RATE 16000
#define POPWORD_FRAME_SAMPLES 160
#define POPWORD_BANDS 14
#define POPWORD_RATES 5
#define POPWORD_ROWS 64
#define POPWORD_PATTERN_FRAMES 30
#define POPWORD_TEMPLATE_BYTES 53
#define POPWORD_MAX_WORDS 255
#define POPWORD_NO_WORD 255
#define POPWORD_ALL_WORDS 256
#define POPWORD_NO_DISTANCE 65535
#define POPWORD_DEFAULT_SENSITIVITY 50
#define POPWORD_MAX_SENSITIVITY 100
#define POPWORD_ZONE_MEMORY 196
#define POPWORD_ZONE_INPUTS 15
/* What stands for 0 in the zones' inputs and weights. */
#define POPWORD_ZONE_ZERO 128
/* A take with more clipped frames is not enrolled. */
#define POPWORD_MOST_CLIPPED_FRAMES 9
/* Amid talk, most of what sounds like a word is none. Thresholds then shrink to these 16ths. */
#define POPWORD_THRESHOLD_IN_DIN_Q4 13

typedef enum {
    POPWORD_OK = 0,
    POPWORD_ERROR_MAGIC,     /* not this kind of image */
    POPWORD_ERROR_VERSION,   /* a format that this call does not read */
    POPWORD_ERROR_TRUNCATED, /* shorter than its header says */
    POPWORD_ERROR_CRC,       /* damaged */
    POPWORD_ERROR_MALFORMED, /* the CRC holds, but a field is out of range */
    POPWORD_ERROR_MISMATCH,  /* enrolled with other filters or zones than this ROM's */
    POPWORD_ERROR_FULL,      /* no room in the enrolment buffer, or no word number left */
    POPWORD_REFUSED_NO_TAKE, /* no decided utterance to enrol, or no name for it */
    POPWORD_REFUSED_QUIET,
    POPWORD_REFUSED_CLIPPED,
    POPWORD_REFUSED_UNLIKE, /* far from the word's other enrolled takes */
    POPWORD_REFUSED_CLASH,  /* too like another word */
    POPWORD_REFUSED_WAKE,   /* a ROM of format 2 cannot enrol a wake phrase */
    POPWORD_REFUSED_SHORT,
    POPWORD_REFUSED_COMMON, /* a wake phrase with so few sounds that ordinary speech has them */
    POPWORD_ERROR_FORMAT_3  /* a ROM of format 3, which `popword export` converts */
} popword_status;

/* ---- ROM ---- */

/* A validated view of an image. The image is used in place and must outlive the view. */
typedef struct {
    const uint8_t *image;
    const uint8_t *templates;
    const uint8_t *names;
    uint32_t size;
    uint32_t fingerprint; /* of the filters and zones: equal where templates are interchangeable */
    uint16_t template_count;
    uint8_t word_count;
} popword_rom;

/* Checks every byte of `image`, which may have any alignment. `size` may exceed the image, as a
 * flash region's does. On an error `rom` must not be used. A ROM with wake phrases gives
 * POPWORD_ERROR_VERSION here: it is for popword_spot.h. */
popword_status popword_rom_open(popword_rom *rom, const void *image, size_t size);

/* The CRC-32 of zlib. Start with crc = 0; pass a result back in to continue. */
uint32_t popword_crc32(uint32_t crc, const void *data, size_t size);

/* ---- State. Read it to trace a stage; change it only through calls. ---- */

typedef struct {
    uint16_t peak; /* the largest magnitude among every fourth sample of the frame */
    uint8_t filled;
    bool started;
    int32_t history[3];
    uint32_t energy[POPWORD_BANDS]; /* of the last frame, in 1/64 of a sample step */
    int32_t decimators[POPWORD_RATES - 1][2];
    int32_t resonators[POPWORD_BANDS][2];
    int32_t block[POPWORD_FRAME_SAMPLES];
} popword_filterbank;

/* The low or the high bands. Levels here are logarithms, of 8 notches an octave. */
typedef struct {
    uint8_t earlier[2];                  /* one and two steps ago */
    uint8_t sustained;                   /* what has lasted for 40 ms, which no click does */
    uint8_t peak;                        /* the most that the present sound has sustained */
    uint8_t lull, next_lull, lull_steps; /* the least of late, and what will replace it */
    uint8_t floor, dip_steps;            /* the lull between sounds */
} popword_group;

typedef enum {
    POPWORD_DROPPED_NOTHING,
    POPWORD_DROPPED_LONG,     /* no pause came within about 2 s */
    POPWORD_DROPPED_STEADY,   /* it did not change, so it is the room's new noise */
    POPWORD_DROPPED_BRIEF,    /* a click, or hardly above the noise */
    POPWORD_DROPPED_OVERTAKEN /* a much louder sound began before it ended */
} popword_drop_cause;

/* The last sound that gave no result. */
typedef struct {
    uint32_t start; /* in frames of 10 ms since popword_init or popword_flush */
    uint16_t count; /* of all that were dropped since popword_init; wraps */
    uint8_t cause;  /* a popword_drop_cause */
} popword_drop;

/* It moves in steps of two frames. Bytes come first, where a Cortex-M0 reaches them cheaply. */
typedef struct {
    popword_group groups[2];
    uint8_t phase, steps_held, merged, quiet_steps, weak_steps, clipped_frames;
    uint8_t earlier_peak;        /* before the level last began to climb past it */
    uint8_t din;                 /* the level of sound that does not pause, such as talk, or 0 */
    uint8_t after_word;          /* not 0 if the last utterance, amid a din, was likely a word */
    uint8_t over_din;            /* the din that the present sound rose out of, or 0 */
    uint32_t frame;              /* frames heard; wraps after 497 days */
    uint32_t level[2], floor[2]; /* low bands, high bands */
    uint32_t partial[POPWORD_BANDS];
    uint8_t rows[POPWORD_ROWS][POPWORD_BANDS];
} popword_endpointer;

/* Both are logarithms, of 16 steps an octave. */
typedef struct {
    uint8_t cells[POPWORD_PATTERN_FRAMES][POPWORD_BANDS];
    uint8_t duration;
} popword_pattern;

typedef struct {
    uint32_t start, end; /* in frames of 10 ms since popword_init or popword_flush */
    uint32_t level;      /* the sustained peak of the louder band group */
    uint32_t floor;      /* that group's noise floor */
    popword_drop dropped;
    uint8_t clipped_frames;
    uint8_t din; /* not 0 if talk or the like was going on */
    popword_pattern pattern;
} popword_utterance;

typedef struct {
    uint16_t bits[POPWORD_PATTERN_FRAMES]; /* the output: bit b of frame f */
    uint16_t band_sums[POPWORD_BANDS];
    uint8_t windows[POPWORD_ZONE_MEMORY];
} popword_zones;

typedef struct {
    uint32_t start, end;         /* in frames of 10 ms; `end` is the first frame after the word */
    uint16_t distance;           /* to `nearest`, or POPWORD_NO_DISTANCE */
    uint16_t runner_up_distance; /* to `runner_up`, or POPWORD_NO_DISTANCE */
    uint16_t threshold;          /* the largest distance accepted at the default sensitivity */
    uint8_t word;                /* `nearest` if accepted, else POPWORD_NO_WORD */
    uint8_t nearest;             /* POPWORD_NO_WORD if no word is active */
    uint8_t runner_up;           /* the next nearest word, or POPWORD_NO_WORD */
} popword_result;

typedef struct {
    popword_result result;
    uint16_t missed; /* utterances overtaken by the next before they were decided; wraps */
    uint8_t stage;
    uint8_t sensitivity;
    bool unrestored;   /* storage holds takes that the buffer lacks, so a save would lose them */
    uint8_t tail_step; /* not 0 if a phrase may follow an enrolled record's name */
    const popword_rom *rom;
    const uint8_t *nearest_record;
    uint8_t *enrolment;
    uint32_t enrolment_capacity, enrolled_bytes;
    uint32_t cursor;
    uint32_t clipped_frames;
    uint8_t inactive[32];
    popword_utterance utterance;
    popword_zones zones;
    popword_endpointer endpointer;
    popword_filterbank filterbank;
} popword_engine;

/* ---- Recognizing ---- */

/* Starts a stream with every word active and the default sensitivity. `rom` must outlive it. */
void popword_init(popword_engine *engine, const popword_rom *rom);

/* Takes 16 kHz mono samples, in blocks of any size, until a word has ended and is decided. Moves
 * `*samples` and `*count` past what it used, and returns whether `result` was written:
 *
 *     while (popword_hear(&engine, &samples, &count, &result)) { act on result.word } */
bool popword_hear(popword_engine *engine, const int16_t **samples, size_t *count,
                  popword_result *result);

/* The first half of popword_hear. Returns how many samples it used: all of them, unless a word
 * ended first. Then decide, and pass the rest in again. */
size_t popword_listen(popword_engine *engine, const int16_t *samples, size_t count);

/* Ends the stream, so that a word in progress can be decided. Later audio starts a new stream. */
void popword_flush(popword_engine *engine);

/* Decides the word that ended, if there is one, and returns whether `result` was written. */
bool popword_decide(popword_engine *engine, popword_result *result);

/* As popword_decide, but does one short slice of the work a call, with popword_listen allowed in
 * between. A word takes about 35 calls and one for each template, so call it whenever no audio is
 * waiting. A word must be decided before the next ends, or it counts as `missed`. */
bool popword_decide_step(popword_engine *engine, popword_result *result);

/* Whether a word is waiting for more popword_decide_step calls. */
bool popword_deciding(const popword_engine *engine);

/* The word's UTF-8 name, or NULL if there is no such word. */
const char *popword_word_name(const popword_engine *engine, unsigned word);

/* The word with this name, or POPWORD_NO_WORD. */
unsigned popword_find_word(const popword_engine *engine, const char *name);

/* Scales every threshold by 50% + sensitivity. Higher accepts more; above 100 counts as 100. */
void popword_set_sensitivity(popword_engine *engine, unsigned sensitivity);

/* Inactive words are not compared at all. POPWORD_ALL_WORDS sets every word at once, and
 * POPWORD_NO_WORD none. A word that is newly enrolled or restored starts active. */
void popword_set_active(popword_engine *engine, unsigned word, bool active);

/* ---- Enrolment: templates that the end user adds, matched after the ROM's ---- */

/* The buffer, and each storage slot, for this many takes with names of up to this many bytes. */
#define POPWORD_ENROLMENT_BYTES(takes, name_bytes) (20 + (takes) * (58 + (name_bytes)))

/* Gives the engine an empty buffer, of any alignment, which must outlive it. */
popword_status popword_enrolment_attach(popword_engine *engine, void *buffer, size_t capacity);

/* Adds the utterance last decided as a take of `name`: a word of the ROM, or a new word, which
 * gets the lowest free number. A refusal changes nothing. */
popword_status popword_enrol(popword_engine *engine, const char *name);

/* How many takes of the word are enrolled. To list them, try every number with a name. */
unsigned popword_enrolled(const popword_engine *engine, unsigned word);

/* Removes the word's enrolled takes: all for POPWORD_ALL_WORDS, and none for POPWORD_NO_WORD. The
 * ROM's templates stay. */
void popword_enrolment_remove(popword_engine *engine, unsigned word);

/* Storage is two slots of `slot_size` bytes, apart from the buffer, written in turn so that a
 * power loss leaves one whole. This seals the buffer and returns how many of its bytes to write
 * over slots[*target]. It returns 0 if they would not fit, or if a restore has failed on takes
 * that are still stored. To give those up, remove POPWORD_ALL_WORDS. */
size_t popword_enrolment_save(popword_engine *engine, const uint8_t *const slots[2],
                              size_t slot_size, unsigned *target);

/* Replaces the buffer's takes by the newer whole slot's. Blank slots give POPWORD_ERROR_MAGIC.
 * After POPWORD_ERROR_FULL or _MALFORMED the buffer is empty; other errors change nothing. */
popword_status popword_enrolment_restore(popword_engine *engine, const uint8_t *const slots[2],
                                         size_t slot_size);

/* ---- Bring-up ---- */

/* Unsigned, right-aligned samples of 8 to 16 bits. `out` may be the same memory as `in`. */
void popword_from_adc(int16_t *out, const uint16_t *in, size_t count, unsigned bits);

/* Left-aligned I2S words, of which every `stride`-th is taken: 2 for one side of stereo. They are
 * amplified by 2^gain_bits, 0 to 8, and saturate. */
void popword_from_i2s(int16_t *out, const int32_t *in, size_t count, size_t stride,
                      unsigned gain_bits);

typedef struct {
    uint32_t level[2], floor[2]; /* of the low and the high bands, in 1/64 of a sample step */
    uint32_t clipped_frames;     /* since popword_init */
    uint16_t peak; /* the largest magnitude among every fourth sample of the last frame */
    popword_drop dropped;
} popword_meter;

void popword_read_meter(const popword_engine *engine, popword_meter *meter);

#ifdef __cplusplus
}
#endif

#endif
