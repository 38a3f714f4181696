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
        FILTER(0), FILTER(1), FILTER(2), FILTER(3);
        layer += DEPTHWISE_BYTES * 4;
        now += 4;
        earlier += 4;
        earliest += 4;
        out += 4;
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

void popword_spot_activate(const int32_t *sums, int32_t offset, const uint8_t *head, uint8_t *out) {
#define ACTIVATE(unit)                                                                             \
    out[unit] = activate(sums[unit] - offset, head + HEAD_BYTES * (unit), out[unit])
    EACH_UNIT(ACTIVATE);
}

#ifndef POPWORD_SPOT_THUMB1 /* which has this in spot_layers_m0.c */

#if defined(__riscv) && !defined(__riscv_32e)
#define MOST_GROUPS 2 /* of WEIGHED_UNITS sums, that fit in the registers */
#else
#define MOST_GROUPS 1
#endif

POPWORD_INLINE void weigh_groups(const popword_spot_terms *terms, const uint8_t *weights,
                                 int32_t *sums, unsigned groups) {
#define CLEAR(unit) low[unit] = high[unit] = 0
#define WEIGH_LOW(unit) low[unit] += row[unit] * value
#define WEIGH_HIGH(unit) high[unit] += row[WEIGHED_UNITS + (unit)] * value
#define STORE_LOW(unit) sums[unit] = low[unit]
#define STORE_HIGH(unit) sums[WEIGHED_UNITS + (unit)] = high[unit]
    int32_t low[WEIGHED_UNITS];
    int32_t high[WEIGHED_UNITS];
    EACH_UNIT(CLEAR);
    POPWORD_SETTLE(weights);
    const uint16_t *term = terms->first;
    do {
        const uint8_t *row = weights + term[0];
        int32_t value = term[1];
        EACH_UNIT(WEIGH_LOW);
        if (groups == 2) {
            EACH_UNIT(WEIGH_HIGH);
        }
        term += 2;
    } while (term != terms->end);
    EACH_UNIT(STORE_LOW);
    if (groups == 2) {
        EACH_UNIT(STORE_HIGH);
    }
}

void popword_spot_weigh(const popword_spot_terms *terms, const uint8_t *layer, uint8_t *out,
                        unsigned units) {
    int32_t sums[2 * WEIGHED_UNITS];
    for (unsigned unit = 0; unit < units; unit += WEIGHED_UNITS) {
        unsigned within = unit % (MOST_GROUPS * WEIGHED_UNITS);
        if (!within && MOST_GROUPS == 2 && units - unit > WEIGHED_UNITS) {
            weigh_groups(terms, layer + unit, sums, 2);
        } else if (!within) {
            weigh_groups(terms, layer + unit, sums, 1);
        }
        popword_spot_activate(sums + within, terms->offset, terms->heads + HEAD_BYTES * unit,
                              out + unit);
    }
}

#endif

void popword_spot_dense(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                        unsigned units, void *scratch) {
    popword_spot_terms terms;
    uint16_t *end = (uint16_t *)scratch;
    uint32_t row = inputs * units;
    int32_t total = 0;
    terms.first = end;
    terms.heads = layer + row;
    do {
        int32_t value = in[--inputs];
        row -= units;
        if (value) {
            end[0] = (uint16_t)row;
            end[1] = (uint16_t)value;
            end += 2;
            total += value;
        }
        POPWORD_SETTLE(row);
    } while (inputs);
    while (end == terms.first || (end - terms.first) % 4) {
        *end++ = 0;
    }
    terms.end = end;
    terms.offset = total * POPWORD_ZONE_ZERO;
    popword_spot_weigh(&terms, layer, out, units);
}

#endif
