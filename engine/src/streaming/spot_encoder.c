/* The encoder: a convolution over a few frames, residual blocks that each look further back, and a
 * last layer that gives an embedding for each frame of its stride. Format 2 keeps only 14 signs. */
#include "spot_stages.h"

/* Format 4 starts as if its first frame had always been there, and format 2 from zeros. */
static void start_history(const popword_spot_encoder *self, uint8_t *history, unsigned frames) {
    popword_clear(history, frames * self->units);
    for (; !self->of_format_2 && frames; frames--, history += self->units) {
        popword_copy(history, self->trunk, self->units);
    }
}

/* The trunk grows from block to block, so early blocks hold it with finer steps. */
static void shift_down(uint8_t *trunk, size_t units, unsigned shift) {
#define SHIFT(unit) trunk[unit] = (uint8_t)(trunk[unit] >> shift)
    for (const uint8_t *end = trunk + units; shift && trunk != end; trunk += WEIGHED_UNITS) {
        EACH_UNIT(SHIFT);
    }
}

static const uint8_t *layer_at(const popword_spot_encoder *self, uint32_t offset, uint32_t bytes) {
    return (offset + bytes <= self->cached_bytes ? self->cached : self->weights) + offset;
}

static void run_layers(popword_spot_encoder *self, const popword_spot_kernels *kernels) {
    unsigned units = self->units;
    uint8_t *trunk = self->trunk;
    unsigned inputs = (unsigned)self->span * self->inputs;
    unsigned outputs = (unsigned)self->stride * self->outputs;
    popword_spot_apply(kernels, layer_at(self, self->first_offset, dense_bytes(inputs, units)),
                       self->window, inputs, trunk, units);

    /* A block's history is a ring of twice its dilation, with the cursor on the oldest frame. */
    uint8_t *history = self->history;
    for (popword_spot_block *block = self->blocks; block != self->blocks + self->block_count;
         block++) {
        const uint8_t *layer = layer_at(self, block->offset, block_bytes(units));
        unsigned dilation = block->dilation;
        if (!self->started) {
            block->cursor = 0;
            start_history(self, history, 2 * dilation);
        }
        unsigned oldest = block->cursor;
        unsigned middle = oldest < dilation ? oldest + dilation : oldest - dilation;
        kernels->depthwise(layer, trunk, history + middle * units, history + oldest * units,
                           self->branch, units);
        shift_down(trunk, units, block->shift);
        kernels->dense(layer + DEPTHWISE_BYTES * units, self->branch, units, trunk, units,
                       kernels->scratch);
        block->cursor = (uint8_t)(oldest + 1 == 2 * dilation ? 0 : oldest + 1);
        history += 2 * dilation * units;
    }
    self->started = true;
    popword_spot_apply(kernels, layer_at(self, self->last_offset, dense_bytes(units, outputs)),
                       trunk, units, self->embeddings, outputs);
}

static unsigned code_of(const popword_spot_encoder *self, const uint8_t *embedding) {
    unsigned code = 0;
    if (!self->of_format_2) { /* a checksum, by which a trace shows any difference */
        for (unsigned i = 0; i < self->outputs; i++) {
            code = 3 * code + embedding[i];
        }
        return code & CODE_MASK;
    }
    for (unsigned bit = POPWORD_BANDS; bit--;) {
        code = 2 * code + (embedding[bit] != 0);
    }
    return code;
}

void popword_spot_encode_slot(popword_spot_encoder *self, const popword_spot_kernels *kernels,
                              const uint8_t *slot, bool passed, popword_spot_frame *frame) {
    unsigned earlier = (self->span - 1U) * self->inputs;
    /* A stream's first frame fills the window, or the step up from zeros would pass for speech. */
    for (unsigned left = frame->count || self->of_format_2 ? 1 : self->span; left; left--) {
        popword_copy(self->window, self->window + self->inputs, earlier);
        popword_copy(self->window + earlier, slot + SLOT_INPUTS, self->inputs);
    }
    frame->level = slot[SLOT_LEVEL];
    frame->noise = slot[SLOT_NOISE];
    frame->count++;
    frame->code = POPWORD_SPOT_GATED;
    if (!passed) {
        self->phase = 0;
        return;
    }
    if (!self->phase) {
        run_layers(self, kernels);
    }
    frame->embedding = self->embeddings + self->phase * self->outputs;
    frame->code = (uint16_t)code_of(self, frame->embedding);
    frame->coded++;
    frame->has_direction = false;
    self->phase = (uint8_t)(self->phase + 1 == self->stride ? 0 : self->phase + 1);
}
