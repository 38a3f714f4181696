/* Enrolment for the spotter. A take is a sound between pauses. In format 2 it becomes a template of
 * 30 frames, and in format 3 it joins its word's phrase, as spot_takes.c has it. */
#include "spot_stages.h"

enum { LEAST_SPAN = 24, SURE_Q4 = 15, SURE_PHRASE_Q4 = 13 };

static bool keep_bits(popword_spotter *spotter) {
    popword_engine *engine = &spotter->engine;
    uint32_t margin = spotter->rom.image[ROM_MARGIN_FRAMES];
    uint32_t length = engine->utterance.end - engine->utterance.start;
    uint32_t span = max_u32((length - min_u32(length, 2 * margin)) / 2 + 2, LEAST_SPAN);
    uint32_t since = (engine->endpointer.frame - engine->utterance.end + margin) / 2;
    since -= min_u32(since, spotter->settings[SPOT_LAG] + 1U);
    if (since + span >= RECENT_FRAMES) {
        return false;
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
    return true;
}

/* The last candidate, if it was a sure one and covers most of the take. */
static uint8_t word_of_take(popword_spotter *spotter) {
    const popword_engine *engine = &spotter->engine;
    popword_result copy;
    popword_result *last = &copy;
    popword_copy(last, &engine->result, sizeof copy);
    if (spotter->sentences && !spotter->candidate_phrase && last->word != POPWORD_NO_WORD) {
        bool holds = popword_spot_sentence_holds(spotter, last); /* it has no distance until then */
        popword_spot_forget_sentence(spotter);
        last->distance = holds ? last->distance : UINT16_MAX;
    }
    uint32_t length = engine->utterance.end - engine->utterance.start;
    bool covers = last->start - engine->utterance.start + length / 4 < length / 2 &&
                  3 * (last->end - last->start) > 2 * length;
    bool sure = last->distance <= last->threshold * SURE_PHRASE_Q4 >> 4;
    return covers && sure ? last->nearest : POPWORD_NO_WORD;
}

void popword_spot_keep_take(popword_spotter *spotter) {
    uint32_t level = spotter->engine.utterance.level;
    spotter->engine.utterance.level = 0; /* so that popword_enrol itself has no take to add */
    if ((spotter->phrases ? popword_spot_keep_directions : keep_bits)(spotter)) {
        spotter->take_word = word_of_take(spotter);
        spotter->take_level = level;
        spotter->takes++;
    } else if (spotter->phrases) {
        spotter->take_level = 0; /* or the sound before it would be enrolled in its place */
    }
}

/* A record of format 2 has at least 58 bytes and its paths 64, so 8/17 of the buffer is the
 * records'. A state has at least 18 and its path 6, so there it is 3/4 of what the take leaves. */
popword_status popword_spot_attach(popword_spotter *spotter, void *buffer, size_t capacity) {
    size_t records = (capacity >> 16) * 30841 + ((capacity & 0xFFFF) * 30841 >> 16);
    size_t take = 0;
    if (spotter->phrases) {
        take =
            POPWORD_SPOT_TAKE_ROWS * (2U * spotter->encoder.outputs + POPWORD_SPOT_TAKE_ROWS / 4);
        records = capacity > take ? (capacity - take - 1) / 4 * 3 : 0;
    }
    popword_status status = popword_enrolment_attach(&spotter->engine, buffer, records);
    if (status == POPWORD_OK) {
        uint8_t *rest = (uint8_t *)buffer + records;
        popword_clear(rest, take);
        spotter->take = take ? rest : NULL;
        spotter->take_level = take ? 0 : spotter->take_level;
        spotter->enrolled_paths = rest + take + (take && (uintptr_t)rest & 1);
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

static popword_status enrol_template(popword_spotter *spotter, const char *name, unsigned word) {
    popword_engine *engine = &spotter->engine;
    if (clashes(spotter, word)) {
        return POPWORD_REFUSED_CLASH;
    }
    uint8_t *record = engine->enrolment + ENROLMENT_RECORDS + engine->enrolled_bytes;
    engine->utterance.level = spotter->take_level;
    popword_status status = popword_enrol(engine, name);
    engine->utterance.level = 0;
    if (status == POPWORD_OK) {
        record[RECORD_BYTES - 1] |= (uint8_t)(spotter->take_pace << 4);
    }
    return status;
}

/* Each take has a record, so that it is counted. The word's first one holds the phrase. */
static popword_status enrol_phrase(popword_spotter *spotter, const char *name, unsigned word,
                                   bool wake) {
    popword_engine *engine = &spotter->engine;
    popword_status status = judge_levels(&engine->utterance, spotter->take_level);
    status = status == POPWORD_OK ? popword_spot_judge_take(spotter, wake) : status;
    if (status != POPWORD_OK) {
        return status;
    }
    uint8_t *first = popword_spot_enrolled_phrase(spotter, word);
    if ((spotter->take_word != word && popword_word_name(engine, spotter->take_word)) ||
        (word != POPWORD_NO_WORD && popword_spot_is_wake(spotter, word) != wake) ||
        (first && !first[RECORD_WAKE] == wake)) {
        return POPWORD_REFUSED_CLASH;
    }
    uint32_t name_bytes = popword_name_bytes((const uint8_t *)name);
    uint32_t layers = dense_bytes(spotter->encoder.outputs, (spotter->take_rows + 7U) & ~7U);
    uint32_t tail = first ? 0 : (layers / TAIL_STEP + 1) * TAIL_STEP; /* it ends in a 0 */
    if (engine->enrolment_capacity - engine->enrolled_bytes < RECORD_BYTES + name_bytes + tail) {
        return POPWORD_ERROR_FULL;
    }
    uint8_t *record = engine->enrolment + ENROLMENT_RECORDS + engine->enrolled_bytes;
    popword_clear(record, RECORD_BYTES + name_bytes + tail);
    if (first) {
        status = popword_spot_add_take(spotter, first, first + RECORD_BYTES + name_bytes);
    }
    if (status == POPWORD_OK) {
        status = popword_append_record(engine, record + RECORD_BITS, (const uint8_t *)name,
                                       name_bytes, 0);
    }
    if (status == POPWORD_OK && !first) {
        record[RECORD_TAKES] = 1;
        record[RECORD_WAKE] = wake;
        record[RECORD_TAIL] = (uint8_t)(tail / TAIL_STEP);
        engine->enrolled_bytes += tail;
        popword_spot_start_phrase(spotter, record, record + RECORD_BYTES + name_bytes);
    }
    return status;
}

static popword_status enrol(popword_spotter *spotter, const char *name, bool wake) {
    unsigned word = name ? popword_find_word(&spotter->engine, name) : POPWORD_NO_WORD;
    wake |= popword_spot_is_wake(spotter, word);
    if (wake && !spotter->phrases) {
        return POPWORD_REFUSED_WAKE;
    }
    if (!spotter->enrolled_paths) {
        return POPWORD_ERROR_FULL;
    }
    if (!spotter->take_level || !name || !*name) {
        return POPWORD_REFUSED_NO_TAKE;
    }
    popword_status status = spotter->phrases ? enrol_phrase(spotter, name, word, wake)
                                             : enrol_template(spotter, name, word);
    if (status == POPWORD_OK) {
        spotter->take_level = 0;
        spotter->matched_bytes = UINT32_MAX;
        if (word == POPWORD_NO_WORD) {
            popword_spot_set_sensitivity(spotter, popword_find_word(&spotter->engine, name),
                                         POPWORD_DEFAULT_SENSITIVITY);
        }
    }
    return status;
}

popword_status popword_spot_enrol(popword_spotter *spotter, const char *name) {
    return enrol(spotter, name, false);
}

popword_status popword_spot_enrol_wake(popword_spotter *spotter, const char *name) {
    return enrol(spotter, name, true);
}
