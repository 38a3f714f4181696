/* The ROM's words and the enrolled ones, as one vocabulary. */
#include "stages.h"

uint32_t popword_name_bytes(const uint8_t *name) {
    uint32_t bytes = 1;
    while (*name++) {
        bytes++;
        POPWORD_SETTLE(bytes);
    }
    return bytes;
}

uint32_t popword_record_bytes(const popword_engine *engine, const uint8_t *record) {
    uint32_t bytes = RECORD_BYTES + (uint32_t)engine->tail_step * record[RECORD_TAIL];
    return bytes + popword_name_bytes(record + RECORD_BYTES);
}

const uint8_t *popword_next_record(const popword_engine *engine, uint32_t *cursor) {
    uint32_t at = *cursor;
    uint32_t bytes = RECORD_BYTES;
    const uint8_t *record = engine->rom->templates + min_u32(at, first_enrolled(engine));
    if (at >= first_enrolled(engine)) {
        if (at - first_enrolled(engine) >= engine->enrolled_bytes) {
            return NULL;
        }
        record = engine->enrolment + ENROLMENT_RECORDS + (at - first_enrolled(engine));
        bytes = popword_record_bytes(engine, record);
    }
    *cursor = at + bytes;
    return record;
}

const char *popword_word_name(const popword_engine *engine, unsigned word) {
    if (word < engine->rom->word_count) {
        const uint8_t *name = engine->rom->names;
        for (; word; word--) {
            name += popword_name_bytes(name);
        }
        return (const char *)name;
    }
    uint32_t cursor = first_enrolled(engine);
    for (const uint8_t *record; (record = popword_next_record(engine, &cursor)) != NULL;) {
        if (record[RECORD_WORD] == word) {
            return (const char *)record + RECORD_BYTES;
        }
    }
    return NULL;
}

unsigned popword_find_word(const popword_engine *engine, const char *name) {
    unsigned word = 0;
    for (; word < POPWORD_MAX_WORDS; word++) {
        const char *other = popword_word_name(engine, word);
        for (size_t i = 0; other && other[i] == name[i]; i++) {
            if (!name[i]) {
                return word;
            }
        }
    }
    return word;
}
