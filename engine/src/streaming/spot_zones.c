/* The encoder: a convolution over three frames, residual blocks that each look further back, and a
 * last layer that gives the frame's embedding. Format 2 keeps only 14 signs of it. */
#include "spot_stages.h"

uint32_t popword_spot_check_zones(popword_spotter *spotter, uint32_t size) {
    const uint8_t *zones = spotter->zones;
    if (size < SPOT_LAYERS) {
        return 0;
    }
    uint32_t units = zones[SPOT_UNITS];
    if (units % 8 || units > POPWORD_SPOT_MOST_UNITS ||
        zones[SPOT_BLOCKS] > POPWORD_SPOT_MOST_BLOCKS) {
        return 0;
    }
    uint32_t at = SPOT_LAYERS + dense_bytes(POPWORD_SPOT_SPAN * frame_inputs(spotter), units);
    uint32_t history = 0;
    for (unsigned left = zones[SPOT_BLOCKS]; left; left--) {
        unsigned dilation = at < size ? zones[at] & DILATION_MASK : 0;
        if (!dilation || dilation > MOST_DILATION) {
            return 0;
        }
        history += 2 * dilation * units;
        at += 1 + DEPTHWISE_BYTES * units + dense_bytes(units, units);
    }
    for (uint8_t outputs = BIT_OUTPUTS; outputs <= POPWORD_SPOT_MOST_OUTPUTS; outputs += 8) {
        spotter->encoder.outputs = outputs;
        if (at + dense_bytes(units, outputs) == size) {
            return history;
        }
    }
    return 0;
}

/* Format 3 starts as if its first frame had always been there, and format 2 from zeros. */
static void start_history(const popword_spot_encoder *encoder, uint8_t *history, unsigned frames,
                          unsigned units) {
    popword_clear(history, frames * units);
    for (; encoder->halves == 2 && frames; frames--, history += units) {
        popword_copy(history, encoder->trunk, units);
    }
}

/* The trunk grows from block to block, so early blocks hold it with finer steps. */
static void shift_down(uint8_t *trunk, size_t units, unsigned shift) {
#define SHIFT(unit) trunk[unit] = (uint8_t)(trunk[unit] >> shift)
    for (const uint8_t *end = trunk + units; shift && trunk != end; trunk += WEIGHED_UNITS) {
        EACH_UNIT(SHIFT);
    }
}

static unsigned code_of(const popword_spot_encoder *encoder) {
    unsigned code = 0;
    if (encoder->halves == 2) { /* a checksum, by which a trace shows any difference */
        for (unsigned i = 0; i < encoder->outputs; i++) {
            code = 3 * code + encoder->embedding[i];
        }
        return code & CODE_MASK;
    }
    for (unsigned bit = POPWORD_BANDS; bit--;) {
        code = 2 * code + (encoder->embedding[bit] != 0);
    }
    return code;
}

unsigned popword_spot_zones(popword_spotter *spotter) {
    const popword_spot_kernels *kernels = &spotter->kernels;
    popword_spot_encoder *encoder = &spotter->encoder;
    const uint8_t *layer = spotter->zones + SPOT_LAYERS;
    unsigned units = spotter->zones[SPOT_UNITS];
    unsigned inputs = POPWORD_SPOT_SPAN * frame_inputs(spotter);
    uint8_t *trunk = encoder->trunk;
    popword_clear(trunk, units);
    kernels->dense(layer, spotter->inputs, inputs, trunk, units, encoder->scratch);
    layer += dense_bytes(inputs, units);

    /* A block's history is a ring of twice its dilation, with the cursor on the oldest frame. */
    uint8_t *history = encoder->history;
    for (unsigned block = 0; block < spotter->zones[SPOT_BLOCKS]; block++) {
        unsigned shift = *layer >> RESIDUAL_SHIFT_AT;
        unsigned dilation = *layer++ & DILATION_MASK;
        if (!encoder->started) {
            encoder->cursors[block] = 0;
            start_history(encoder, history, 2 * dilation, units);
        }
        unsigned oldest = encoder->cursors[block];
        unsigned middle = oldest < dilation ? oldest + dilation : oldest - dilation;
        kernels->depthwise(layer, trunk, history + middle * units, history + oldest * units,
                           encoder->branch, units);
        layer += DEPTHWISE_BYTES * units;
        shift_down(trunk, units, shift);
        kernels->dense(layer, encoder->branch, units, trunk, units, encoder->scratch);
        layer += dense_bytes(units, units);
        encoder->cursors[block] = (uint8_t)(oldest + 1 == 2 * dilation ? 0 : oldest + 1);
        history += 2 * dilation * units;
    }
    encoder->started = true;
    encoder->has_direction = false;

    popword_clear(encoder->embedding, encoder->outputs);
    kernels->dense(layer, trunk, units, encoder->embedding, encoder->outputs, encoder->scratch);
    return code_of(encoder);
}
