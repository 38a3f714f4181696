/* The stages behind popword.h. `rom` is always an image that popword_rom_open accepted. */
#ifndef POPWORD_STAGES_H
#define POPWORD_STAGES_H

#include "popword.h"
#include "rom_format.h"

/* C99 leaves these to the compiler; bit-identical results need the usual choices. */
typedef char popword_needs_32_bit_int[sizeof(int) >= 4 ? 1 : -1];
typedef char popword_needs_arithmetic_shift[(-3 >> 1) == -2 ? 1 : -1];
typedef char popword_needs_wrapping_casts[(int32_t)0xFFFFFFFFU == -1 ? 1 : -1];

/* NOINLINE keeps a hot loop's registers apart from its caller's, and INLINE holds under -Os too.
 * SETTLE has a sum finished here: left alone, GCC adds an unrolled loop's terms up last, and spills
 * them all until then. It also keeps a loop from becoming a call of the C library's memset or
 * strlen. */
#ifdef __GNUC__
#define POPWORD_NOINLINE __attribute__((noinline))
#define POPWORD_INLINE __attribute__((always_inline)) static inline
#define POPWORD_SETTLE(value) __asm__ volatile("" : "+r"(value))
#else
#define POPWORD_NOINLINE
#define POPWORD_INLINE static inline
#define POPWORD_SETTLE(value) (void)(value)
#endif

#define POPWORD_MAX_ENERGY 0x3FFFFFUL
#define POPWORD_CLIP_LEVEL 32500
#define POPWORD_DTW_BAND 4
#define POPWORD_DTW_SKIP 3
#define POPWORD_DTW_FAR 20000

static inline uint32_t min_u32(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t max_u32(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

void popword_fill(void *memory, uint8_t value, size_t size);
void popword_clear(void *memory, size_t size);
/* Copies upwards, so `to` may overlap `from` if it is the lower. */
void popword_copy(void *to, const void *from, size_t size);
/* read_u32 as a call, which is smaller, for where speed does not matter. */
uint32_t popword_read_u32(const uint8_t *bytes);
/* An 8-bit float with a 3-bit mantissa: within 1/16 of any energy. */
uint8_t popword_compress(uint32_t energy);
/* 16 log2(value), within one step; value > 0. */
uint32_t popword_log2_q4(uint32_t value);

static inline uint32_t popword_expand(uint32_t code) {
    return code < 8 ? code : (8 + (code & 7)) << ((code >> 3) - 1);
}

/* Checks the magic, version, size and CRC that ROMs and saved enrolments have in common. */
popword_status popword_check_envelope(const uint8_t *bytes, size_t size, uint32_t magic,
                                      uint32_t newest_version, uint32_t header_bytes);

/* Runs `bands` consecutive bands over `count` samples, a multiple of 10, and sums each one's
 * rectified output. */
void popword_resonate(const uint8_t *band, int32_t (*state)[2], uint32_t *sums, unsigned bands,
                      const int32_t *block, unsigned count);
/* From a whole `block` to each band's sum in `energy`. */
typedef void popword_filter(popword_filterbank *bank, const uint8_t *bands);
popword_filter popword_filter_frame;
/* Takes samples up to the end of the frame, and returns how many. If any were taken and `filled`
 * is 0 afterwards, `energy` holds a new frame. */
size_t popword_filterbank_push(popword_filterbank *bank, const uint8_t *rom, const int16_t *samples,
                               size_t count, popword_filter *filter);

/* Both return whether a word ended, and was written to `utterance`. A sound that they drop changes
 * only its `dropped`. */
bool popword_endpointer_push(popword_endpointer *ends, const uint8_t *rom, const uint32_t *energy,
                             bool clipped, popword_utterance *utterance);
bool popword_endpointer_flush(popword_endpointer *ends, const uint8_t *rom,
                              popword_utterance *utterance);

/* Levels are popword_compress's codes, so that adding notches multiplies. */
enum { OCTAVE_NOTCHES = 8, NOTCHES_OF_16 = 16, NOTCHES_OF_256 = 48 };

static inline int max_int(int a, int b) {
    return a > b ? a : b;
}

static inline int min_int(int a, int b) {
    return a < b ? a : b;
}

/* How far a sound must lie above the noise, and how far below its peak it no longer counts. */
static inline int trigger_notches(const uint8_t *rom) {
    return popword_compress(rom[ROM_TRIGGER_Q4]) - NOTCHES_OF_16;
}

static inline int range_notches(const uint8_t *rom) {
    return NOTCHES_OF_256 + 4 * OCTAVE_NOTCHES - popword_compress(16U * rom[ROM_RANGE_Q8]);
}

/* popword_expand, as a call. */
uint32_t popword_linear(int level);
/* The level of a row's low or high bands. */
int popword_row_level(const uint8_t *rom, const uint8_t *row, unsigned group);
/* Adds a step's row to those held. There must be fewer than 2 * POPWORD_ROWS steps. */
void popword_hold_row(popword_endpointer *ends, const uint8_t *row);
/* Forgets all but the last `steps`, at most half of POPWORD_ROWS. */
void popword_keep_rows(popword_endpointer *ends, unsigned steps);

/* Takes a step's level. The floor moves only `between_sounds`. */
void popword_follow_level(popword_group *group, int level, int least, bool between_sounds);
/* Looks for a word in the rows held. Fills `level` and `floor`, and its first row and its end. */
bool popword_trim(const popword_endpointer *ends, const uint8_t *rom, popword_utterance *utterance,
                  int span[2]);
/* Stretches 1 to POPWORD_ROWS rows to a pattern of 30 frames. */
void popword_make_pattern(const uint8_t *rom, const uint8_t *rows, unsigned count,
                          uint8_t *pattern);

bool popword_zones_valid(const uint8_t *zones, uint32_t size);
/* Call with step = 0, 1, ... until it returns true: then `zones->bits` is complete. */
bool popword_zones_step(popword_zones *zones, const uint8_t *rom, const popword_pattern *pattern,
                        unsigned step);
void popword_sum_bands(popword_zones *zones, const popword_pattern *pattern);
/* The first layer's inputs for one frame, once `band_sums` is filled. */
void popword_layer_inputs(const popword_zones *zones, uint32_t mean_q8,
                          const popword_pattern *pattern, unsigned frame, uint8_t *out);
/* As popword_zones_step, for learned zones, once `band_sums` is filled. */
bool popword_layers_step(popword_zones *zones, const uint8_t *layers,
                         const popword_pattern *pattern, unsigned step);

extern const uint8_t popword_ones_in[128];
#define popword_ones(bits) ((uint32_t)popword_ones_in[(bits)&127] + popword_ones_in[(bits) >> 7])

void popword_pack(const uint16_t *frames, uint8_t *packed);
void popword_unpack(const uint8_t *packed, uint16_t *frames);
/* The distance if it is below `bound`; otherwise some value that is not below `bound`. */
uint32_t popword_dtw(const uint16_t *a, const uint16_t *b, uint32_t step_cost, uint32_t skip_cost,
                     uint32_t bound);
/* popword_dtw against a template record, with the ROM's costs, plus the record's handicap. */
uint32_t popword_match(const uint8_t *rom, const uint16_t *bits, const uint8_t *record,
                       uint32_t bound);

/* Call with part = 0, 1, ... until it returns false. May lower the result's threshold. */
bool popword_check_part(popword_engine *engine, unsigned part);

/* Walks the ROM's records and then the enrolled ones, from *cursor = 0 until it returns NULL. */
const uint8_t *popword_next_record(const popword_engine *engine, uint32_t *cursor);
/* Of an enrolled record, with its name and its tail. */
uint32_t popword_record_bytes(const popword_engine *engine, const uint8_t *record);
/* Adds a record with these bits. A new name gets the first free number from `wanted` on.
 * `name_bytes` are copied from `name`, for the name and its tail. */
popword_status popword_append_record(popword_engine *engine, const uint8_t *packed,
                                     const uint8_t *name, uint32_t name_bytes, unsigned wanted);
/* Refuses an utterance that is too quiet or clipped. */
static inline popword_status judge_levels(const popword_utterance *take, uint32_t level) {
    enum { LEAST_LEVEL_OVER_FLOOR = 5 };
    if (level < take->floor * LEAST_LEVEL_OVER_FLOOR) {
        return POPWORD_REFUSED_QUIET;
    }
    return take->clipped_frames > POPWORD_MOST_CLIPPED_FRAMES ? POPWORD_REFUSED_CLIPPED
                                                              : POPWORD_OK;
}
/* With the NUL. */
uint32_t popword_name_bytes(const uint8_t *name);
/* Starts the decision in progress again, if any: the records under its cursor have moved. */
void popword_records_changed(popword_engine *engine);

/* The endpointer and the filterbank, which are the engine's last fields. */
static inline void clear_stream(popword_engine *engine) {
    size_t first = offsetof(popword_engine, endpointer);
    popword_clear((uint8_t *)engine + first, sizeof *engine - first);
}

static inline uint32_t first_enrolled(const popword_engine *engine) {
    return (uint32_t)engine->rom->template_count * RECORD_BYTES;
}

#endif
