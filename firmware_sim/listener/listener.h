/* One ROM of either kind behind the same calls, for firmware that only listens. */
#ifndef LISTENER_H
#define LISTENER_H

#include "popword_spot.h"

typedef struct {
    popword_spotter spotter; /* a ROM without wake phrases uses only its `rom` and `engine` */
    bool spotting;
} listener;

static inline bool listener_open(listener *self, const uint8_t *image, size_t size, void *memory,
                                 size_t memory_bytes) {
    popword_spotter *spotter = &self->spotter;
    self->spotting = popword_rom_open(&spotter->rom, image, size) != POPWORD_OK;
    if (self->spotting) {
        return popword_spot_open(spotter, image, size, memory, memory_bytes) == POPWORD_OK;
    }
    popword_init(&spotter->engine, &spotter->rom);
    return true;
}

static inline bool listener_hear(listener *self, const int16_t **samples, size_t *count,
                                 popword_result *result) {
    return self->spotting ? popword_spot(&self->spotter, samples, count, result)
                          : popword_hear(&self->spotter.engine, samples, count, result);
}

/* Whether the ROM's commands wait for a wake phrase. If not, they are always heard. */
static inline bool listener_wakes(const listener *self) {
    return self->spotting && self->spotter.decision.opening_frames != POPWORD_SPOT_ALWAYS_OPEN;
}

static inline bool listener_commands_open(const listener *self) {
    return listener_wakes(self) && popword_spot_commands_open(&self->spotter);
}

#endif
