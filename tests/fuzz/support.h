/* What the fuzz targets share. tools/fuzz.py builds and runs them. */
#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include <stdlib.h>
#include <string.h>

#include "../../engine/src/stages.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void put_u32(uint8_t *bytes, uint32_t value) {
    for (unsigned i = 0; i < 4; i++) {
        bytes[i] = (uint8_t)(value >> 8 * i);
    }
}

/* A copy of exactly this size, with its length and CRC put right, to get past those checks. */
static inline uint8_t *resealed(const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(size + !size);
    popword_copy(copy, data, size);
    if (size >= 16) {
        put_u32(copy + ROM_SIZE, (uint32_t)size);
        put_u32(copy + size - 4, popword_crc32(0, copy, size - 4));
    }
    return copy;
}

/* Plays a burst made of `data`, and reads every name that comes of it. */
static inline void exercise(popword_engine *engine, const uint8_t *data, size_t size) {
    int16_t block[POPWORD_FRAME_SAMPLES];
    popword_result result;
    unsigned frames = 12 + (data[size - 1] > 250 ? 300 : data[size - 1] % 16);
    for (unsigned frame = 0; frame <= frames; frame++) {
        for (size_t i = 0; i < POPWORD_FRAME_SAMPLES; i++) {
            block[i] = (int16_t)(frame < 2 ? 0 : (data[(i * frame) % size] - 128) * 256);
        }
        popword_listen(engine, block, POPWORD_FRAME_SAMPLES);
        if (frame == frames) {
            popword_flush(engine);
        }
        if (popword_decide(engine, &result) && result.nearest != POPWORD_NO_WORD) {
            popword_enrol(engine, popword_word_name(engine, result.nearest));
            popword_enrol(engine, "new");
        }
    }
}

#endif
