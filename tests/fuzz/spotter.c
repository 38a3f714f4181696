/* A ROM of format 2 or 4, with exactly the memory that it asks for, so that any overrun is seen. */
#include "popword_spot.h"
#include "support.h"

static void read_sentence(const popword_spotter *spotter) {
    static volatile size_t letters;
    popword_slot slot;
    popword_sentence_word word;
    for (unsigned index = 0; popword_spot_slot(spotter, index, &slot); index++) {
        letters += strlen(slot.name) + strlen(slot.text);
    }
    for (unsigned index = 0; popword_spot_sentence_word(spotter, index, &word); index++) {
        letters += strlen(word.text);
    }
}

/* What was enrolled comes back from its storage with one byte changed, behind a good CRC. */
static void restore_changed(popword_spotter *spotter, const uint8_t *data, size_t size) {
    static const uint8_t erased[1 << 13];
    const uint8_t *slots[2] = {erased, erased};
    unsigned target = 0;
    size_t bytes = popword_enrolment_save(&spotter->engine, slots, sizeof erased, &target);
    if (bytes) {
        spotter->engine.enrolment[(data[size - 6] + 256U * data[size - 7]) % bytes] ^=
            data[size - 8];
        uint8_t *saved = resealed(spotter->engine.enrolment, bytes);
        slots[0] = slots[1] = saved;
        popword_spot_restore(spotter, slots, bytes);
        free(saved);
    }
}

static void listen(popword_spotter *spotter, const uint8_t *data, size_t size) {
    int16_t block[POPWORD_SPOT_FRAME_SAMPLES];
    popword_result result;
    for (unsigned frame = 0; frame < 36; frame++) {
        for (size_t i = 0; i < POPWORD_SPOT_FRAME_SAMPLES; i++) {
            bool loud = frame > 1 && frame < 12;
            block[i] = (int16_t)(loud ? (data[(i * frame) % size] - 128) * 64 : 0);
        }
        const int16_t *samples = block;
        size_t count = POPWORD_SPOT_FRAME_SAMPLES;
        while (popword_spot(spotter, &samples, &count, &result)) {
            read_sentence(spotter);
            popword_spot_enrol(spotter, popword_word_name(&spotter->engine, result.word));
        }
        if (frame == 28 || frame == data[size - 5]) {
            popword_spot_enrol(spotter, "new");
            popword_spot_set_open_frames(spotter, data[size - 4] * 257U);
            popword_spot_open_commands(spotter);
        }
    }
    while (data[size - 1] > 200 && popword_spot_flush(spotter, &result)) {
        read_sentence(spotter);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static popword_spotter spotter;
    static uint8_t plenty[1 << 16];
    static uint8_t buffer[POPWORD_SPOT_BUFFER_BYTES(1, 2, 3)];
    popword_spot_open(&spotter, data, size, plenty, sizeof plenty);
    uint8_t *image = resealed(data, size);
    if (popword_spot_open(&spotter, image, size, plenty, sizeof plenty) == POPWORD_OK) {
        size_t needed = popword_spot_memory_bytes(&spotter);
        uint8_t *memory = malloc(needed);
        if (popword_spot_open(&spotter, image, size, memory, needed) != POPWORD_OK) {
            abort();
        }
        popword_spot_attach(&spotter, buffer, sizeof buffer);
        popword_spot_set_sensitivity(&spotter, data[size - 2], data[size - 3]);
        listen(&spotter, data, size);
        restore_changed(&spotter, data, size);
        listen(&spotter, data, size);
        free(memory);
    }
    free(image);
    return 0;
}
