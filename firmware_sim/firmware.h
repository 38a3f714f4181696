/* The reference firmware's state, and its three parts: the loop, the requests and the hearing. */
#ifndef FIRMWARE_H
#define FIRMWARE_H

#include "audio.h"
#include "link.h"
#include "popword_spot.h"

#ifndef FIRMWARE_MEMORY_BYTES
#define FIRMWARE_MEMORY_BYTES 7900 /* what 16 KB of RAM can spare */
#endif

typedef struct {
    uint32_t listening, longest_listen, longest_step; /* in board ticks */
    uint32_t stack_bytes;
} costs;

typedef struct {
    popword_spotter spotter; /* a ROM without wake phrases uses only its `rom` and `engine` */
    uint8_t memory[FIRMWARE_MEMORY_BYTES]; /* a spotter's own, and then the enrolment buffer */
    audio_buffers audio;
    serial_link link;
    costs costs;
    uint32_t deciding_ticks;
    uint32_t rom_written;
    const uint8_t *unheard; /* the request's samples that are not in `audio` yet */
    size_t unheard_count;
    uint16_t sequence;
    bool greeted, rom_open, spotting, reply_due;
} firmware;

/* One turn of the main loop. `self` starts as all zeros. */
void firmware_turn(firmware *self);

/* Acts on the message in `link.request`, and begins its reply. */
void firmware_serve(firmware *self, size_t size);

/* Each runs the engine, counts its cost, and adds what came of it to the reply. */
void firmware_listen(firmware *self, const audio_block *block);
void firmware_flush(firmware *self);
void firmware_decide(firmware *self);
void firmware_spot(firmware *self, const audio_block *block);
void firmware_flush_spotter(firmware *self);

#endif
