/* The engine as the page calls it. Each call's arguments and results are plain numbers. */
#include "image.h"
#include "listener.h"
#include "popword_mic.h"

#ifdef __wasm__
#define EXPORTED(name) __attribute__((export_name(#name))) name
#else
#define EXPORTED(name) name
#endif

enum { BUFFER_SAMPLES = 4096 };

static listener ears;
static uint8_t memory[MEMORY_BYTES + 1];
static popword_decimator decimator;
static int16_t buffer[BUFFER_SAMPLES];

/* The page's own. `word` is NULL for a rejected sound, and times are in frames of 10 ms. */
void heard(const char *word, const char *nearest, uint32_t start, uint32_t end, uint32_t distance);
void metered(uint32_t peak, uint32_t drops, uint32_t drop_cause, bool commands_open);

static void report(const popword_result *result) {
    const popword_engine *engine = &ears.spotter.engine;
    heard(popword_word_name(engine, result->word), popword_word_name(engine, result->nearest),
          result->start, result->end, result->distance);
}

/* Returns where the page puts samples, or NULL if the ROM is damaged. */
int16_t *EXPORTED(start)(void) {
    static const popword_decimator silent;
    decimator = silent;
    return listener_open(&ears, image, image_bytes, memory, sizeof memory) ? buffer : NULL;
}

void EXPORTED(set_sensitivity)(unsigned sensitivity) {
    popword_set_sensitivity(&ears.spotter.engine, sensitivity);
}

void EXPORTED(hear)(size_t count, bool at_48khz) {
    const int16_t *samples = buffer;
    popword_result result;
    popword_meter meter;
    count = at_48khz ? popword_from_48khz(&decimator, buffer, buffer, count) : count;
    while (listener_hear(&ears, &samples, &count, &result)) {
        report(&result);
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
    if (!ears.spotting) {
        popword_flush(&ears.spotter.engine);
        if (popword_decide(&ears.spotter.engine, &result)) {
            report(&result);
        }
    }
}
