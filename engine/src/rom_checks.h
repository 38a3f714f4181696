/* Checks of the bands, the templates' words and the names, which both ROM formats have. They are
 * inline, so that firmware with one format pays nothing for the sharing. */
#ifndef POPWORD_ROM_CHECKS_H
#define POPWORD_ROM_CHECKS_H

#include "stages.h"

static inline bool popword_rom_valid(const popword_rom *rom, const uint8_t *records_end,
                                     const uint8_t *names_end) {
    uint32_t halvings = POPWORD_RATES - 1;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t next = rom->image[ROM_BANDS + band * BAND_BYTES + BAND_HALVINGS];
        if (next > halvings) {
            return false;
        }
        halvings = next;
    }
    if (read_u16(rom->image + ROM_WORD_COUNT) > POPWORD_MAX_WORDS) {
        return false;
    }
    for (const uint8_t *record = rom->templates; record != records_end; record += RECORD_BYTES) {
        if (record[RECORD_WORD] >= rom->word_count) {
            return false;
        }
    }
    unsigned names = 0;
    for (const uint8_t *byte = rom->names; byte != names_end && names < rom->word_count; byte++) {
        names += !*byte;
    }
    return names == rom->word_count;
}

#endif
