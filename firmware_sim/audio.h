/* Two blocks of 10 ms: a producer fills one while the main loop works on the other.
 *
 * Here the producer is the link. On a product it is the DMA interrupt, which may call
 * audio_to_fill and audio_filled at any time: each side writes only its own counter. */
#ifndef AUDIO_H
#define AUDIO_H

#include "popword.h"

typedef struct {
    int16_t samples[POPWORD_FRAME_SAMPLES];
    size_t count;
} audio_block;

typedef struct {
    audio_block blocks[2];
    volatile uint8_t filled, drained;
} audio_buffers;

/* Keeps the compiler from moving a block's samples past the counter that hands it over. */
#define AUDIO_BARRIER() __asm__ volatile("" ::: "memory")

/* NULL if the main loop has fallen two blocks behind. */
static inline audio_block *audio_to_fill(audio_buffers *audio) {
    return (uint8_t)(audio->filled - audio->drained) < 2 ? &audio->blocks[audio->filled & 1] : NULL;
}

static inline void audio_filled(audio_buffers *audio) {
    AUDIO_BARRIER();
    audio->filled++;
}

static inline const audio_block *audio_to_drain(const audio_buffers *audio) {
    bool waiting = audio->filled != audio->drained;
    AUDIO_BARRIER();
    return waiting ? &audio->blocks[audio->drained & 1] : NULL;
}

static inline void audio_drained(audio_buffers *audio) {
    AUDIO_BARRIER();
    audio->drained++;
}

#endif
