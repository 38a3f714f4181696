/* Byte offsets of the ROM image, as docs/rom-format.md specifies it. */
#ifndef POPWORD_ROM_FORMAT_H
#define POPWORD_ROM_FORMAT_H

#include "popword.h"

enum {
    ROM_VERSION = 4,
    ROM_WORD_COUNT = 6,
    ROM_SIZE = 8,
    ROM_TEMPLATE_COUNT = 12,
    ROM_ZONES_SIZE = 14,
    ROM_ENROL_THRESHOLD = 16,
    ROM_ENROL_SPREAD = 18,
    ROM_ENROL_CLASH = 20,
    ROM_ENROL_HANDICAP = 22,
    ROM_STEP_COST = 23,
    ROM_SKIP_COST = 24,
    ROM_MIN_FLOOR = 25,
    ROM_LOW_BANDS = 27,
    ROM_TRIGGER_Q4 = 28,
    ROM_TRIM_Q4 = 29,
    ROM_RANGE_Q8 = 30,
    ROM_HANG_FRAMES = 31,
    ROM_GAP_FRAMES = 32,
    ROM_MARGIN_FRAMES = 33,
    ROM_SUSTAIN_FRAMES = 34,
    ROM_PREEMPHASIS_Q8 = 35, /* the fingerprint covers from here to the end of the zones */
    ROM_PATTERN_FLOOR_Q10 = 36,
    ROM_BANDS = 37,
    ROM_ZONES = 121,
    ROM_CRC_BYTES = 4
};

enum { BAND_HALVINGS = 0, BAND_GAIN = 1, BAND_A1_Q8 = 2, BAND_A2_Q8 = 4, BAND_BYTES = 6 };
enum { ZONES_LAYER_COUNT = 0, ZONES_MEAN_Q8 = 1, ZONES_LAYERS = 2 };
enum { LAYER_SPAN = 0, LAYER_UNITS = 1, LAYER_PAIRS = 2, PAIR_WEIGHTS = 8 };
enum {
    RECORD_WORD = 0,
    RECORD_HANDICAP = 1,
    RECORD_THRESHOLD = 2,
    RECORD_BITS = 4,
    RECORD_TAIL = 56, /* under format 4, what follows the name, in steps of TAIL_STEP bytes */
    RECORD_BYTES = 57,
    TAIL_STEP = 32
};

/* A saved enrolment begins as a ROM does. Each of its records is followed by its word's name. */
enum { ENROLMENT_SEQUENCE = 6, ENROLMENT_FINGERPRINT = 12, ENROLMENT_RECORDS = 16 };

#define ROM_MAGIC 0x57504F50UL       /* "POPW" */
#define ENROLMENT_MAGIC 0x45504F50UL /* "POPE" */

static inline uint32_t read_u16(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline int32_t read_i16(const uint8_t *bytes) {
    return (int16_t)read_u16(bytes);
}

static inline uint32_t read_u32(const uint8_t *bytes) {
    return read_u16(bytes) | read_u16(bytes + 2) << 16;
}

#endif
