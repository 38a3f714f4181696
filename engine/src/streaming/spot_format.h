/* The sections of a ROM of format 2 or 4, as docs/rom-format.md specifies them. */
#ifndef POPWORD_SPOT_FORMAT_H
#define POPWORD_SPOT_FORMAT_H

#include "../rom_format.h"

enum { ROM_SECTIONS = ROM_ZONES, SECTION_SIZE = 4, SECTION_CONTENT = 8 };
enum { SECTION_OPTIONAL = 0x20 }; /* the bit that makes a tag's first letter small */
enum { ROM_ENROL_COMMAND_THRESHOLD = ROM_ENROL_CLASH };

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

/* A row of the encoder's table. */
enum { TABLE_KIND, TABLE_SPAN, TABLE_STRIDE, TABLE_DILATION, TABLE_SHIFT, TABLE_WIDTH };
enum { TABLE_OFFSET = TABLE_WIDTH + 2, TABLE_ROW_BYTES = TABLE_OFFSET + 4 };
enum { KIND_INPUT, KIND_BLOCK, KIND_OUTPUT };
enum { HEAD_BYTES = 2, DEPTHWISE_BYTES = 4, DEPTHWISE_SHIFT = 6, MOST_DILATION = 16 };
enum { BLOCK_SPAN = 3, LEAST_OUTPUTS = 16 };

/* The rules that begin the phrases. Costs and evidence are in eighths of a nat. */
enum {
    RULE_ENTRY_COST,
    RULE_STAY_COST,
    RULE_GAP_COST,
    RULE_BEAM,
    RULE_LEAST_GAIN, /* signed */
    RULE_RIVAL_RANGE,
    RULE_LEAST_LEAD,
    RULE_EARNED_FRAMES,
    RULE_LOOK_BACK,
    RULE_PAUSE_UNIT
};

/* A phrase begins as a record does. A byte for each sound follows, then a dense layer for each
 * group of states, and then the weights of its term, if it has one. */
enum { PHRASE_FLAGS = 1, PHRASE_TERM_HEAD = 4, PHRASE_STATES = 6, PHRASE_SOUNDS, PHRASE_LENGTHS };
enum { FLAG_BY_DIRECTION = 1, FLAG_HAS_TERM = 2 };
enum { SOUND_ENDS_WORD = 0x80, SOUND_LENGTH = 0x7F, SOUND_STATES = 3, GROUP_STATES = 8 };
enum { ZERO_GAIN = 40 };  /* what a state's unit gives where the state is as likely as chance */
enum { PAUSE_ZERO = 24 }; /* the same for the pause unit */
/* An enrolled word's first record begins as a phrase does, and its tail has the layers. */
enum { RECORD_TAKES = 54, RECORD_WAKE = 55 };

/* The fingerprint of an earlier encoder comes first, and then a layer from its directions to ours.
 */
enum { PREDECESSOR_MAP = 4 };

/* The verifier begins with the units of its three hidden layers. */
enum { VERIFIER_ROW_UNITS, VERIFIER_MIXED_UNITS, VERIFIER_JUDGING_UNITS, VERIFIER_LAYERS };
enum { MOST_VERIFIER_UNITS = 64 };

/* A template skips this many frames of every 16. It is kept in the four bits after its 420. */
static inline unsigned pace_of(const uint8_t *packed) {
    return packed[POPWORD_TEMPLATE_BYTES - 1] >> 4;
}

static inline uint32_t dense_bytes(uint32_t inputs, uint32_t units) {
    return (inputs + HEAD_BYTES) * units;
}

static inline unsigned phrase_units(const uint8_t *head) {
    return (head[PHRASE_STATES] + 7U) & ~7U;
}

static inline void write_u16(uint8_t *bytes, uint32_t value) {
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
}

#endif
