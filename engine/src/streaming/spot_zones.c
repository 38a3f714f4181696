/* The causal zones: a convolution over three frames, residual blocks that each look further back,
 * and a layer whose signs are the frame's 14 bits. */
#include "spot_stages.h"

uint32_t popword_spot_check_zones(const uint8_t *zones, uint32_t size) {
    if (size < SPOT_LAYERS) {
        return 0;
    }
    uint32_t units = zones[SPOT_UNITS];
    if (units % 8 || units > POPWORD_SPOT_MOST_UNITS ||
        zones[SPOT_BLOCKS] > POPWORD_SPOT_MOST_BLOCKS) {
        return 0;
    }
    uint32_t at = SPOT_LAYERS + dense_bytes(FIRST_INPUTS, units);
    uint32_t history = 0;
    for (unsigned left = zones[SPOT_BLOCKS]; left; left--) {
        if (at >= size || !zones[at] || zones[at] > MOST_DILATION) {
            return 0;
        }
        history += 2 * zones[at] * units;
        at += 1 + DEPTHWISE_BYTES * units + dense_bytes(units, units);
    }
    return at + dense_bytes(units, SPOT_OUTPUTS) == size ? history : 0;
}

unsigned popword_spot_zones(popword_spotter *spotter) {
    const popword_spot_kernels *kernels = &spotter->kernels;
    const uint8_t *layer = spotter->zones + SPOT_LAYERS;
    unsigned units = spotter->zones[SPOT_UNITS];
    uint8_t *trunk = spotter->engine.zones.windows;
    uint8_t *branch = trunk + POPWORD_SPOT_MOST_UNITS;
    void *scratch = spotter->engine.filterbank.block; /* idle between two frames */
    popword_clear(trunk, units);
    kernels->dense(layer, (const uint8_t *)spotter->inputs, FIRST_INPUTS, trunk, units, scratch);
    layer += dense_bytes(FIRST_INPUTS, units);

    /* A block's history is a ring of twice its dilation, with the cursor on the oldest frame. */
    uint8_t *history = spotter->history;
    for (unsigned block = 0; block < spotter->zones[SPOT_BLOCKS]; block++) {
        unsigned dilation = *layer++;
        unsigned oldest = spotter->cursors[block];
        unsigned middle = oldest < dilation ? oldest + dilation : oldest - dilation;
        kernels->depthwise(layer, trunk, history + middle * units, history + oldest * units, branch,
                           units);
        layer += DEPTHWISE_BYTES * units;
        kernels->dense(layer, branch, units, trunk, units, scratch);
        layer += dense_bytes(units, units);
        spotter->cursors[block] = (uint8_t)(oldest + 1 == 2 * dilation ? 0 : oldest + 1);
        history += 2 * dilation * units;
    }

    popword_clear(branch, SPOT_OUTPUTS);
    kernels->dense(layer, trunk, units, branch, SPOT_OUTPUTS, scratch);
    unsigned code = 0;
    for (unsigned bit = POPWORD_BANDS; bit--;) {
        code = 2 * code + (branch[bit] != 0);
    }
    return code;
}
