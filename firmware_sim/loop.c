/* The main loop: audio first, then one slice of deciding, and the link when both are idle. */
#include "board.h"
#include "firmware.h"

/* Stands in for the microphone's interrupt. */
static void produce_audio(firmware *self) {
    audio_block *block = audio_to_fill(&self->audio);
    if (!block || !self->unheard_count) {
        return;
    }
    for (block->count = 0; block->count < POPWORD_FRAME_SAMPLES && self->unheard_count;) {
        block->samples[block->count++] = (int16_t)link_get(self->unheard, 2);
        self->unheard += 2;
        self->unheard_count--;
    }
    audio_filled(&self->audio);
}

static void attend_to_link(firmware *self) {
    if (self->reply_due) {
        self->reply_due = false;
        link_send(&self->link);
    }
    for (int byte = board_read(); byte >= 0; byte = board_read()) {
        size_t size = link_receive(&self->link, (uint8_t)byte);
        if (size) {
            firmware_serve(self, size);
            return;
        }
    }
}

void firmware_turn(firmware *self) {
    produce_audio(self);
    const audio_block *block = audio_to_drain(&self->audio);
    if (block) {
        (self->spotting ? firmware_spot : firmware_listen)(self, block);
        audio_drained(&self->audio);
    }
    if (popword_deciding(&self->spotter.engine)) {
        firmware_decide(self);
    } else if (!block) {
        attend_to_link(self);
    }
}
