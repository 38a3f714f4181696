/* Enrolment for the spotter. A take is a sound between pauses, which joins its word's phrase as
 * spot_takes.c has it. */
#include "spot_grammar.h"

enum { SURE_Q4 = 13 };
enum { SENTENCE_LEEWAY = 14 }; /* by which a command's threshold is the looser */

static bool surely_covers(const popword_result *heard, const popword_utterance *take) {
    uint32_t length = take->end - take->start;
    return heard->nearest != POPWORD_NO_WORD &&
           heard->start - take->start + length / 4 < length / 2 &&
           3 * (heard->end - heard->start) > 2 * length &&
           heard->distance <= heard->threshold * SURE_Q4 >> 4;
}

void popword_spot_publish_take(popword_spotter *spotter, const popword_result *heard) {
    const popword_utterance *take = &spotter->engine.utterance;
    spotter->take.word = surely_covers(heard, take) ? heard->nearest : POPWORD_NO_WORD;
    spotter->take.level = take->level;
    spotter->takes++;
}

/* A take ends before its word is heard, so the candidates that still wait are judged here. */
static void keep_directions(popword_spotter *spotter) {
    const popword_utterance *take = &spotter->engine.utterance;
    uint32_t margin = spotter->rom.image[ROM_MARGIN_FRAMES];
    uint32_t length = take->end - take->start;
    spotter->take.level = 0; /* or the sound before it could be enrolled in its place */
    if (length < 2 * margin ||
        !popword_spot_cut_take(&spotter->take, &spotter->frame,
                               take->start + 2U * spotter->settings[SPOT_LAG] + margin,
                               length - 2 * margin)) {
        return;
    }
    popword_result heard;
    popword_copy(&heard, &spotter->decision.best, sizeof heard);
    popword_sentences *sentences = spotter->sentences;
    if (sentences && sentences->result.word != POPWORD_NO_WORD && !surely_covers(&heard, take)) {
        sentences->judge(sentences);
        sentences->last_distance = 0; /* more may yet follow it */
        popword_copy(&heard, &sentences->result, sizeof heard);
        heard.threshold = (uint16_t)(heard.threshold + SENTENCE_LEEWAY);
    }
    for (unsigned at = 0; at < POPWORD_SPOT_CANDIDATES && !surely_covers(&heard, take); at++) {
        if (spotter->search.candidates[at].phrase.head &&
            spotter->matched_bytes == spotter->engine.enrolled_bytes) {
            popword_spot_judge(spotter, spotter->search.candidates + at, &heard);
        }
    }
    popword_spot_publish_take(spotter, &heard);
}

/* A record of format 2 has at least 58 bytes and its paths 64, so 8/17 of the buffer is the
 * records'. A state has at least 18 and its path 6, so there it is 3/4 of what the take leaves. */
popword_status popword_spot_attach(popword_spotter *spotter, void *buffer, size_t capacity) {
    size_t records = (capacity >> 16) * 30841 + ((capacity & 0xFFFF) * 30841 >> 16);
    size_t take = 0;
    if (spotter->search.phrases) {
        take =
            POPWORD_SPOT_TAKE_ROWS * (2U * spotter->encoder.outputs + POPWORD_SPOT_TAKE_ROWS / 4);
        records = capacity > take ? (capacity - take - 1) / 4 * 3 : 0;
    }
    popword_status status = popword_enrolment_attach(&spotter->engine, buffer, records);
    if (status == POPWORD_OK) {
        uint8_t *rest = (uint8_t *)buffer + records;
        popword_clear(rest, take);
        spotter->matched_bytes = UINT32_MAX;
        if (take) {
            spotter->take.directions = rest;
            spotter->take.level = 0;
            spotter->keep_take = keep_directions;
            spotter->follow_take = popword_spot_follow_take;
            spotter->search.enrolled_paths =
                (popword_path *)(void *)(rest + take + ((uintptr_t)rest & 1));
        } else {
            spotter->templates.enrolled_paths = rest;
        }
    }
    return status;
}

/* Whether the ROM has an enrolled phrase's word as the other kind. It would never be heard. */
static bool has_clash(const popword_spotter *spotter) {
    const popword_engine *engine = &spotter->engine;
    uint32_t cursor = first_enrolled(engine);
    for (const uint8_t *record; (record = popword_next_record(engine, &cursor)) != NULL;) {
        unsigned word = record[RECORD_WORD];
        if (spotter->search.phrases && record[RECORD_TAIL] && word < spotter->rom.word_count &&
            !record[RECORD_WAKE] == (word < spotter->settings[SPOT_WAKE_COUNT])) {
            return true;
        }
    }
    return false;
}

/* The slots stay as they are until the next save, so older firmware can still read them. */
static popword_status restore_earlier(popword_spotter *spotter, const uint8_t *const slots[2],
                                      size_t slot_size) {
    uint32_t own = spotter->rom.fingerprint;
    spotter->rom.fingerprint = popword_read_u32(spotter->predecessor);
    popword_status status = popword_enrolment_restore(&spotter->engine, slots, slot_size);
    spotter->rom.fingerprint = own;
    for (unsigned word = 0; status == POPWORD_OK && word < POPWORD_MAX_WORDS; word++) {
        uint8_t *first = popword_spot_enrolled_phrase(&spotter->search, word);
        if (first) {
            uint8_t *layer = first + RECORD_BYTES + popword_name_bytes(first + RECORD_BYTES);
            popword_spot_convert_phrase(spotter, layer, first[PHRASE_STATES]);
        }
    }
    return status;
}

popword_status popword_spot_restore(popword_spotter *spotter, const uint8_t *const slots[2],
                                    size_t slot_size) {
    popword_status status = popword_enrolment_restore(&spotter->engine, slots, slot_size);
    if (status == POPWORD_ERROR_MISMATCH && spotter->predecessor) {
        status = restore_earlier(spotter, slots, slot_size);
    }
    if (status == POPWORD_OK && has_clash(spotter)) {
        popword_enrolment_remove(&spotter->engine, POPWORD_ALL_WORDS);
        spotter->engine.unrestored = true;
        status = POPWORD_REFUSED_CLASH;
    }
    if (status == POPWORD_OK) {
        unsigned words = spotter->rom.word_count;
        popword_fill(spotter->decision.sensitivities + words, POPWORD_DEFAULT_SENSITIVITY,
                     POPWORD_MAX_WORDS - words);
        spotter->matched_bytes = UINT32_MAX;
    }
    return status;
}

/* Each take has a record, so that it is counted. The word's first one holds the phrase. */
static popword_status enrol_phrase(popword_spotter *spotter, const char *name, unsigned word,
                                   bool wake) {
    popword_engine *engine = &spotter->engine;
    popword_status status = judge_levels(&engine->utterance, spotter->take.level);
    status = status == POPWORD_OK ? popword_spot_judge_take(spotter, wake) : status;
    if (status != POPWORD_OK) {
        return status;
    }
    uint8_t *first = popword_spot_enrolled_phrase(&spotter->search, word);
    if ((spotter->take.word != word && popword_word_name(engine, spotter->take.word)) ||
        (word != POPWORD_NO_WORD && popword_spot_is_wake(spotter, word) != wake) ||
        (first && !first[RECORD_WAKE] == wake)) {
        return POPWORD_REFUSED_CLASH;
    }
    uint32_t name_bytes = popword_name_bytes((const uint8_t *)name);
    uint32_t layers = dense_bytes(spotter->encoder.outputs, (spotter->take.rows + 7U) & ~7U);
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
    if (wake && !spotter->search.phrases) {
        return POPWORD_REFUSED_WAKE;
    }
    if (!spotter->search.enrolled_paths && !spotter->templates.enrolled_paths) {
        return POPWORD_ERROR_FULL;
    }
    if (!spotter->take.level || !name || !*name) {
        return POPWORD_REFUSED_NO_TAKE;
    }
    popword_status status = spotter->search.phrases ? enrol_phrase(spotter, name, word, wake)
                                                    : spotter->templates.enrol(spotter, name);
    if (status == POPWORD_OK) {
        spotter->take.level = 0;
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
