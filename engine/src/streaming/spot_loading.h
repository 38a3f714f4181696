/* What the three ways of opening a ROM share. Each checks all of it, so that no stage has to. */
#ifndef POPWORD_SPOT_LOADING_H
#define POPWORD_SPOT_LOADING_H

#include "spot_stages.h"

enum {
    SETTINGS,
    WEIGHTS,
    NAMES,
    TEMPLATES,
    TABLE,
    PHRASES,
    VERIFIER,
    GRAMMAR,
    PREDECESSOR,
    SECTION_KINDS
};

typedef struct {
    const uint8_t *content;
    uint32_t size;
} popword_spot_section;

typedef struct {
    popword_spot_section sections[SECTION_KINDS];
    uint8_t *memory;
    size_t capacity;
    uint32_t used;
    unsigned version;
} popword_spot_loader;

/* Checks the envelope, the names and the settings. */
popword_status popword_spot_begin_loading(popword_spot_loader *self, popword_spotter *spotter,
                                          const void *image, size_t size, void *memory,
                                          size_t memory_bytes);
/* The next bytes of the memory. They may be used only once popword_spot_end_loading has passed. */
uint8_t *popword_spot_allot(popword_spot_loader *self, uint32_t bytes);
/* For an encoder whose shape is set: checks that its layers lie within its weights, and gives it
 * memory. Its `branch` has at least `branch_bytes`, for others to use between two frames, and
 * the kernels' scratch serves their layers of up to `widest_input` too. */
bool popword_spot_place_encoder(popword_spot_loader *self, popword_spotter *spotter,
                                uint32_t branch_bytes, uint32_t widest_input);
/* All of format 4 but the grammar. */
popword_status popword_spot_load_phrases(popword_spot_loader *self, popword_spotter *spotter);
/* Starts the stream, unless the memory was too small. */
popword_status popword_spot_end_loading(const popword_spot_loader *self, popword_spotter *spotter);

#endif
