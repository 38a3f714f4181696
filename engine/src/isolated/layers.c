/* Learned zones: convolutions over time, run as a pipeline that takes one frame a step. Each layer
 * keeps only the window of frames that it reads.
 *
 * Scaling and overflow: activations are 0 to 255, and weights are stored plus 128, because a
 * Cortex-M0 loads unsigned bytes faster. A sum has at most 196 products and a 24-bit bias. */
#include "../stages.h"

enum { INPUTS = POPWORD_ZONE_INPUTS, ZERO = POPWORD_ZONE_ZERO, UNROLLED = 15 };
enum { HALF_A_SECOND = 90, OCTAVE = 16, ONE_30TH_Q14 = 546 };

bool popword_zones_valid(const uint8_t *zones, uint32_t size) {
    if (size < ZONES_LAYERS) {
        return size == 0;
    }
    uint32_t at = ZONES_LAYERS;
    uint32_t inputs = INPUTS;
    uint32_t memory = 0;
    for (unsigned left = zones[ZONES_LAYER_COUNT]; left; left--) {
        if (at + LAYER_PAIRS > size) {
            return false;
        }
        uint32_t span = zones[at + LAYER_SPAN];
        uint32_t width = span * inputs;
        inputs = zones[at + LAYER_UNITS];
        memory += width;
        /* Multiplying by the inverse of 15 tests for a multiple without a division. */
        bool unrolls = (uint32_t)(width * 0xEEEEEEEFUL) <= width;
        if (!(span & 1) || !inputs || inputs & 1 || !unrolls || memory > POPWORD_ZONE_MEMORY) {
            return false;
        }
        at += LAYER_PAIRS + inputs * (PAIR_WEIGHTS / 2 + width);
    }
    return at == size && inputs == POPWORD_BANDS;
}

static int32_t clamp(int32_t value, int32_t least, int32_t most) {
    return value < least ? least : value > most ? most : value;
}

#define ACCUMULATE(i)                                                                              \
    input = window[i];                                                                             \
    first += input * weights[2 * (i)];                                                             \
    POPWORD_SETTLE(first);                                                                         \
    second += input * weights[2 * (i) + 1];                                                        \
    POPWORD_SETTLE(second)

#define ACCUMULATE_5(i)                                                                            \
    ACCUMULATE(i);                                                                                 \
    ACCUMULATE((i) + 1);                                                                           \
    ACCUMULATE((i) + 2);                                                                           \
    ACCUMULATE((i) + 3);                                                                           \
    ACCUMULATE((i) + 4)

/* Two units at once, so that an activation is loaded once for both. */
POPWORD_NOINLINE static void weigh_pair(const uint8_t *weights, const uint8_t *window,
                                        const uint8_t *end, int32_t sums[2]) {
    int32_t first = 0;
    int32_t second = 0;
    int32_t input = 0;
    do {
        ACCUMULATE_5(0);
        ACCUMULATE_5(5);
        ACCUMULATE_5(10);
        weights += 2 * UNROLLED;
        window += UNROLLED;
    } while (window != end);
    sums[0] = first;
    sums[1] = second;
}

/* Moves a window on by one frame, and returns the newest, which holds `padding`. */
static uint8_t *advance(uint8_t *window, uint32_t width, uint32_t inputs, uint8_t padding) {
    uint8_t *newest = window + width - inputs;
    popword_copy(window, window + inputs, width - inputs);
    popword_fill(newest, padding, inputs);
    return newest;
}

void popword_layer_inputs(const popword_zones *zones, uint32_t mean_q8,
                          const popword_pattern *pattern, unsigned frame, uint8_t *out) {
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t mean = zones->band_sums[band] * mean_q8 * ONE_30TH_Q14 >> 22;
        out[band] = (uint8_t)clamp(pattern->cells[frame][band] - (int32_t)mean + ZERO, 0, 255);
    }
    out[POPWORD_BANDS] =
        (uint8_t)(2 * clamp(pattern->duration - HALF_A_SECOND, -OCTAVE, OCTAVE) + ZERO);
}

static void run_layer(const uint8_t *layer, const uint8_t *window, uint32_t width, uint8_t *out) {
    int32_t offset = 0;
    for (uint32_t i = width; i;) {
        offset += window[--i];
    }
    offset *= ZERO;
    const uint8_t *pair = layer + LAYER_PAIRS;
    for (const uint8_t *end = out + layer[LAYER_UNITS]; out != end; pair += 2 * width) {
        int32_t sums[2];
        weigh_pair(pair + PAIR_WEIGHTS, window, window + width, sums);
        for (unsigned unit = 0; unit < 2; unit++, pair += PAIR_WEIGHTS / 2) {
            int32_t bias = (int8_t)pair[3] * 65536 + (int32_t)read_u16(pair + 1);
            *out++ = (uint8_t)clamp((sums[unit] - offset + bias) >> (pair[0] & 31), 0, 255);
        }
    }
}

bool popword_layers_step(popword_zones *zones, const uint8_t *layers,
                         const popword_pattern *pattern, unsigned step) {
    const uint8_t *layer = layers + ZONES_LAYERS;
    uint8_t *window = zones->windows;
    uint32_t inputs = INPUTS;
    uint32_t width = layer[LAYER_SPAN] * inputs;
    if (!step) {
        popword_clear(window, POPWORD_ZONE_MEMORY);
        popword_fill(window, ZERO, width);
    }
    uint8_t *newest = advance(window, width, inputs, ZERO);
    if (step < POPWORD_PATTERN_FRAMES) {
        popword_layer_inputs(zones, layers[ZONES_MEAN_Q8], pattern, step, newest);
    }

    uint8_t signs[POPWORD_BANDS];
    popword_clear(signs, sizeof signs);
    uint32_t frame = step; /* wraps below 0 while the pipeline fills */
    for (unsigned left = layers[ZONES_LAYER_COUNT]; left--;) {
        inputs = layer[LAYER_UNITS];
        frame -= layer[LAYER_SPAN] / 2U;
        const uint8_t *next = layer + LAYER_PAIRS + inputs * (PAIR_WEIGHTS / 2 + width);
        uint32_t next_width = left ? next[LAYER_SPAN] * inputs : 0;
        newest = left ? advance(window + width, next_width, inputs, 0) : signs;
        if (frame < POPWORD_PATTERN_FRAMES) {
            run_layer(layer, window, width, newest);
        }
        layer = next;
        window += width;
        width = next_width;
    }
    if (frame < POPWORD_PATTERN_FRAMES) {
        uint32_t bits = 0;
        for (unsigned band = POPWORD_BANDS; band--;) {
            bits = 2 * bits + (signs[band] != 0);
        }
        zones->bits[frame] = (uint16_t)bits;
    }
    return frame == POPWORD_PATTERN_FRAMES - 1;
}
