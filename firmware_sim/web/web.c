/* The engine as the page calls it. Each call's arguments and results are plain numbers. */
#include "listener.h"
#include "popword_mic.h"

#ifdef __wasm__
#define EXPORTED(name) __attribute__((export_name(#name))) name
#define IMPORTED(name) __attribute__((import_name(#name))) name
#else
#define EXPORTED(name) name
#define IMPORTED(name) name
#endif

enum { BUFFER_SAMPLES = 4096, WORDS = 16, TAKES = 4, NAME_BYTES = 120 };

static listener ears;
static popword_decimator decimator;
static int16_t buffer[BUFFER_SAMPLES];
static uint8_t enrolment[POPWORD_SPOT_BUFFER_BYTES(WORDS, TAKES, NAME_BYTES)];

/* The page's own. `word` is NULL for a rejected sound, and times are in frames of 10 ms. A
 * sentence's words and slots come before it. `took` tells of a sound that can be enrolled. */
void IMPORTED(heard)(const char *word, const char *nearest, uint32_t start, uint32_t end,
                     uint32_t distance);
void IMPORTED(said)(const char *word);
void IMPORTED(doubted)(const char *word, uint32_t distance); /* of a refused sentence */
void IMPORTED(filled)(const char *slot, const char *value);
void IMPORTED(took)(void);
void IMPORTED(metered)(uint32_t peak, uint32_t drops, uint32_t drop_cause, bool commands_open);

static void report(const popword_result *result) {
    const popword_engine *engine = &ears.spotter.engine;
    popword_sentence_word word;
    popword_slot slot;
    for (unsigned index = 0; popword_spot_sentence_word(&ears.spotter, index, &word); index++) {
        said(word.text);
    }
    for (unsigned index = 0; popword_spot_slot(&ears.spotter, index, &slot); index++) {
        filled(slot.name, slot.text);
    }
    heard(popword_word_name(engine, result->word), popword_word_name(engine, result->nearest),
          result->start, result->end, result->distance);
}

static void report_refusal(void) {
    popword_result *missed = &ears.spotter.missed;
    popword_sentence_word word;
    unsigned index = 0;
    while (missed->nearest != POPWORD_NO_WORD &&
           popword_spot_missed_word(&ears.spotter, index, &word)) {
        doubted(word.text, word.distance);
        index++;
    }
    if (index) {
        heard(NULL, popword_word_name(&ears.spotter.engine, missed->nearest), missed->start,
              missed->end,
              missed->distance < POPWORD_SPOT_FAR ? missed->distance : POPWORD_SPOT_FAR);
        missed->nearest = POPWORD_NO_WORD;
    }
}

/* Returns where the page puts samples, or NULL if the ROM is damaged. */
int16_t *EXPORTED(open_rom)(const uint8_t *image, size_t size, void *memory, size_t memory_bytes) {
    if (!listener_open(&ears, image, size, memory, memory_bytes)) {
        return NULL;
    }
#ifdef __wasm_simd128__
    extern const popword_spot_kernels popword_spot_kernels_wasm;
    ears.spotter.kernels = popword_spot_kernels_wasm; /* which need no scratch */
#endif
    if (ears.spotter.search.phrases) {
        popword_spot_attach(&ears.spotter, enrolment, sizeof enrolment);
    }
    return buffer;
}

/* After `flush`, or before the first stream. */
void EXPORTED(start)(void) {
    static const popword_decimator silent;
    decimator = silent;
    if (!ears.spotting) {
        popword_init(&ears.spotter.engine, &ears.spotter.rom);
    }
}

void EXPORTED(set_sensitivity)(unsigned sensitivity) {
    popword_set_sensitivity(&ears.spotter.engine, sensitivity);
}

void EXPORTED(open_commands)(void) {
    popword_spot_open_commands(&ears.spotter);
}

popword_status EXPORTED(enrol)(const char *name, bool wake) {
    return (wake ? popword_spot_enrol_wake : popword_spot_enrol)(&ears.spotter, name);
}

void EXPORTED(forget)(const char *name) {
    popword_enrolment_remove(&ears.spotter.engine, popword_find_word(&ears.spotter.engine, name));
}

void EXPORTED(hear)(size_t count, bool at_48khz) {
    const int16_t *samples = buffer;
    popword_result result;
    popword_meter meter;
    uint8_t takes = ears.spotter.takes;
    count = at_48khz ? popword_from_48khz(&decimator, buffer, buffer, count) : count;
    while (listener_hear(&ears, &samples, &count, &result)) {
        report(&result);
    }
    report_refusal();
    if (ears.spotter.takes != takes) {
        took();
    }
    popword_read_meter(&ears.spotter.engine, &meter);
    /* A spotter needs no pauses, so it loses nothing by a sound that the endpointer drops. */
    metered(meter.peak, ears.spotting ? 0 : meter.dropped.count, meter.dropped.cause,
            listener_commands_open(&ears));
}

void EXPORTED(flush)(void) {
    popword_result result;
    while (ears.spotting && popword_spot_flush(&ears.spotter, &result)) {
        report(&result);
    }
    report_refusal();
    if (!ears.spotting) {
        popword_flush(&ears.spotter.engine);
        if (popword_decide(&ears.spotter.engine, &result)) {
            report(&result);
        }
    }
}
