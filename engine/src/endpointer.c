/* Follows the noise under the low and the high bands, and holds the frames around a sound until
 * it has ended. trim.c then looks back for the word's exact ends.
 *
 * Scaling and overflow: an energy is below 2^22, so a level is below 2^26, and a level / 16 times
 * a Q4 factor fits. */
#include "stages.h"

enum {
    OPENING, /* the stream may have begun in mid-word, and the floor is not known yet */
    WAITING,
    SOUNDING,
    OVERRUN /* too long for a word: wait for a pause */
};

enum { LOOK_BACK_FRAMES = 24, LONGEST_SOUND_FRAMES = 232, RELEARN_FRAMES = 40 };
enum { SETTLING_FRAMES = 100, LONG_DIP_FRAMES = 70 };

static void keep_last(popword_endpointer *ends, unsigned count) {
    if (ends->frames_held > count) {
        popword_copy(ends->rows[0], ends->rows[ends->frames_held - count], count * POPWORD_BANDS);
        ends->frames_held = (uint16_t)count;
    }
}

static void merge_pairs(popword_endpointer *ends) {
    for (unsigned row = 0; row < POPWORD_ROWS / 2; row++) {
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            uint32_t sum = popword_expand(ends->rows[2 * row][band]) +
                           popword_expand(ends->rows[2 * row + 1][band]);
            ends->rows[row][band] = popword_compress(sum >> 1);
        }
    }
    ends->merges++;
}

static void hold(popword_endpointer *ends, const uint32_t *energy) {
    if (ends->frames_held >> ends->merges == POPWORD_ROWS) {
        merge_pairs(ends);
    }
    uint8_t *row = ends->rows[ends->frames_held >> ends->merges];
    ends->frames_held++;
    bool row_complete = !(ends->frames_held & ((1U << ends->merges) - 1));
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        uint32_t sum = ends->partial[band] + energy[band];
        if (row_complete) {
            row[band] = popword_compress(sum >> ends->merges);
            sum = 0;
        }
        ends->partial[band] = sum;
    }
}

static void restart(popword_endpointer *ends, uint8_t phase) {
    popword_clear(ends->partial, sizeof ends->partial);
    ends->frames_held = 0;
    ends->merges = 0;
    ends->phase = phase;
}

/* Rises slowly, and more slowly still under a word. It falls fast only in a stream's first second
 * and after a long dip: noise that a gate or a dropout has hidden would come back as a word. */
static uint32_t follow_floor(popword_endpointer *ends, unsigned group) {
    uint32_t floor = ends->floor[group];
    uint32_t level = ends->level[group];
    bool dipping = level < floor >> 1;
    ends->dip_frames[group] =
        (uint8_t)(dipping ? min_u32(ends->dip_frames[group] + 1U, LONG_DIP_FRAMES) : 0);
    if (level >= floor) {
        return min_u32(level, floor + (floor >> (ends->phase == SOUNDING ? 7 : 6)) + 1);
    }
    uint32_t fall = (floor - level) >> 2;
    if (ends->frame >= SETTLING_FRAMES && ends->dip_frames[group] < LONG_DIP_FRAMES) {
        fall = dipping ? 0 : min_u32(fall, floor >> 5);
    }
    return floor - fall;
}

/* A sound that has been there for a while is the new noise, however far above the old. */
static void relearn_floor(popword_endpointer *ends) {
    for (unsigned group = 0; group < 2; group++) {
        ends->floor[group] = max_u32(ends->floor[group], ends->quietest[group]);
    }
}

static bool cut_word(popword_endpointer *ends, const uint8_t *rom, popword_utterance *utterance) {
    unsigned span[2];
    if (!popword_trim(ends, rom, (unsigned)ends->frames_held >> ends->merges, utterance, span)) {
        return false;
    }
    uint32_t first_frame = ends->frame - ends->frames_held;
    utterance->start = first_frame + (span[0] << ends->merges);
    utterance->end = first_frame + (span[1] << ends->merges);
    utterance->clipped_frames = ends->clipped_frames;
    popword_make_pattern(rom, ends->rows[span[0]], span[1] - span[0],
                         (uint8_t *)utterance->pattern.cells);
    utterance->pattern.duration = (uint8_t)popword_log2_q4(utterance->end - utterance->start);
    return true;
}

static bool above_trigger(const popword_endpointer *ends, const uint8_t *rom,
                          const uint32_t level[2], uint32_t least) {
    for (unsigned group = 0; group < 2; group++) {
        if (level[group] > max_u32(least, (ends->floor[group] >> 4) * rom[ROM_TRIGGER_Q4])) {
            return true;
        }
    }
    return false;
}

static void measure(popword_endpointer *ends, const uint8_t *rom, const uint32_t *energy) {
    ends->level[0] = ends->level[1] = 0;
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        ends->level[band >= rom[ROM_LOW_BANDS]] += energy[band];
    }
    bool first = ends->phase == OPENING && !ends->frames_held;
    for (unsigned group = 0; group < 2; group++) {
        uint32_t level = ends->level[group];
        uint32_t floor = first ? level : follow_floor(ends, group);
        ends->floor[group] = max_u32(floor, read_u16(rom + ROM_MIN_FLOOR));
        ends->loudest[group] = max_u32(ends->loudest[group], level);
        ends->quietest[group] = min_u32(ends->quietest[group], level);
    }
}

static void wait_for_sound(popword_endpointer *ends, const uint8_t *rom) {
    if (above_trigger(ends, rom, ends->level, 0)) {
        keep_last(ends, LOOK_BACK_FRAMES);
    } else if (ends->phase != OPENING || !above_trigger(ends, rom, ends->loudest, 0)) {
        if (ends->frames_held == POPWORD_ROWS) {
            keep_last(ends, LOOK_BACK_FRAMES);
            ends->phase = WAITING;
        }
        return;
    }
    ends->phase = SOUNDING;
    ends->quiet_frames = 0;
    for (unsigned group = 0; group < 2; group++) {
        ends->loudest[group] = ends->quietest[group] = ends->level[group];
    }
}

bool popword_endpointer_push(popword_endpointer *ends, const uint8_t *rom, const uint32_t *energy,
                             bool clipped, popword_utterance *utterance) {
    measure(ends, rom, energy);
    ends->frame++;
    if (ends->phase == WAITING) {
        ends->clipped_frames = 0;
    }
    ends->clipped_frames = (uint8_t)(ends->clipped_frames + clipped);
    if (ends->phase != OVERRUN) {
        hold(ends, energy);
    }
    if (ends->phase < SOUNDING) {
        wait_for_sound(ends, rom);
        return false;
    }

    /* What trimming would drop as too faint does not keep a word open. Twice as faint, since this
     * peak may be a click's. */
    uint32_t faint = (max_u32(ends->loudest[0], ends->loudest[1]) >> 9) * rom[ROM_RANGE_Q8];
    if (!above_trigger(ends, rom, ends->level, faint)) {
        if (!ends->quiet_frames++) {
            popword_copy(ends->quietest, ends->level, sizeof ends->level);
        }
        if (ends->quiet_frames < rom[ROM_HANG_FRAMES]) {
            return false;
        }
        relearn_floor(ends);
        bool found = ends->phase == SOUNDING && cut_word(ends, rom, utterance);
        restart(ends, WAITING);
        return found;
    }
    ends->quiet_frames = 0;
    if (ends->frames_held == LONGEST_SOUND_FRAMES - RELEARN_FRAMES) {
        popword_copy(ends->quietest, ends->level, sizeof ends->level);
    } else if (ends->frames_held >= LONGEST_SOUND_FRAMES) {
        relearn_floor(ends);
        restart(ends, OVERRUN);
    }
    return false;
}

bool popword_endpointer_flush(popword_endpointer *ends, const uint8_t *rom,
                              popword_utterance *utterance) {
    if (ends->phase != SOUNDING && ends->phase != OPENING) {
        return false;
    }
    /* The floor has had no pause to settle in, so take the quietest row where that is lower. */
    for (unsigned row = 0; row < (unsigned)ends->frames_held >> ends->merges; row++) {
        uint32_t level[2];
        popword_row_levels(rom, ends->rows[row], level);
        for (unsigned group = 0; group < 2; group++) {
            uint32_t least = max_u32(level[group], read_u16(rom + ROM_MIN_FLOOR));
            ends->floor[group] = min_u32(ends->floor[group], least);
        }
    }
    return cut_word(ends, rom, utterance);
}
