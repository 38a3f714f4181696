/* The end user's templates: judged, kept in the caller's buffer, and sealed for storage. */
#include "stages.h"

enum { ENVELOPE_BYTES = ENROLMENT_RECORDS + ROM_CRC_BYTES };

static void write_u32(uint8_t *bytes, uint32_t value) {
    for (unsigned i = 0; i < 4; i++, value >>= 8) {
        bytes[i] = (uint8_t)value;
    }
}

popword_status popword_enrolment_attach(popword_engine *engine, void *buffer, size_t capacity) {
    if (capacity < ENVELOPE_BYTES) {
        return POPWORD_ERROR_FULL;
    }
    engine->enrolment = (uint8_t *)buffer;
    engine->enrolment_capacity = (uint32_t)(capacity - ENVELOPE_BYTES);
    popword_enrolment_remove(engine, POPWORD_ALL_WORDS);
    return POPWORD_OK;
}

popword_status popword_append_record(popword_engine *engine, const uint8_t *packed,
                                     const uint8_t *name, uint32_t name_bytes, unsigned wanted) {
    unsigned word = popword_find_word(engine, (const char *)name);
    bool new_word = word == POPWORD_NO_WORD;
    if (new_word) {
        for (word = wanted; popword_word_name(engine, word); word++) {
        }
    }
    uint32_t end = engine->enrolled_bytes + RECORD_BYTES + name_bytes;
    if (word >= POPWORD_MAX_WORDS || end > engine->enrolment_capacity) {
        return POPWORD_ERROR_FULL;
    }
    uint8_t *record = engine->enrolment + ENROLMENT_RECORDS + engine->enrolled_bytes;
    const uint8_t *rom = engine->rom->image;
    write_u32(record, word | (uint32_t)rom[ROM_ENROL_HANDICAP] << 8 |
                          read_u16(rom + ROM_ENROL_THRESHOLD) << 16);
    popword_copy(record + RECORD_BITS, packed, POPWORD_TEMPLATE_BYTES);
    popword_copy(record + RECORD_BYTES, name, name_bytes);
    engine->enrolled_bytes = end;
    if (new_word) {
        popword_set_active(engine, word, true); /* the number may have been a removed word's */
    }
    return POPWORD_OK;
}

static popword_status judge_likeness(const popword_engine *engine, unsigned word) {
    const uint8_t *rom = engine->rom->image;
    uint32_t own = POPWORD_NO_DISTANCE;
    uint32_t other = POPWORD_NO_DISTANCE;
    uint32_t cursor = 0;
    for (const uint8_t *record; (record = popword_next_record(engine, &cursor)) != NULL;) {
        uint32_t *least = record[RECORD_WORD] == word ? &own : &other;
        *least = min_u32(*least, popword_match(rom, engine->zones.bits, record, *least));
    }
    if (other < min_u32(own, read_u16(rom + ROM_ENROL_CLASH))) {
        return POPWORD_REFUSED_CLASH;
    }
    /* Against a single take the odd one may well be that one, so the limit is 3/8 wider. */
    uint32_t takes = popword_enrolled(engine, word);
    uint32_t limit = read_u16(rom + ROM_ENROL_SPREAD);
    if (takes == 1) {
        limit = limit * 11 >> 3;
    }
    return takes && own > limit ? POPWORD_REFUSED_UNLIKE : POPWORD_OK;
}

popword_status popword_enrol(popword_engine *engine, const char *name) {
    popword_utterance *take = &engine->utterance;
    if (popword_deciding(engine) || !take->level || !name || !*name) {
        return POPWORD_REFUSED_NO_TAKE;
    }
    popword_status status = judge_levels(take, take->level);
    if (status == POPWORD_OK) {
        status = judge_likeness(engine, popword_find_word(engine, name));
    }
    if (status == POPWORD_OK) {
        uint8_t packed[POPWORD_TEMPLATE_BYTES];
        popword_pack(engine->zones.bits, packed);
        const uint8_t *text = (const uint8_t *)name;
        status = popword_append_record(engine, packed, text, popword_name_bytes(text), 0);
    }
    if (status == POPWORD_OK) {
        take->level = 0; /* a take counts once */
    }
    return status;
}

unsigned popword_enrolled(const popword_engine *engine, unsigned word) {
    uint32_t cursor = first_enrolled(engine);
    unsigned takes = 0;
    for (const uint8_t *record; (record = popword_next_record(engine, &cursor)) != NULL;) {
        takes += record[RECORD_WORD] == word;
    }
    return takes;
}

void popword_enrolment_remove(popword_engine *engine, unsigned word) {
    uint32_t kept = 0;
    for (uint32_t at = 0; word != POPWORD_ALL_WORDS && at < engine->enrolled_bytes;) {
        uint8_t *records = engine->enrolment + ENROLMENT_RECORDS;
        uint32_t bytes = popword_record_bytes(engine, records + at);
        if (records[at + RECORD_WORD] != word) {
            popword_copy(records + kept, records + at, bytes);
            kept += bytes;
        }
        at += bytes;
    }
    engine->enrolled_bytes = kept;
    if (word == POPWORD_ALL_WORDS) {
        engine->unrestored = false;
    }
    popword_records_changed(engine);
}

/* Where neither slot is whole, the error is that of the one that got further. */
static popword_status find_newest(const uint8_t *const slots[2], size_t slot_size,
                                  const uint8_t **newest) {
    popword_status status[2];
    for (unsigned i = 0; i < 2; i++) {
        status[i] = popword_check_envelope(slots[i], slot_size, ENROLMENT_MAGIC,
                                           POPWORD_ENROLMENT_VERSION, ENROLMENT_RECORDS);
    }
    uint32_t lead = (uint32_t)status[0] - 1 <= (uint32_t)status[1] - 1; /* OK wraps to the top */
    if (!(status[0] | status[1])) {
        lead = read_u16(slots[0] + ENROLMENT_SEQUENCE) - read_u16(slots[1] + ENROLMENT_SEQUENCE);
        lead = lead << 16 >> 31;
    }
    *newest = slots[lead];
    return status[lead];
}

size_t popword_enrolment_save(popword_engine *engine, const uint8_t *const slots[2],
                              size_t slot_size, unsigned *target) {
    uint8_t *buffer = engine->enrolment;
    uint32_t whole = ENVELOPE_BYTES + engine->enrolled_bytes;
    if (!buffer || engine->unrestored || whole > slot_size) {
        return 0;
    }
    write_u32(buffer, ENROLMENT_MAGIC);
    uint32_t version = POPWORD_ENROLMENT_VERSION; /* with the sequence number above it */
    const uint8_t *newest;
    if (find_newest(slots, slot_size, &newest) == POPWORD_OK) {
        version += (read_u16(newest + ENROLMENT_SEQUENCE) + 1) << 16;
    }
    *target = newest != slots[1];
    write_u32(buffer + ROM_VERSION, version);
    write_u32(buffer + ROM_SIZE, whole);
    write_u32(buffer + ENROLMENT_FINGERPRINT, engine->rom->fingerprint);
    write_u32(buffer + whole - ROM_CRC_BYTES, popword_crc32(0, buffer, whole - ROM_CRC_BYTES));
    return whole;
}

/* Records are taken by name, since a later ROM may number its words differently. */
popword_status popword_enrolment_restore(popword_engine *engine, const uint8_t *const slots[2],
                                         size_t slot_size) {
    const uint8_t *saved;
    popword_status status = find_newest(slots, slot_size, &saved);
    if (status != POPWORD_OK) {
        engine->unrestored = status == POPWORD_ERROR_VERSION;
        return status;
    }
    if (popword_read_u32(saved + ENROLMENT_FINGERPRINT) != engine->rom->fingerprint) {
        engine->unrestored = true;
        return POPWORD_ERROR_MISMATCH;
    }
    popword_enrolment_remove(engine, POPWORD_ALL_WORDS);
    uint32_t end = popword_read_u32(saved + ROM_SIZE) - ROM_CRC_BYTES;
    for (uint32_t at = ENROLMENT_RECORDS; at < end;) {
        status = POPWORD_ERROR_MALFORMED;
        if (at + RECORD_BYTES < end && !saved[end - 1]) {
            const uint8_t *record = saved + at;
            uint32_t bytes = popword_record_bytes(engine, record);
            at += bytes;
            if (at <= end) {
                status = popword_append_record(engine, record + RECORD_BITS, record + RECORD_BYTES,
                                               bytes - RECORD_BYTES, *record);
            }
        }
        if (status != POPWORD_OK) {
            engine->enrolled_bytes = 0;
            engine->unrestored = true;
            break;
        }
    }
    return status;
}
