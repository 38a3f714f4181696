/* A processor's own dense layer against its definition, at every alignment and up to the largest
 * sums. It needs no C library, so that it runs on the smallest processors. */
#include "../src/streaming/spot_layers.h"

enum { MOST = POPWORD_SPOT_MOST_WIDTH, MIDDLE = 128, MOST_BIAS = 1900 };

/* Mostly 255 where `fullness` is 3, and mostly 0 where it is 0. */
static uint8_t random_byte(unsigned fullness) {
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    bool extreme = (fullness == 0 || fullness == 3) && (state >> 16 & 63);
    return (uint8_t)(extreme ? 85 * fullness : state >> 24);
}

/* Gives the unit the finest head under which it puts out MIDDLE. */
static void fit_head(const uint8_t *weights, const uint8_t *in, unsigned inputs, unsigned units,
                     uint8_t *head) {
    int32_t sum = 0;
    for (unsigned input = 0; input < inputs; input++) {
        sum += (weights[input * units] - POPWORD_ZONE_ZERO) * in[input];
    }
    uint32_t shift = 0;
    for (; sum > MOST_BIAS || sum < -MOST_BIAS; sum >>= 1) {
        shift++;
    }
    write_u16(head, (uint32_t)(MIDDLE - sum) << 4 | shift);
}

int wrong_layers(void) {
    static uint8_t memory[3 + (MOST + HEAD_BYTES) * MOST];
    static uint8_t in[MOST];
    static uint8_t out[MOST];
    static uint32_t scratch[2 * MOST];
    int wrong = 0;
    for (unsigned turn = 0; turn < 512; turn++) {
        uint8_t *layer = memory + (turn & 3);
        unsigned units = WEIGHED_UNITS * (1 + (turn >> 4));
        unsigned inputs = turn & 4 ? MOST : 1U + random_byte(1);
        for (unsigned input = 0; input < inputs; input++) {
            in[input] = random_byte(turn >> 2 & 3);
        }
        for (unsigned unit = 0; unit < units; unit++) {
            unsigned fullness = random_byte(1) & 3;
            for (unsigned input = 0; input < inputs; input++) {
                layer[input * units + unit] = random_byte(fullness);
            }
            fit_head(layer + unit, in, inputs, units, layer + inputs * units + HEAD_BYTES * unit);
        }
        popword_clear(out, units);
        popword_spot_dense(layer, in, inputs, out, units, scratch);
        for (unsigned unit = 0; unit < units; unit++) {
            wrong |= out[unit] != MIDDLE;
        }
    }
    return wrong;
}
