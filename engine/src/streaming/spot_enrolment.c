/* Takes for the spotter: a sound between pauses, as 30 of the frames that the zones made of it. */
#include "spot_stages.h"

enum { LEAST_SPAN = 24, SURE_Q4 = 15 };

void popword_spot_keep_take(popword_spotter *spotter) {
    popword_engine *engine = &spotter->engine;
    uint32_t level = engine->utterance.level;
    engine->utterance.level = 0; /* so that popword_enrol itself has no take to add */
    uint32_t margin = spotter->rom.image[ROM_MARGIN_FRAMES];
    uint32_t length = engine->utterance.end - engine->utterance.start;
    uint32_t span = max_u32((length - min_u32(length, 2 * margin)) / 2 + 2, LEAST_SPAN);
    uint32_t since = (engine->endpointer.frame - engine->utterance.end + margin) / 2;
    since -= min_u32(since, spotter->settings[SPOT_LAG] + 1U);
    if (spotter->phrases || since + span >= RECENT_FRAMES) {
        return;
    }
    for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
        uint32_t back = (POPWORD_PATTERN_FRAMES - 1 - frame) * span * 2185 >> 16; /* over 30 */
        engine->zones.bits[frame] =
            (uint16_t)read_u16(recent_code(spotter, spotter->coded - 1 - since - back));
    }
    spotter->take_pace = 0;
    while (span * (15U - spotter->take_pace) >= 16 * POPWORD_PATTERN_FRAMES) {
        spotter->take_pace++;
    }
    spotter->take_level = level;
    spotter->takes++;
}

/* A record has at least 58 bytes and its paths 64, so 8/17 of the buffer is the records'. */
popword_status popword_spot_attach(popword_spotter *spotter, void *buffer, size_t capacity) {
    size_t records = (capacity >> 16) * 30841 + ((capacity & 0xFFFF) * 30841 >> 16);
    popword_status status = popword_enrolment_attach(&spotter->engine, buffer, records);
    if (status == POPWORD_OK) {
        spotter->enrolled_paths = (uint8_t *)buffer + records;
    }
    return status;
}

popword_status popword_spot_restore(popword_spotter *spotter, const uint8_t *const slots[2],
                                    size_t slot_size) {
    popword_status status = popword_enrolment_restore(&spotter->engine, slots, slot_size);
    if (status == POPWORD_OK) {
        unsigned words = spotter->rom.word_count;
        popword_fill(spotter->sensitivities + words, POPWORD_DEFAULT_SENSITIVITY,
                     POPWORD_MAX_WORDS - words);
        spotter->matched_bytes = UINT32_MAX;
    }
    return status;
}

/* Whether the ROM's trained templates would surely take the take for another word than `word`. */
static bool clashes(const popword_spotter *spotter, unsigned word) {
    int32_t best = 0;
    bool other = false;
    for (unsigned i = 0; i < spotter->rom.template_count; i++) {
        const uint8_t *record = spotter->rom.templates + i * RECORD_BYTES;
        int32_t sure = (int32_t)read_u16(record + RECORD_THRESHOLD) * SURE_Q4 >> 4;
        uint8_t paths[POPWORD_SPOT_PATH_BYTES];
        popword_spot_forget(paths);
        for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES && !record[RECORD_HANDICAP];
             frame++) {
            int32_t margin =
                sure - (int32_t)popword_spot_advance(paths, record + RECORD_BITS,
                                                     spotter->engine.zones.bits[frame],
                                                     spotter->settings[SPOT_STEP_COST]);
            if (margin > best) {
                best = margin;
                other = record[RECORD_WORD] != word;
            }
        }
    }
    return other;
}

popword_status popword_spot_enrol(popword_spotter *spotter, const char *name) {
    popword_engine *engine = &spotter->engine;
    unsigned word = name ? popword_find_word(engine, name) : POPWORD_NO_WORD;
    if (popword_spot_is_wake(spotter, word)) {
        return POPWORD_REFUSED_WAKE;
    }
    if (spotter->phrases) {
        return POPWORD_ERROR_VERSION;
    }
    if (!spotter->enrolled_paths) {
        return POPWORD_ERROR_FULL;
    }
    if (spotter->take_level && clashes(spotter, word)) {
        return POPWORD_REFUSED_CLASH;
    }
    uint8_t *record = engine->enrolment + ENROLMENT_RECORDS + engine->enrolled_bytes;
    engine->utterance.level = spotter->take_level;
    popword_status status = popword_enrol(engine, name);
    engine->utterance.level = 0;
    if (status == POPWORD_OK) {
        record[RECORD_BYTES - 1] |= (uint8_t)(spotter->take_pace << 4);
        spotter->take_level = 0;
        spotter->matched_bytes = UINT32_MAX;
        if (word == POPWORD_NO_WORD) {
            spotter->sensitivities[record[RECORD_WORD]] = POPWORD_DEFAULT_SENSITIVITY;
        }
    }
    return status;
}
