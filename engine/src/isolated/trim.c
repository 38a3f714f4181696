/* Finds the word within the rows that the endpointer held, or finds that there is none. */
#include "../stages.h"

enum { PAUSE_STEPS = 5, CLICK_NOTCHES = 40, LEAST_RANGE_IN_DIN = 10 };

typedef struct {
    const popword_endpointer *ends;
    const uint8_t *rom;
    int rows;
    int threshold[2];
} sound;

static int level_at(const sound *held, int row, unsigned group) {
    return popword_row_level(held->rom, held->ends->rows[row], group);
}

/* The floor may be out of date, or not known yet. The lull is right if the sound ended in a pause;
 * if it was cut off, the lull may be part of the word. */
static int noise_under(const sound *held, unsigned group) {
    int noise = held->ends->groups[group].lull;
    for (int row = 0; row < held->rows && held->ends->quiet_steps < PAUSE_STEPS; row++) {
        noise = min_int(noise, level_at(held, row, group));
    }
    int least = popword_compress(read_u16(held->rom + ROM_MIN_FLOOR));
    return max_int(max_int(noise, least), held->ends->groups[group].floor);
}

/* The last row, going from `edge` in `direction`, that is above a threshold with no long gap. It
 * takes two rows running, so that clicks do not draw the word out. */
static int reach(const sound *held, int edge, int direction) {
    int gap = held->rom[ROM_GAP_FRAMES] >> (1 + held->ends->merged + !!held->ends->over_din);
    unsigned were_above = 3;
    for (int row = edge + direction;
         row >= 0 && row < held->rows && (row - edge) * direction <= gap; row += direction) {
        unsigned above = 0;
        for (unsigned group = 0; group < 2; group++) {
            above |= (unsigned)(level_at(held, row, group) > held->threshold[group]) << group;
        }
        edge = above & were_above ? row : edge;
        were_above = above;
    }
    return edge;
}

bool popword_trim(const popword_endpointer *ends, const uint8_t *rom, popword_utterance *utterance,
                  int span[2]) {
    int shift = 1 + ends->merged; /* from rows to frames */
    sound held = {ends, rom, (ends->steps_held + ends->merged) >> ends->merged, {0, 0}};
    int lag = max_int(1, rom[ROM_SUSTAIN_FRAMES] >> shift);
    int peak = 0;
    int peak_row = 0;
    int peak_noise = 0;
    int sharpest = 0;
    for (unsigned group = 0; group < 2; group++) {
        int noise = noise_under(&held, group);
        int least_peak = noise + trigger_notches(rom);
        for (int row = lag; row < held.rows; row++) {
            int earlier = level_at(&held, row - lag, group);
            int sustained = min_int(level_at(&held, row, group), earlier);
            sharpest = max_int(sharpest, earlier);
            if (sustained > max_int(peak, least_peak)) {
                peak = sustained;
                peak_row = row;
                peak_noise = noise;
            }
        }
        held.threshold[group] = noise + popword_compress(rom[ROM_TRIM_Q4]) - NOTCHES_OF_16;
    }
    if (peak <= max_int(sharpest - CLICK_NOTCHES, 0)) {
        return false;
    }

    int faint =
        max_int(peak - range_notches(rom), min_int(ends->over_din, peak - LEAST_RANGE_IN_DIN));
    for (unsigned group = 0; group < 2; group++) {
        held.threshold[group] = max_int(held.threshold[group], faint);
    }
    int margin = (rom[ROM_MARGIN_FRAMES] + (1 << shift) / 2) >> shift;
    span[0] = max_int(reach(&held, peak_row - lag, -1) - margin, 0);
    span[1] = min_int(reach(&held, peak_row, 1) + margin + 1, held.rows);
    utterance->level = popword_linear(peak);
    utterance->floor = popword_linear(peak_noise);
    return true;
}
