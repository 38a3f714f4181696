/* The sections of a ROM of format 2 or 3, as docs/rom-format.md specifies them. */
#ifndef POPWORD_SPOT_FORMAT_H
#define POPWORD_SPOT_FORMAT_H

#include "../rom_format.h"

enum { ROM_SECTIONS = ROM_ZONES, SECTION_SIZE = 4, SECTION_CONTENT = 8 };
enum { SECTION_OPTIONAL = 0x20 }; /* the bit that makes a tag's first letter small */

enum {
    SPOT_WAKE_COUNT = 0,
    SPOT_OPEN_FRAMES = 1,
    SPOT_WAKE_WAIT = 3,
    SPOT_COMMAND_WAIT = 4,
    SPOT_LAG = 5,
    SPOT_STEP_COST = 6,
    SPOT_OPENING_Q4 = 7,
    SPOT_STAYING_Q4 = 8,
    SPOT_HANG = 9,
    SPOT_SENSITIVITIES = 10
};
enum { MOST_WAIT = 16 }; /* for the waits and the lag */

enum { SPOT_UNITS = 0, SPOT_BLOCKS = 1, SPOT_LAYERS = 2, BIT_OUTPUTS = 16 };
/* A block begins with its dilation, under the bits by which its residual is shifted down. */
enum { DILATION_MASK = 31, RESIDUAL_SHIFT_AT = 5 };
enum { HEAD_BYTES = 2, DEPTHWISE_BYTES = 4, DEPTHWISE_SHIFT = 6, MOST_DILATION = 16 };

/* The rules that begin the phrases of format 3. Costs are in eighths of a nat. Those up to
 * KIND_RULES come twice: for wake phrases, and then for commands. */
enum {
    RULE_ENTRY_COST,
    RULE_STAY_COST,
    RULE_BONUS_Q4,
    RULE_BONUS_FRAMES_Q2,
    RULE_FULL_SCORE,
    RULE_SURPLUS_CUT_Q4,
    RULE_BEFORE_COST,
    KIND_RULES,
    RULE_GAP_COST = 2 * KIND_RULES,
    RULE_BEAM,
    RULE_RIVAL_RANGE,
    RULE_LEAST_LEAD,
    RULE_SILENCE_RANGE,
    RULE_SILENCE_COST_Q4,
    RULE_PAUSE_RANGE,
    RULE_AFTER_COST,
    RULE_WAKE_RANGE,
    RULE_FAINT_COST,
    RULE_WAKE_NEED, /* two bytes each: half of a base, and the quarters for each state */
    RULE_COMMAND_NEED = RULE_WAKE_NEED + 2,
    RULE_PAUSE_UNIT = RULE_COMMAND_NEED + 2
};

/* A phrase begins as a record does. Its parts' lengths follow, and then a dense layer for each
 * group of states. */
enum { PHRASE_SCALE_Q16 = 4, PHRASE_STATES = 6, PHRASE_PARTS = 7, PHRASE_LENGTHS = 8 };
enum { PHRASE_BY_DIRECTION = 1, ZERO_GAIN = 40, NO_GAIN_DISTANCE = 192 };
enum { PAUSE_ZERO = 24 }; /* what the pause unit gives where a pause is as likely as chance */
/* An enrolled word's first record begins as a phrase does, and its tail has the layers. */
enum { RECORD_TAKES = 54, RECORD_WAKE = 55 };
enum { PART_ENDS_WORD = 0x80, PART_STATES = 0x7F, GROUP_STATES = 8 };

/* A template skips this many frames of every 16. It is kept in the four bits after its 420. */
static inline unsigned pace_of(const uint8_t *packed) {
    return packed[POPWORD_TEMPLATE_BYTES - 1] >> 4;
}

static inline uint32_t dense_bytes(uint32_t inputs, uint32_t units) {
    return (inputs + HEAD_BYTES) * units;
}

static inline unsigned phrase_units(const uint8_t *phrase) {
    return (phrase[PHRASE_STATES] + 7U) & ~7U;
}

static inline bool parts_add_up(const uint8_t *phrase) {
    unsigned states = 0;
    for (unsigned part = 0; part < phrase[PHRASE_PARTS]; part++) {
        states += phrase[PHRASE_LENGTHS + part] & PART_STATES;
    }
    return states && states == phrase[PHRASE_STATES];
}

static inline void write_u16(uint8_t *bytes, uint32_t value) {
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
}

static inline const uint8_t *phrase_layer(const uint8_t *phrase) {
    return phrase + PHRASE_LENGTHS + phrase[PHRASE_PARTS];
}

static inline const uint8_t *next_phrase(const uint8_t *phrase, unsigned outputs) {
    return phrase_layer(phrase) + dense_bytes(outputs, phrase_units(phrase));
}

#endif
