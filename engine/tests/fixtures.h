/* What the engine's tests share. Each test defines run_tests, and gets two ROMs' paths. */
#ifndef FIXTURES_H
#define FIXTURES_H

#include <string.h>

#include "../src/stages.h"

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
void check(bool holds, const char *condition, const char *file, int line);

void run_tests(void);

extern uint8_t rom_image[16384];
extern popword_rom rom;
extern uint8_t spotting_image[16384];

uint32_t random_below(uint32_t limit);

enum { CLIP_SAMPLES = 20000 };

/* Quiet noise around 400 ms of a tone that glides differently for each `word`, 0 to 7. */
const int16_t *clip_of(unsigned word, int32_t amplitude);

/* Streams and flushes, and returns how many words there were; `results` gets the first. */
unsigned hear(popword_engine *engine, const int16_t *samples, size_t count, size_t chunk,
              popword_result *results);

#endif
