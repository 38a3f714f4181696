/* The one entry point of format 2, which hands any other format on. */
#include "../spot_loading.h"
#include "spot_format2.h"

enum { UNITS, BLOCKS, LAYERS };
/* A block begins with its dilation, under the bits by which its residual is shifted down. */
enum { DILATION_MASK = 31, SHIFT_AT = 5 };

/* This format has no table: the layers follow one another. */
static bool read_layers(popword_spot_encoder *encoder) {
    const uint8_t *weights = encoder->weights;
    if (encoder->weight_bytes < LAYERS || weights[BLOCKS] - 1U >= POPWORD_SPOT_MOST_BLOCKS) {
        return false;
    }
    encoder->of_format_2 = true;
    encoder->inputs = POPWORD_SPOT_INPUTS;
    encoder->outputs = LEAST_OUTPUTS;
    encoder->span = POPWORD_SPOT_SPAN;
    encoder->stride = 1;
    encoder->units = weights[UNITS];
    encoder->block_count = weights[BLOCKS];
    encoder->first_offset = LAYERS;
    uint32_t at = LAYERS + dense_bytes(POPWORD_SPOT_SPAN * POPWORD_SPOT_INPUTS, encoder->units);
    for (unsigned number = 0; number < encoder->block_count && at < encoder->weight_bytes;
         number++) {
        popword_spot_block *block = encoder->blocks + number;
        block->dilation = weights[at] & DILATION_MASK;
        block->shift = weights[at] >> SHIFT_AT;
        block->offset = at + 1;
        at += 1 + block_bytes(encoder->units);
    }
    encoder->last_offset = at;
    return at + dense_bytes(encoder->units, LEAST_OUTPUTS) == encoder->weight_bytes;
}

popword_status popword_spot_open(popword_spotter *spotter, const void *image, size_t size,
                                 void *memory, size_t memory_bytes) {
    if (size < ROM_SECTIONS || read_u16((const uint8_t *)image + ROM_VERSION) != 2) {
        return popword_spot_open_sentences(spotter, image, size, memory, memory_bytes);
    }
    popword_spot_loader loader;
    popword_status status =
        popword_spot_begin_loading(&loader, spotter, image, size, memory, memory_bytes);
    if (status != POPWORD_OK) {
        return status;
    }
    if (!loader.sections[TEMPLATES].content || loader.sections[GRAMMAR].content ||
        !read_layers(&spotter->encoder) || !popword_spot_place_encoder(&loader, spotter, 0, 0)) {
        return POPWORD_ERROR_MALFORMED;
    }
    spotter->templates.paths = popword_spot_allot(&loader, spotter->rom.template_count *
                                                               (uint32_t)POPWORD_SPOT_PATH_BYTES);
    spotter->templates.codes = popword_spot_allot(&loader, RECENT_FRAMES * CODE_BYTES);
    spotter->templates.enrol = popword_spot_enrol_template;
    spotter->features.halves = 1;
    spotter->features.earned_frames = (uint8_t)(spotter->settings[SPOT_HANG] / 4 + 1);
    spotter->features.queue = spotter->frame.direction; /* one slot, in room that is not used */
    spotter->kernels.advance = popword_spot_advance;
    spotter->match = popword_spot_match_templates;
    spotter->keep_take = popword_spot_keep_bits;
    return popword_spot_end_loading(&loader, spotter);
}
