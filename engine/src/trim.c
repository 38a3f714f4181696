/* Finds the word within the rows that the endpointer held, or finds that there is none.
 *
 * Scaling and overflow: as in endpointer.c. */
#include "stages.h"

void popword_row_levels(const uint8_t *rom, const uint8_t *row, uint32_t level[2]) {
    level[0] = level[1] = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        level[band >= rom[ROM_LOW_BANDS]] += popword_expand(row[band]);
    }
}

/* The last row, going from `row` in `direction`, that is above a threshold with no long gap. */
static int reach(const popword_endpointer *ends, const uint8_t *rom, const uint32_t threshold[2],
                 int row, int direction, int count) {
    int edge = row;
    int gap = rom[ROM_GAP_FRAMES] >> ends->merges;
    for (; row >= 0 && row < count && (row - edge) * direction <= gap; row += direction) {
        uint32_t level[2];
        popword_row_levels(rom, ends->rows[row], level);
        if (level[0] > threshold[0] || level[1] > threshold[1]) {
            edge = row;
        }
    }
    return edge;
}

bool popword_trim(const popword_endpointer *ends, const uint8_t *rom, unsigned count,
                  popword_utterance *utterance, unsigned span[2]) {
    /* A level counts as sustained if it is there both now and a little earlier: a click is not. */
    unsigned lag = max_u32(1, rom[ROM_SUSTAIN_FRAMES] >> ends->merges);
    uint32_t peak = 0;
    uint32_t sharpest = 0;
    unsigned peak_row = 0;
    unsigned peak_group = 0;
    for (unsigned row = lag; row < count; row++) {
        uint32_t now[2];
        uint32_t earlier[2];
        popword_row_levels(rom, ends->rows[row], now);
        popword_row_levels(rom, ends->rows[row - lag], earlier);
        for (unsigned group = 0; group < 2; group++) {
            uint32_t sustained = min_u32(now[group], earlier[group]);
            sharpest = max_u32(sharpest, earlier[group]);
            if (sustained > max_u32(peak, (ends->floor[group] >> 4) * rom[ROM_TRIGGER_Q4])) {
                peak = sustained;
                peak_row = row;
                peak_group = group;
            }
        }
    }
    if (peak <= sharpest >> 5) {
        return false;
    }

    uint32_t threshold[2];
    for (unsigned group = 0; group < 2; group++) {
        uint32_t above_noise = (ends->floor[group] >> 4) * rom[ROM_TRIM_Q4];
        threshold[group] = max_u32(above_noise, (peak >> 8) * rom[ROM_RANGE_Q8]);
    }
    /* In noise, a plain threshold would lose half of the word. */
    threshold[peak_group] = min_u32(threshold[peak_group], peak >> 1);
    int margin = (rom[ROM_MARGIN_FRAMES] + ((1 << ends->merges) >> 1)) >> ends->merges;
    int first = reach(ends, rom, threshold, (int)(peak_row - lag), -1, (int)count) - margin;
    int last = reach(ends, rom, threshold, (int)peak_row, 1, (int)count) + margin;
    span[0] = first < 0 ? 0 : (unsigned)first;
    span[1] = min_u32((unsigned)last + 1, count);
    utterance->level = peak;
    utterance->floor = ends->floor[peak_group];
    return true;
}
