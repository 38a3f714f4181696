/* The layers, for any processor. About half of a layer's inputs are 0 after a
 * ReLU, so a dense layer first lists the others, and weighs only those.
 *
 * Scaling and overflow: activations are 0 to 255, and dense weights are stored plus 128, because a
 * Cortex-M0 loads unsigned bytes faster. A sum has at most 256 products. */
#include "spot_layers.h"

POPWORD_INLINE void filter_unit(const int8_t *taps, const uint8_t *now, const uint8_t *earlier,
                                uint8_t *earliest, uint8_t *out) {
    int32_t sum = taps[0] * *earliest;
    POPWORD_SETTLE(sum);
    sum += taps[1] * *earlier;
    POPWORD_SETTLE(sum);
    sum += taps[2] * (*earliest = *now);
    *out = clamp_byte((sum >> DEPTHWISE_SHIFT) + 4 * taps[3]);
}

void popword_spot_depthwise(const uint8_t *layer, const uint8_t *now, const uint8_t *earlier,
                            uint8_t *earliest, uint8_t *out, unsigned units) {
#define FILTER(unit)                                                                               \
    filter_unit((const int8_t *)layer + DEPTHWISE_BYTES * (unit), now + (unit), earlier + (unit),  \
                earliest + (unit), out + (unit))
    const uint8_t *end = out + units;
    do {
        EACH_UNIT(FILTER);
        layer += DEPTHWISE_BYTES * WEIGHED_UNITS;
        now += WEIGHED_UNITS;
        earlier += WEIGHED_UNITS;
        earliest += WEIGHED_UNITS;
        out += WEIGHED_UNITS;
    } while (out != end);
}

void popword_spot_apply(const popword_spot_kernels *kernels, const uint8_t *layer,
                        const uint8_t *in, unsigned inputs, uint8_t *out, unsigned units) {
    popword_clear(out, units);
    kernels->dense(layer, in, inputs, out, units, kernels->scratch);
}

int32_t popword_spot_dot(const uint8_t *weights, const uint8_t *in, unsigned inputs, int zero) {
    int32_t sum = 0;
    while (inputs--) {
        sum += (weights[inputs] - POPWORD_ZONE_ZERO) * (in[inputs] - zero);
    }
    return sum;
}

#ifndef POPWORD_SPOT_DSP /* which has spot_layers_dsp.c instead */

#ifndef POPWORD_SPOT_THUMB1 /* which has this in spot_layers_m0.c */
void popword_spot_weigh(const uint8_t *weights, const uint16_t *terms, const uint16_t *end,
                        int32_t *sums) {
#define CLEAR(unit) totals[unit] = 0
#define WEIGH(unit) totals[unit] += row[unit] * value
#define STORE(unit) sums[unit] = totals[unit]
    int32_t totals[WEIGHED_UNITS];
    EACH_UNIT(CLEAR);
    do {
        const uint8_t *row = weights + terms[0];
        int32_t value = terms[1];
        EACH_UNIT(WEIGH);
        terms += 2;
    } while (terms != end);
    EACH_UNIT(STORE);
}
#endif

POPWORD_NOINLINE static void activate_all(const int32_t *sums, int32_t offset, const uint8_t *head,
                                          uint8_t *out) {
#define ACTIVATE(unit)                                                                             \
    out[unit] = activate(sums[unit] - offset, head + HEAD_BYTES * (unit), out[unit])
    EACH_UNIT(ACTIVATE);
}

void popword_spot_dense(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                        unsigned units, void *scratch) {
    uint16_t *terms = (uint16_t *)scratch;
    uint16_t *end = terms;
    uint32_t row = inputs * units;
    const uint8_t *head = layer + row;
    int32_t offset = 0;
    do {
        int32_t value = in[--inputs];
        row -= units;
        if (value) {
            end[0] = (uint16_t)row;
            end[1] = (uint16_t)value;
            end += 2;
            offset += value;
        }
        POPWORD_SETTLE(row);
    } while (inputs);
    while (end == terms || (end - terms) % 4) {
        *end++ = 0;
    }
    for (unsigned unit = 0; unit < units; unit += WEIGHED_UNITS) {
        int32_t sums[WEIGHED_UNITS];
        popword_spot_weigh(layer + unit, terms, end, sums);
        activate_all(sums, offset * POPWORD_ZONE_ZERO, head + HEAD_BYTES * unit, out + unit);
    }
}

#endif
