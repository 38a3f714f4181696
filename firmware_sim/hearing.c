/* The engine's calls, measured, and each stage's output as an event for the host. */
#include "board.h"
#include "firmware.h"

enum { FRAME_EVENT = 'F', UTTERANCE_EVENT = 'U' };
enum { SPOT_FRAME_EVENT = 'S', WORD_EVENT = 'W', TAKE_EVENT = 'T', SENTENCE_EVENT = 'G' };
enum { PAINTED_WORDS = 320, MOST_SLOTS = 32 };
enum { SLOT_HEAD = 2 }; /* the levels before a queued frame's inputs */
#define PAINT 0x5AC3A53CUL

static void raise_to(uint32_t *largest, uint32_t value) {
    *largest = value > *largest ? value : *largest;
}

/* A macro, so that nothing but `call` runs on the painted stack. */
#define MEASURE(self, ticks, call)                                                                 \
    do {                                                                                           \
        volatile uint32_t *top = board_stack_pointer();                                            \
        int depth = top ? PAINTED_WORDS : 0;                                                       \
        for (int i = 1; i <= depth; i++) {                                                         \
            top[-i] = PAINT;                                                                       \
        }                                                                                          \
        (ticks) = board_ticks();                                                                   \
        (call);                                                                                    \
        (ticks) = board_ticks() - (ticks);                                                         \
        while (depth && top[-depth] == PAINT) {                                                    \
            depth--;                                                                               \
        }                                                                                          \
        raise_to(&(self)->costs.stack_bytes, 4 * (uint32_t)depth);                                 \
    } while (0)

static void count_listening(firmware *self, uint32_t ticks) {
    self->costs.listening += ticks;
    raise_to(&self->costs.longest_listen, ticks);
}

static void report_frame(serial_link *link, const popword_engine *engine) {
    link_put(link, FRAME_EVENT, 1);
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        link_put(link, engine->filterbank.energy[band], 4);
    }
    link_put(link, engine->endpointer.floor[0], 4);
    link_put(link, engine->endpointer.floor[1], 4);
    link_put(link, engine->endpointer.phase, 1);
}

void firmware_listen(firmware *self, const audio_block *block) {
    popword_engine *engine = &self->spotter.engine;
    uint32_t frame = engine->endpointer.frame;
    for (size_t used = 0; used < block->count;) {
        uint32_t ticks = 0;
        MEASURE(self, ticks,
                used += popword_listen(engine, block->samples + used, block->count - used));
        count_listening(self, ticks);
    }
    if (engine->endpointer.frame != frame) {
        report_frame(&self->link, engine);
    }
}

void firmware_flush(firmware *self) {
    uint32_t ticks = 0;
    MEASURE(self, ticks, popword_flush(&self->spotter.engine));
    count_listening(self, ticks);
}

void firmware_decide(firmware *self) {
    popword_result result;
    bool decided = false;
    uint32_t ticks = 0;
    MEASURE(self, ticks, decided = popword_decide_step(&self->spotter.engine, &result));
    self->deciding_ticks += ticks;
    raise_to(&self->costs.longest_step, ticks);
    if (!decided) {
        return;
    }
    serial_link *link = &self->link;
    link_put(link, UTTERANCE_EVENT, 1);
    link_put(link, result.start, 4);
    link_put(link, result.end, 4);
    link_put(link, self->spotter.engine.utterance.level, 4);
    link_put(link, self->spotter.engine.utterance.floor, 4);
    link_put(link, self->spotter.engine.utterance.clipped_frames, 1);
    link_put_bytes(link, &self->spotter.engine.utterance.pattern, sizeof(popword_pattern));
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
        link_put(link, self->spotter.engine.zones.bits[frame], 2);
    }
    link_put(link, result.distance, 2);
    link_put(link, result.runner_up_distance, 2);
    link_put(link, result.threshold, 2);
    link_put(link, result.word, 1);
    link_put(link, result.nearest, 1);
    link_put(link, result.runner_up, 1);
    link_put(link, self->deciding_ticks, 4);
    self->deciding_ticks = 0;
}

/* Numbers alone, since a reply has no room for texts. */
static void report_sentence(serial_link *link, const popword_spotter *spotter) {
    popword_sentence_word word;
    popword_slot slot;
    unsigned words = 0;
    unsigned slots = 0;
    while (popword_spot_sentence_word(spotter, words, &word)) {
        words++;
    }
    while (slots < MOST_SLOTS && popword_spot_slot(spotter, slots, &slot)) {
        slots++;
    }
    if (!words) {
        return;
    }
    link_put(link, SENTENCE_EVENT, 1);
    link_put(link, words | slots << 8, 2);
    for (unsigned index = 0; popword_spot_sentence_word(spotter, index, &word); index++) {
        link_put(link, word.number, 2);
        link_put(link, word.start, 2);
        link_put(link, word.end, 2);
    }
    for (unsigned index = 0; index < slots && popword_spot_slot(spotter, index, &slot); index++) {
        link_put(link, slot.slot, 1);
        link_put(link, slot.value, 2);
    }
}

static void report_word(serial_link *link, const popword_spotter *spotter,
                        const popword_result *result) {
    link_put(link, WORD_EVENT, 1);
    link_put(link, result->start, 4);
    link_put(link, result->end, 4);
    link_put(link, result->distance, 2);
    link_put(link, result->threshold, 2);
    link_put(link, result->word, 1);
    report_sentence(link, spotter);
}

static void report_spot_frame(serial_link *link, const popword_spotter *spotter) {
    link_put(link, SPOT_FRAME_EVENT, 1);
    const popword_spot_features *features = &spotter->features;
    size_t inputs = spotter->encoder.inputs;
    link_put_bytes(link, features->queue + (features->newest + 1U) * (SLOT_HEAD + inputs) - inputs,
                   inputs);
    link_put(link, features->gate_frames, 1);
    link_put(link, spotter->frame.code, 2);
    link_put(link, spotter->distance_sum, 2);
    link_put(link, spotter->decision.open_frames, 2);
}

void firmware_spot(firmware *self, const audio_block *block) {
    popword_spotter *spotter = &self->spotter;
    uint32_t frame = spotter->engine.endpointer.frame;
    uint8_t takes = spotter->takes;
    const int16_t *samples = block->samples;
    for (size_t count = block->count; count;) {
        popword_result result;
        bool heard = false;
        uint32_t ticks = 0;
        MEASURE(self, ticks, heard = popword_spot(spotter, &samples, &count, &result));
        count_listening(self, ticks);
        if (heard) {
            report_word(&self->link, &self->spotter, &result);
        }
    }
    if (spotter->engine.endpointer.frame != frame) {
        report_frame(&self->link, &spotter->engine);
        if (frame & 1) {
            report_spot_frame(&self->link, spotter);
        }
    }
    if (spotter->takes != takes) {
        link_put(&self->link, TAKE_EVENT, 1);
        link_put(&self->link, spotter->take.level, 4);
    }
}

/* Not counted: it hears frames that no audio stands for, and a device that is left on never does.
 */
void firmware_flush_spotter(firmware *self) {
    popword_result result;
    while (popword_spot_flush(&self->spotter, &result)) {
        report_word(&self->link, &self->spotter, &result);
    }
}
