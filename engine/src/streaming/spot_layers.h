/* The layers that the encoder, the search and the verifier are made of. */
#ifndef POPWORD_SPOT_LAYERS_H
#define POPWORD_SPOT_LAYERS_H

#include "../stages.h"
#include "popword_spot.h"
#include "spot_format.h"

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
    value = (uint32_t)value > 255 ? ~value >> 31 : value;
#if defined(POPWORD_SPOT_THUMB1) || defined(__riscv) /* elsewhere it would stop vectors */
    POPWORD_SETTLE(value); /* or each branch narrows it first */
#endif
    return (uint8_t)value;
#endif
}

/* A unit's head has a shift in 4 bits, under a signed bias of 12. */
POPWORD_INLINE int32_t weigh_sum(int32_t sum, const uint8_t *head) {
    return (sum >> (head[0] & 15)) + (head[0] >> 4) + (int8_t)head[1] * 16;
}

POPWORD_INLINE uint8_t activate(int32_t sum, const uint8_t *head, int32_t residual) {
    return clamp_byte(weigh_sum(sum, head) + residual);
}

/* Adds a layer's outputs to `out`. `scratch` is aligned, and has scratch_bytes(inputs) or
 * LEAST_SCRATCH, whichever is more. That leaves 44 bytes after the terms, for a Cortex-M0's sums.
 */
enum { LEAST_SCRATCH = 112 };
static inline uint32_t scratch_bytes(uint32_t inputs) {
    return 6 * inputs + 24;
}
void popword_spot_dense(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                        unsigned units, void *scratch);
/* Its inputs that are not 0. Each of an even number of terms is the offset of an input's row of
 * weights, and then that input. `offset` is what the weights' added 128 adds to every sum. */
typedef struct {
    uint16_t *first, *end;
    const uint8_t *heads;
    int32_t offset;
} popword_spot_terms;
void popword_spot_weigh(const popword_spot_terms *terms, const uint8_t *layer, uint8_t *out,
                        unsigned units);
/* Adds the outputs of WEIGHED_UNITS units to `out`. */
enum { WEIGHED_UNITS = 8 };
#define EACH_UNIT(step) step(0), step(1), step(2), step(3), step(4), step(5), step(6), step(7)
void popword_spot_activate(const int32_t *sums, int32_t offset, const uint8_t *head, uint8_t *out);
/* Also replaces `earliest` by `now`. */
void popword_spot_depthwise(const uint8_t *layer, const uint8_t *now, const uint8_t *earlier,
                            uint8_t *earliest, uint8_t *out, unsigned units);

/* A whole layer's outputs, in place of what `out` held. */
void popword_spot_apply(const popword_spot_kernels *kernels, const uint8_t *layer,
                        const uint8_t *in, unsigned inputs, uint8_t *out, unsigned units);
/* The sum of one unit, whose weights lie side by side. Its inputs count from `zero`. */
int32_t popword_spot_dot(const uint8_t *weights, const uint8_t *in, unsigned inputs, int zero);

#endif
