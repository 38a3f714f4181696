/* What a sentence that was heard says: its words, and its slots. */
#include "spot_grammar.h"

static const char *text_at(const popword_sentences *self, uint32_t offset) {
    return (const char *)self->tables[TEXTS] + offset;
}

static const char *text_of(const popword_sentences *self, const popword_link *link) {
    uint32_t word = field_of(self, ARCS, link->arc, ARC_LABEL);
    return text_at(self, field_of(self, WORDS, word, WORD_TEXT));
}

/* Chinese and Japanese have no spaces. Their signs begin with these bytes. */
static bool takes_spaces(char first_byte) {
    return first_byte && ((uint8_t)first_byte < 0xE3 || (uint8_t)first_byte > 0xE9);
}

static bool is_spaced(const popword_sentences *self, const popword_link *link) {
    char last_sign = 0;
    for (const popword_link *each = link + 1; !last_sign && each < self->heard + self->traced_words;
         each++) {
        for (const char *at = text_of(self, each); *at; at++) {
            if (((uint8_t)*at & 0xC0) != 0x80) {
                last_sign = *at;
            }
        }
    }
    return takes_spaces(last_sign) && takes_spaces(*text_of(self, link));
}

static bool fill_word(const popword_spotter *spotter, unsigned index, popword_sentence_word *word,
                      bool missed) {
    const popword_sentences *self = spotter->sentences;
    if (!self || !(missed ? self->missed : self->heard_words) || index >= self->traced_words) {
        return false;
    }
    const popword_link *link = self->heard + self->traced_words - 1 - index;
    uint32_t ago = (uint16_t)(self->traced_at - link->end) + (uint32_t)spotter->settings[SPOT_LAG];
    word->number = (uint16_t)field_of(self, ARCS, link->arc, ARC_LABEL);
    word->text = text_of(self, link);
    word->spaced = is_spaced(self, link);
    word->end = 2 * (self->traced_at - min_u32(self->traced_at, ago));
    word->start = word->end - min_u32(word->end, 2U * link->frames);
    word->distance = link->distance;
    return true;
}

bool popword_spot_sentence_word(const popword_spotter *spotter, unsigned index,
                                popword_sentence_word *word) {
    return fill_word(spotter, index, word, false);
}

bool popword_spot_missed_word(const popword_spotter *spotter, unsigned index,
                              popword_sentence_word *word) {
    return fill_word(spotter, index, word, true);
}

static bool fill_slot(const popword_sentences *self, uint32_t number, uint32_t value,
                      popword_slot *slot) {
    const uint8_t *row = self->tables[VALUES] + 10 * value;
    slot->name = text_at(self, read_u16(self->tables[SLOTS] + 2 * number));
    slot->text = text_at(self, read_u16(row + 2 * VALUE_TEXT));
    slot->number = (int32_t)popword_read_u32(row + 2 * VALUE_NUMBER);
    slot->thousandths = (int16_t)read_i16(row + 2 * VALUE_THOUSANDTHS);
    slot->value = (uint16_t)value;
    slot->slot = (uint8_t)number;
    slot->is_text = !row[2 * VALUE_KIND];
    return true;
}

/* The last word within a list tells its value. */
static uint32_t said_slot(const popword_sentences *self, unsigned at, uint32_t *value) {
    const popword_link *link = self->heard + at;
    if (link->call == NONE || (at && link[-1].call == link->call)) {
        return NONE;
    }
    uint32_t call = field_of(self, ARCS, link->call, ARC_LABEL) - (rows_in(self, WORDS) - 1);
    *value = field_of(self, NODES, field_of(self, ARCS, link->arc, ARC_TARGET), NODE_END);
    return *value < rows_in(self, VALUES) ? field_of(self, CALLS, call, CALL_SLOT) : (uint32_t)NONE;
}

bool popword_spot_slot(const popword_spotter *spotter, unsigned index, popword_slot *slot) {
    const popword_sentences *self = spotter->sentences;
    uint8_t said[32];
    if (!self || !self->heard_words) {
        return false;
    }
    popword_clear(said, sizeof said);
    for (unsigned at = self->heard_words; at--;) {
        uint32_t value = 0;
        uint32_t number = said_slot(self, at, &value);
        if (number != NONE) {
            said[number >> 3] |= (uint8_t)(1U << (number & 7));
            if (!index--) {
                return fill_slot(self, number, value, slot);
            }
        }
    }
    uint32_t row = self->ending;
    uint32_t intent = ending_field(self, row, ENDING_WORD);
    do {
        uint32_t number = ending_field(self, row, ENDING_SLOT);
        if (number != NONE && ending_field(self, row, ENDING_WORD) == intent &&
            !(said[number >> 3] >> (number & 7) & 1) && !index--) {
            return fill_slot(self, number, ending_field(self, row, ENDING_VALUE), slot);
        }
    } while (ending_field(self, row++, ENDING_FLAGS) & FLAG_GOES_ON);
    return false;
}

bool popword_spot_find_slot(const popword_spotter *spotter, unsigned number, popword_slot *slot) {
    for (unsigned index = 0; popword_spot_slot(spotter, index, slot); index++) {
        if (slot->slot == number) {
            return true;
        }
    }
    return false;
}
