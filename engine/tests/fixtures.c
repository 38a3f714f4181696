#include "fixtures.h"

#include <stdio.h>
#include <stdlib.h>

uint8_t rom_image[16384];
popword_rom rom;
uint8_t spotting_image[16384];

void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        printf("%s:%d: failed: %s\n", file, line, condition);
        exit(EXIT_FAILURE);
    }
}

uint32_t random_below(uint32_t limit) {
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (state >> 8) % limit;
}

const int16_t *clip_of(unsigned word, int32_t amplitude) {
    static const int32_t hertz[8][2] = {{200, 3000}, {3000, 200},  {500, 520}, {1500, 4500},
                                        {900, 150},  {4000, 1200}, {150, 700}, {2200, 2300}};
    static int16_t clip[CLIP_SAMPLES];
    uint32_t phase = 0;
    for (int32_t i = 0; i < CLIP_SAMPLES; i++) {
        int32_t sample = (int32_t)random_below(17) - 8;
        int32_t into = i - 6400;
        if (into >= 0 && into < 6400) {
            phase +=
                (uint32_t)(hertz[word][0] + (hertz[word][1] - hertz[word][0]) * into / 6400) * 4;
            int32_t triangle = abs((int32_t)(phase & 0xFFFF) - 32768) - 16384;
            sample += triangle * amplitude / 16384;
        }
        clip[i] = (int16_t)(sample > 32767 ? 32767 : sample < -32768 ? -32768 : sample);
    }
    return clip;
}

unsigned hear(popword_engine *engine, const int16_t *samples, size_t count, size_t chunk,
              popword_result *results) {
    unsigned found = 0;
    popword_result later;
    for (size_t used = 0; used < count;) {
        used += popword_listen(engine, samples + used, count - used < chunk ? count - used : chunk);
        found += popword_decide(engine, found ? &later : results);
    }
    popword_flush(engine);
    return found + popword_decide(engine, found ? &later : results);
}

static void load(const char *path, uint8_t *image) {
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL && fread(image, 1, sizeof rom_image, file) && fclose(file) == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    load(arguments[1], rom_image);
    load(arguments[2], spotting_image);
    CHECK(popword_rom_open(&rom, rom_image, sizeof rom_image) == POPWORD_OK);
    run_tests();
    return EXIT_SUCCESS;
}
