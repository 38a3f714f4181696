/* Runs the stages in order: listening a frame at a time, deciding a slice at a time. */
#include "../stages.h"

enum { IDLE, QUANTISING, MATCHING, CHECKING };

void popword_init(popword_engine *engine, const popword_rom *rom) {
    popword_clear(engine, sizeof *engine);
    engine->rom = rom;
    engine->sensitivity = POPWORD_DEFAULT_SENSITIVITY;
}

static void begin_deciding(popword_engine *engine) {
    engine->missed = (uint16_t)(engine->missed + popword_deciding(engine));
    engine->stage = QUANTISING;
    engine->cursor = 0;
    popword_result *result = &engine->result;
    result->start = engine->utterance.start;
    result->end = engine->utterance.end;
    result->distance = result->runner_up_distance = POPWORD_NO_DISTANCE;
    result->word = result->nearest = result->runner_up = POPWORD_NO_WORD;
    result->threshold = 0;
}

void popword_records_changed(popword_engine *engine) {
    if (popword_deciding(engine)) {
        engine->stage = IDLE;
        begin_deciding(engine);
    }
}

size_t popword_listen(popword_engine *engine, const int16_t *samples, size_t count) {
    popword_filterbank *bank = &engine->filterbank;
    const uint8_t *rom = engine->rom->image;
    size_t used = 0;
    while (used < count) {
        used +=
            popword_filterbank_push(bank, rom, samples + used, count - used, popword_filter_frame);
        if (bank->filled) {
            break;
        }
        bool clipped = bank->peak >= POPWORD_CLIP_LEVEL;
        engine->clipped_frames += clipped;
        if (popword_endpointer_push(&engine->endpointer, rom, bank->energy, clipped,
                                    &engine->utterance)) {
            begin_deciding(engine);
            break;
        }
    }
    return used;
}

void popword_flush(popword_engine *engine) {
    if (popword_endpointer_flush(&engine->endpointer, engine->rom->image, &engine->utterance)) {
        begin_deciding(engine);
    }
    clear_stream(engine);
}

/* On a tie the earlier template stays, so abandoning at the bound cannot change the result. */
static void compare(popword_engine *engine, const uint8_t *record) {
    popword_result *result = &engine->result;
    uint8_t word = record[RECORD_WORD];
    if (engine->inactive[word >> 3] >> (word & 7) & 1) {
        return;
    }
    uint32_t bound = word == result->nearest ? result->distance : result->runner_up_distance;
    uint32_t distance = popword_match(engine->rom->image, engine->zones.bits, record, bound);
    if (distance < result->distance) {
        if (word != result->nearest) {
            result->runner_up = result->nearest;
            result->runner_up_distance = result->distance;
        }
        engine->nearest_record = record;
        result->nearest = word;
        result->distance = (uint16_t)distance;
        result->threshold = (uint16_t)read_u16(record + RECORD_THRESHOLD);
    } else if (distance < bound) {
        result->runner_up = word;
        result->runner_up_distance = (uint16_t)distance;
    }
}

/* What follows a likely word is judged in full, or repeating a command would never help. */
static void allow_for_din(popword_engine *engine) {
    popword_result *result = &engine->result;
    uint32_t full = result->threshold;
    if (engine->utterance.din && !engine->endpointer.after_word) {
        result->threshold = (uint16_t)(full * POPWORD_THRESHOLD_IN_DIN_Q4 >> 4);
    }
    engine->endpointer.after_word = result->distance <= full ? engine->endpointer.din : 0;
}

bool popword_decide_step(popword_engine *engine, popword_result *result) {
    if (engine->stage == QUANTISING) {
        if (popword_zones_step(&engine->zones, engine->rom->image, &engine->utterance.pattern,
                               engine->cursor++)) {
            engine->stage = MATCHING;
            engine->cursor = 0;
        }
        return false;
    }
    if (engine->stage == IDLE) {
        return false;
    }
    if (engine->stage == MATCHING) {
        const uint8_t *record = popword_next_record(engine, &engine->cursor);
        if (record) {
            compare(engine, record);
            return false;
        }
        allow_for_din(engine);
        engine->stage = CHECKING;
        engine->cursor = 0;
    }
    if (popword_check_part(engine, engine->cursor++)) {
        return false;
    }
    popword_copy(result, &engine->result, sizeof *result);
    if (result->distance * 100U <= result->threshold * (50U + engine->sensitivity)) {
        result->word = result->nearest;
    }
    engine->stage = IDLE;
    return true;
}

bool popword_deciding(const popword_engine *engine) {
    return engine->stage != IDLE;
}

bool popword_decide(popword_engine *engine, popword_result *result) {
    bool decided = false;
    while (popword_deciding(engine)) {
        decided = popword_decide_step(engine, result);
    }
    return decided;
}

bool popword_hear(popword_engine *engine, const int16_t **samples, size_t *count,
                  popword_result *result) {
    if (*count && !popword_deciding(engine)) {
        size_t used = popword_listen(engine, *samples, *count);
        *samples += used;
        *count -= used;
    }
    return popword_decide(engine, result);
}

void popword_set_sensitivity(popword_engine *engine, unsigned sensitivity) {
    engine->sensitivity = (uint8_t)min_u32(sensitivity, POPWORD_MAX_SENSITIVITY);
}

void popword_set_active(popword_engine *engine, unsigned word, bool active) {
    uint8_t mask = (uint8_t)(active - 1);
    if (word == POPWORD_ALL_WORDS) {
        popword_fill(engine->inactive, mask, sizeof engine->inactive);
    } else if (word < POPWORD_MAX_WORDS) {
        uint8_t *byte = &engine->inactive[word >> 3];
        *byte ^= (uint8_t)((*byte ^ mask) & 1U << (word & 7));
    }
}
