/* The sections of a format 2 ROM, as docs/rom-format.md specifies them. */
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

enum { SPOT_UNITS = 0, SPOT_BLOCKS = 1, SPOT_LAYERS = 2, SPOT_OUTPUTS = 16 };
enum { HEAD_BYTES = 2, DEPTHWISE_BYTES = 4, DEPTHWISE_SHIFT = 6, MOST_DILATION = 16 };

/* A template skips this many frames of every 16. It is kept in the four bits after its 420. */
static inline unsigned pace_of(const uint8_t *packed) {
    return packed[POPWORD_TEMPLATE_BYTES - 1] >> 4;
}

static inline uint32_t dense_bytes(uint32_t inputs, uint32_t units) {
    return (inputs + HEAD_BYTES) * units;
}

#endif
