/* The engine's calls, measured, and each stage's output as an event for the host. */
#include "board.h"
#include "firmware.h"

enum { FRAME_EVENT = 'F', UTTERANCE_EVENT = 'U', PAINTED_WORDS = 256 };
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
    popword_engine *engine = &self->engine;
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
    MEASURE(self, ticks, popword_flush(&self->engine));
    count_listening(self, ticks);
}

void firmware_decide(firmware *self) {
    popword_result result;
    bool decided = false;
    uint32_t ticks = 0;
    MEASURE(self, ticks, decided = popword_decide_step(&self->engine, &result));
    self->deciding_ticks += ticks;
    raise_to(&self->costs.longest_step, ticks);
    if (!decided) {
        return;
    }
    serial_link *link = &self->link;
    link_put(link, UTTERANCE_EVENT, 1);
    link_put(link, result.start, 4);
    link_put(link, result.end, 4);
    link_put(link, self->engine.utterance.level, 4);
    link_put(link, self->engine.utterance.floor, 4);
    link_put(link, self->engine.utterance.clipped_frames, 1);
    link_put_bytes(link, &self->engine.utterance.pattern, sizeof(popword_pattern));
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
        link_put(link, self->engine.zones.bits[frame], 2);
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
