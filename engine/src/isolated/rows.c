/* The band energies around a sound: a row for each step of 20 ms or, once the rows are full, for
 * every two steps.
 *
 * Scaling and overflow: an energy is at most 2^22, so a level is below 2^26 and its code below 200.
 */
#include "../stages.h"

POPWORD_NOINLINE uint32_t popword_linear(int level) {
    return popword_expand((uint32_t)level);
}

int popword_row_level(const uint8_t *rom, const uint8_t *row, unsigned group) {
    unsigned low_bands = min_u32(rom[ROM_LOW_BANDS], POPWORD_BANDS);
    uint32_t sum = 0;
    for (unsigned band = group * low_bands; band < (group ? POPWORD_BANDS : low_bands); band++) {
        sum += popword_linear(row[band]);
    }
    return popword_compress(sum);
}

static void blend(uint8_t *mean, const uint8_t *first, const uint8_t *second) {
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        mean[band] =
            popword_compress((popword_linear(first[band]) + popword_linear(second[band])) / 2);
    }
}

void popword_hold_row(popword_endpointer *ends, const uint8_t *row) {
    if (ends->steps_held == POPWORD_ROWS) {
        for (unsigned pair = 0; pair < POPWORD_ROWS / 2; pair++) {
            blend(ends->rows[pair], ends->rows[2 * pair], ends->rows[2 * pair + 1]);
        }
        ends->merged = 1;
    }
    uint8_t *last = ends->rows[ends->steps_held >> ends->merged];
    if (ends->steps_held++ & ends->merged) {
        blend(last, last, row);
    } else {
        popword_copy(last, row, POPWORD_BANDS);
    }
}

void popword_keep_rows(popword_endpointer *ends, unsigned steps) {
    if (ends->steps_held > steps) {
        for (unsigned step = 0; step < steps; step++) {
            unsigned from = (ends->steps_held - steps + step) >> ends->merged;
            popword_copy(ends->rows[step], ends->rows[from], POPWORD_BANDS);
        }
        ends->steps_held = (uint8_t)steps;
        ends->merged = 0;
    }
}
