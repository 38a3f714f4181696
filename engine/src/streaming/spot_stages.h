/* The stages behind popword_spot.h. A frame here is 20 ms. */
#ifndef POPWORD_SPOT_STAGES_H
#define POPWORD_SPOT_STAGES_H

#include "../stages.h"
#include "popword_spot.h"
#include "spot_format.h"

enum { FIRST_INPUTS = POPWORD_SPOT_SPAN * POPWORD_SPOT_INPUTS, CODE_MASK = 0x3FFF };

/* A template's paths are two columns. Each has a 0, for a path that starts now, and then the least
 * cost up to each of the 30 frames. */
enum { COLUMN_BYTES = POPWORD_SPOT_PATH_BYTES / 2 };

/* The spotter borrows the engine's memory for words between pauses, which it has no other use for:
 * the endpointer's rows hold the first templates' paths, the pattern holds the recent frames, and
 * the zones' windows hold activations. */
enum { BORROWED_PATHS = POPWORD_ROWS * POPWORD_BANDS / POPWORD_SPOT_PATH_BYTES };
enum { RECENT_FRAMES = 128, RECENT_BYTES = 3, RECENT_LEVEL = 2 };

static inline uint8_t *recent_frame(popword_spotter *spotter, uint32_t coded) {
    return (uint8_t *)spotter->engine.utterance.pattern.cells +
           coded % RECENT_FRAMES * RECENT_BYTES;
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
    int32_t packed = (int8_t)head[1] * 256 + head[0];
    return clamp_byte((sum >> (packed & 15)) + (packed >> 4) + residual);
}

/* Clears the stream, and keeps the settings and the enrolment. */
void popword_spot_restart(popword_spotter *spotter);

/* The energies of a frame's two halves to 14 * halves + 1 inputs. `levels` starts as zeros. Where
 * `halves` is 2, they have FINE_BITS more bits than an energy. */
enum { FINE_BITS = 2 };
void popword_spot_normalise(popword_spot_levels *levels, unsigned halves, const uint32_t *first,
                            const uint32_t *second, uint8_t *inputs);

/* Takes samples up to the end of a frame, and returns whether `code` is new. */
bool popword_spot_encode(popword_spotter *spotter, const int16_t **samples, size_t *count);
/* Encodes one more quiet frame after the stream's end, and returns whether any was left. */
bool popword_spot_drain(popword_spotter *spotter);

/* The bytes of history that the zones need, or 0 if they are malformed. */
uint32_t popword_spot_check_zones(const uint8_t *zones, uint32_t size);
/* The 14 bits for `inputs`, after the frames before them. */
unsigned popword_spot_zones(popword_spotter *spotter);

/* Adds a layer's outputs to `out`. `scratch` has 640 aligned bytes. */
void popword_spot_dense(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                        unsigned units, void *scratch);
/* Its inner loop, for WEIGHED_UNITS units. Each of an even number of terms is the offset of an
 * input's row of weights, and then that input. */
enum { WEIGHED_UNITS = 8 };
void popword_spot_weigh(const uint8_t *weights, const uint16_t *terms, const uint16_t *end,
                        int32_t *sums);
/* Also replaces `earliest` by `now`. */
void popword_spot_depthwise(const uint8_t *layer, const uint8_t *now, const uint8_t *earlier,
                            uint8_t *earliest, uint8_t *out, unsigned units);
/* Extends a template's paths by one frame, and returns the least cost of those that end there. */
unsigned popword_spot_advance(uint8_t *paths, const uint8_t *packed, unsigned code,
                              unsigned step_cost);

/* Matches `code`, and returns whether a word was heard and written to `result`. */
bool popword_spot_match(popword_spotter *spotter, popword_result *result);
void popword_spot_forget(uint8_t *paths);
/* Forgets every path of the words from `first_word` on. */
void popword_spot_clear_paths(popword_spotter *spotter, unsigned first_word);

/* Follows sounds between pauses, and keeps the last as a take. */
void popword_spot_follow_sound(popword_spotter *spotter);

#endif
