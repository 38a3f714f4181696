/* Format 2, whose encoder gives 14 bits a frame. A streaming DTW matches those with templates. */
#ifndef POPWORD_SPOT_FORMAT2_H
#define POPWORD_SPOT_FORMAT2_H

#include "../spot_stages.h"

/* A template's paths are two columns. Each has a 0, for a path that starts now, and then the least
 * cost up to each of the 30 frames. */
enum { COLUMN_BYTES = POPWORD_SPOT_PATH_BYTES / 2 };
enum { RECENT_FRAMES = 128, CODE_BYTES = 2 };

static inline uint8_t *recent_code(const popword_spot_templates *self, uint32_t coded) {
    return self->codes + coded % RECENT_FRAMES * CODE_BYTES;
}

static inline bool takes_frame(unsigned pace, uint32_t coded) {
    return (coded * pace & 15) >= pace;
}

/* Extends a template's paths by one frame, and returns the least cost of those that end there. */
unsigned popword_spot_advance(uint8_t *paths, const uint8_t *packed, unsigned code,
                              unsigned step_cost);
void popword_spot_forget(uint8_t *paths);

/* This format's `match`, `keep_take` and `enrol`. */
bool popword_spot_match_templates(popword_spotter *spotter, popword_result *result);
void popword_spot_keep_bits(popword_spotter *spotter);
popword_status popword_spot_enrol_template(popword_spotter *spotter, const char *name);

#endif
