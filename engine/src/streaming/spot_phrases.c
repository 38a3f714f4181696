/* The phrases that the search follows: the ROM's, and then the enrolled ones. */
#include "spot_rows.h"

/* Each sound but the last has all of its states. */
static bool sounds_add_up(const uint8_t *head) {
    unsigned left = head[PHRASE_STATES];
    for (unsigned sound = 0; sound < head[PHRASE_SOUNDS]; sound++) {
        unsigned length = min_u32(left, SOUND_STATES);
        if (!length || (head[PHRASE_LENGTHS + sound] & SOUND_LENGTH) != length) {
            return false;
        }
        left -= length;
    }
    return head[PHRASE_STATES] && !left;
}

static uint32_t view_phrase(const uint8_t *head, unsigned outputs, popword_spot_phrase *phrase) {
    uint32_t bytes = PHRASE_LENGTHS + (uint32_t)head[PHRASE_SOUNDS];
    phrase->head = head;
    phrase->layer = head + bytes;
    phrase->first_state = 0;
    phrase->word = head[RECORD_WORD];
    phrase->threshold = (uint8_t)min_u32(read_u16(head + RECORD_THRESHOLD), UINT8_MAX);
    phrase->by_direction = head[PHRASE_FLAGS] & FLAG_BY_DIRECTION;
    bytes += dense_bytes(outputs, phrase_units(head));
    bool has_term = head[PHRASE_FLAGS] & FLAG_HAS_TERM;
    phrase->term = has_term ? head + bytes : NULL;
    return bytes + has_term * term_inputs(outputs) * head[PHRASE_SOUNDS];
}

uint32_t popword_spot_read_phrase(const uint8_t *head, uint32_t left, unsigned outputs,
                                  popword_spot_phrase *phrase) {
    if (left < PHRASE_LENGTHS || head[PHRASE_STATES] > POPWORD_SPOT_MOST_UNITS ||
        left - PHRASE_LENGTHS < head[PHRASE_SOUNDS] + dense_bytes(outputs, phrase_units(head))) {
        return 0;
    }
    uint32_t bytes = view_phrase(head, outputs, phrase);
    return bytes <= left && sounds_add_up(head) ? bytes : 0;
}

/* A restored record is checked here, at each use, since any call may have restored it. */
static bool holds_phrase(const popword_spot_search *search, const uint8_t *record) {
    return record[PHRASE_STATES] <= POPWORD_SPOT_TAKE_ROWS && sounds_add_up(record) &&
           record[RECORD_TAIL] * (uint32_t)TAIL_STEP >=
               dense_bytes(search->outputs, phrase_units(record));
}

uint8_t *popword_spot_enrolled_phrase(const popword_spot_search *search, unsigned word) {
    const popword_engine *words = search->words;
    for (uint32_t at = 0; search->phrases && at < words->enrolled_bytes;) {
        uint8_t *record = words->enrolment + ENROLMENT_RECORDS + at;
        if (record[RECORD_WORD] == word && holds_phrase(search, record)) {
            return record;
        }
        at += popword_record_bytes(words, record);
    }
    return NULL;
}

bool popword_spot_wakes(const popword_spot_search *search, unsigned word) {
    if (word < search->words->rom->word_count || word >= POPWORD_NO_WORD) {
        return word < search->settings[SPOT_WAKE_COUNT];
    }
    const uint8_t *record = popword_spot_enrolled_phrase(search, word);
    return record && record[RECORD_WAKE];
}

static bool view_record(const popword_spot_search *search, const uint8_t *record,
                        popword_spot_phrase *phrase) {
    bool wake = phrase->wake = record[RECORD_WAKE] != 0;
    phrase->head = record;
    phrase->layer = record + RECORD_BYTES + popword_name_bytes(record + RECORD_BYTES);
    phrase->term = NULL;
    phrase->first_state = 0;
    phrase->word = record[RECORD_WORD];
    phrase->threshold =
        search->words->rom->image[wake ? (int)ROM_ENROL_THRESHOLD : ROM_ENROL_COMMAND_THRESHOLD];
    phrase->by_direction = true;
    return holds_phrase(search, record) && wake == popword_spot_wakes(search, phrase->word) &&
           (!wake || record[RECORD_TAKES] >= POPWORD_SPOT_WAKE_TAKES);
}

bool popword_spot_next_phrase(const popword_spot_search *search, popword_spot_walk *walk) {
    if (walk->next) {
        walk->paths += walk->phrase.head[PHRASE_STATES];
    } else {
        walk->next = search->phrases;
        walk->paths = search->paths;
        walk->cursor = 0;
    }
    if (walk->next != search->phrases_end) {
        walk->next += view_phrase(walk->next, search->outputs, &walk->phrase);
        walk->phrase.wake = walk->phrase.word < search->settings[SPOT_WAKE_COUNT];
        return true;
    }
    if (!walk->cursor) {
        walk->paths = search->enrolled_paths;
    }
    const uint8_t *record = NULL;
    while (walk->paths && (record = popword_next_record(search->words, &walk->cursor)) != NULL) {
        if (view_record(search, record, &walk->phrase)) {
            return true;
        }
    }
    return false;
}
