/* A ROM of format 4 on synthetic speech, against what tools/shipped/vectors.py wrote on a PC. */
#include <stdio.h>

#include "../src/streaming/spot_stages.h"
#include "fixtures.h"
#include "popword_host.h"

#ifndef VECTOR
#define VECTOR "vector"
#endif

static popword_spotter spotter;
static uint8_t image[1 << 17], memory[1 << 16], audio[1 << 18];
static char expected[256];
static size_t image_bytes, audio_bytes;

static size_t load(const char *path, void *bytes, size_t capacity) {
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL);
    size_t size = fread(bytes, 1, capacity, file);
    CHECK(fclose(file) == 0 && size && size < capacity);
    return size;
}

static char *note(char *at, const popword_result *result) {
    CHECK(result->distance <= result->threshold);
    return at +
           snprintf(at, 32, "%u %u %u\n", result->word, (unsigned)result->end, result->distance);
}

/* The memory is given at every alignment. */
static void the_words_and_every_frame_are_the_hosts(popword_kernel kernel, size_t offset) {
    char found[1024];
    char *end = found;
    unsigned long checksum = 0;
    popword_result result;
    CHECK(popword_spot_open(&spotter, image, image_bytes, memory + offset,
                            sizeof memory - offset) == POPWORD_OK);
    popword_spot_use_kernel(&spotter, kernel);
    for (size_t at = 0; at < audio_bytes; at += 2) {
        int16_t sample = (int16_t)read_i16(audio + at);
        const int16_t *samples = &sample;
        size_t count = 1;
        if (popword_spot(&spotter, &samples, &count, &result)) {
            end = note(end, &result);
        }
        checksum += (at / 2 + 1) % POPWORD_SPOT_FRAME_SAMPLES ? 0 : spotter.distance_sum;
    }
    while (popword_spot_flush(&spotter, &result)) {
        end = note(end, &result);
    }
    CHECK(snprintf(end, 32, "%lu\n", checksum) > 0 && !strcmp(found, expected));
}

static void each_call_opens_what_it_links(void) {
    CHECK(popword_spot_open_phrases(&spotter, image, image_bytes, memory, sizeof memory) ==
          POPWORD_ERROR_VERSION);
    CHECK(popword_spot_open_sentences(&spotter, spotting_image, sizeof spotting_image, memory,
                                      sizeof memory) == POPWORD_ERROR_VERSION);
    CHECK(popword_spot_open_sentences(&spotter, image, image_bytes, memory, sizeof memory) ==
          POPWORD_OK);
    size_t needed = popword_spot_memory_bytes(&spotter);
    CHECK(popword_spot_open(&spotter, image, image_bytes, memory, needed - 1) ==
          POPWORD_ERROR_FULL);
}

/* After six frames that fit every state well. */
static int32_t evidence_of(unsigned states, int32_t most_passing) {
    uint8_t gains[9];
    popword_path paths[9];
    for (unsigned state = 0; state < states; state++) {
        gains[state] = ZERO_GAIN + 50;
        paths[state] = (popword_path){NO_EVIDENCE, 0, 0};
    }
    popword_spot_stretch stretch = {gains, NULL, paths, 0, states, 0, 16, most_passing, {0, 0, 0}};
    for (unsigned frame = 0; frame < 6; frame++, stretch.entering.evidence = NO_EVIDENCE) {
        popword_spot_follow(&spotter.search, &stretch);
    }
    return paths[states - 1].evidence;
}

static void more_states_alone_give_a_word_no_more_evidence(void) {
    CHECK(evidence_of(9, UINT8_MAX) > evidence_of(6, UINT8_MAX));
    CHECK(evidence_of(9, 0) == evidence_of(6, 0) - 3 * 16);
}

void run_tests(void) {
    image_bytes = load(VECTOR ".rom", image, sizeof image);
    audio_bytes = load(VECTOR ".raw", audio, sizeof audio);
    load(VECTOR ".txt", expected, sizeof expected);
    for (size_t offset = 0; offset < 4; offset++) {
        the_words_and_every_frame_are_the_hosts(
            offset % 2 ? popword_best_kernel() : POPWORD_KERNEL_PORTABLE, offset);
    }
    more_states_alone_give_a_word_no_more_evidence();
    each_call_opens_what_it_links();
}
