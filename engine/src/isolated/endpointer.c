/* Decides where a sound starts and ends. trim.c then looks back for the word within it.
 *
 * There are two thresholds. A step is quiet below the first, which lies over the noise, and weak
 * below the second, which lies under the sound's own peak. A run of either ends the sound.
 * docs/architecture.md gives the reasons. */
#include "../stages.h"

enum {
    OPENING, /* the stream may have begun in mid-word */
    WAITING,
    SOUNDING,
    OVERRUN /* too long for a word: wait for a pause, or for something louder */
};

enum {
    LOOK_BACK_STEPS = 14,
    ONSET_STEPS = 4,    /* of those, that are the sound's own */
    FIRST_STEPS = 6,    /* in which an opening has nothing to compare a level with */
    OPENING_STEPS = 24, /* after which a steady opening is the room's noise */
    OLD_STEPS = 42,     /* too many for the first part of a word */
    LONGEST_STEPS = 2 * POPWORD_ROWS
};
/* The weak parts of a phrase are kept where that is safe, and given up amid a din. */
enum { WEAK_NOTCHES = 32, WEAK_STEPS = 28, WEAK_NOTCHES_IN_DIN = 16, WEAK_STEPS_IN_DIN = 17 };
/* With less, a talker's own stresses would pass for words, and a phrase would lose its start. */
enum { RISE_NOTCHES = 11, OVERTAKING_NOTCHES = 22 };

static int peak_of(const popword_endpointer *ends) {
    return max_int(ends->groups[0].peak, ends->groups[1].peak);
}

/* If it does not, the sound so far is steady: a new noise, or a long note. */
static bool stands_out(const popword_endpointer *ends, const uint8_t *rom) {
    const popword_group *low = ends->groups;
    const popword_group *high = low + 1;
    return max_int(low->peak - low->lull, high->peak - high->lull) > trigger_notches(rom);
}

/* An opening is often just noise, and an overrun was told when it began. */
static void drop(const popword_endpointer *ends, popword_drop_cause cause, popword_drop *dropped) {
    if (ends->phase == SOUNDING || (ends->phase == OPENING && cause == POPWORD_DROPPED_LONG)) {
        unsigned look_back = ends->phase == SOUNDING ? LOOK_BACK_STEPS - ONSET_STEPS : 0;
        dropped->start = ends->frame - 2 * (ends->steps_held - look_back);
        dropped->cause = (uint8_t)cause;
        dropped->count++;
    }
}

static void enter(popword_endpointer *ends, uint8_t phase, unsigned steps_kept) {
    popword_keep_rows(ends, steps_kept);
    ends->phase = phase;
    ends->quiet_steps = ends->weak_steps = ends->over_din = 0;
    if (phase == SOUNDING) {
        ends->groups[0].peak = ends->groups[0].sustained;
        ends->groups[1].peak = ends->groups[1].sustained;
    }
}

static void measure(popword_endpointer *ends, const uint8_t *rom, const uint32_t *energy) {
    uint8_t row[POPWORD_BANDS];
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        row[band] = popword_compress((ends->partial[band] + energy[band]) / 2);
    }
    popword_hold_row(ends, row);
    int least = popword_compress(read_u16(rom + ROM_MIN_FLOOR));
    for (unsigned index = 0; index < 2; index++) {
        popword_group *group = &ends->groups[index];
        popword_follow_level(group, popword_row_level(rom, row, index), least,
                             ends->phase == WAITING);
        ends->level[index] = popword_linear(group->earlier[0]);
        ends->floor[index] = popword_linear(group->floor ? group->floor : group->lull);
    }
}

/* A long note is its own lull, so the lull counts as noise only under a sound that stands out. */
static bool is_loud(const popword_endpointer *ends, const uint8_t *rom, bool steady) {
    bool lull_is_noise = ends->phase != SOUNDING || !steady;
    int faint = peak_of(ends) - range_notches(rom);
    bool loud = false;
    for (const popword_group *group = ends->groups; group != ends->groups + 2; group++) {
        int noise = max_int(group->floor, lull_is_noise ? group->lull : 0);
        loud |= group->sustained > max_int(noise + trigger_notches(rom), faint);
    }
    return loud;
}

/* The din that `level` rises out of, or 0. A sound that has gone on for long is one too.
 * Meanwhile a known din settles where one step in 16 is louder. */
static int din_under(popword_endpointer *ends, int level) {
    int din = ends->din;
    if (din && !ends->over_din) {
        ends->din = (uint8_t)(din + (level > din) - !(ends->frame & 31));
        if (level > din + RISE_NOTCHES) {
            return din;
        }
    }
    bool overtakes =
        ends->steps_held > OLD_STEPS && level > ends->earlier_peak + OVERTAKING_NOTCHES;
    return overtakes && ends->phase != WAITING ? ends->earlier_peak : 0;
}

static bool has_ended(popword_endpointer *ends, const uint8_t *rom, int level, bool loud) {
    int weak = peak_of(ends) - (ends->over_din ? WEAK_NOTCHES_IN_DIN : WEAK_NOTCHES);
    ends->quiet_steps = (uint8_t)(loud ? 0 : ends->quiet_steps + 1);
    ends->weak_steps = (uint8_t)(level > weak ? 0 : ends->weak_steps + 1);
    if (2 * ends->quiet_steps < rom[ROM_HANG_FRAMES]) {
        if (ends->weak_steps < (ends->over_din ? WEAK_STEPS_IN_DIN : WEAK_STEPS)) {
            return false;
        }
        if (!ends->over_din) {
            ends->over_din = ends->din = (uint8_t)weak; /* something weak is going on */
        }
    }
    return true;
}

/* Returns whether a sound has ended. It is a call, so that trimming does not stack on top of it. */
POPWORD_NOINLINE static bool step(popword_endpointer *ends, const uint8_t *rom,
                                  const uint32_t *energy, popword_drop *dropped) {
    measure(ends, rom, energy);
    bool was_steady = !stands_out(ends, rom);
    int peak_before = peak_of(ends);
    int level = 0;
    for (popword_group *group = ends->groups; group != ends->groups + 2; group++) {
        group->peak = (uint8_t)max_int(ends->phase == WAITING ? 0 : group->peak, group->sustained);
        level = max_int(level, group->sustained);
    }
    bool steady = !stands_out(ends, rom);
    bool loud = is_loud(ends, rom, steady);
    int din = din_under(ends, level);
    if (level <= peak_before) {
        ends->earlier_peak = (uint8_t)peak_before;
    }

    /* A sound starts out of a pause, out of a din, or out of a sound that has long been steady. */
    bool settled =
        was_steady && ends->steps_held > (ends->phase == SOUNDING ? OLD_STEPS : FIRST_STEPS);
    if (loud && (ends->phase == WAITING || din || (settled && !steady))) {
        if (ends->steps_held > OLD_STEPS) {
            drop(ends, was_steady ? POPWORD_DROPPED_STEADY : POPWORD_DROPPED_OVERTAKEN, dropped);
        }
        enter(ends, SOUNDING, LOOK_BACK_STEPS);
        ends->over_din = (uint8_t)din;
    } else if (ends->phase == WAITING || (ends->phase == OPENING && steady)) {
        if (ends->steps_held >= (ends->phase == WAITING ? POPWORD_ROWS : OPENING_STEPS)) {
            enter(ends, WAITING, LOOK_BACK_STEPS);
            ends->din = 0;
        }
    } else if (has_ended(ends, rom, level, loud)) {
        return true;
    } else if (ends->steps_held == LONGEST_STEPS) {
        drop(ends, steady ? POPWORD_DROPPED_STEADY : POPWORD_DROPPED_LONG, dropped);
        if (!steady && !ends->din) {
            ends->din = (uint8_t)(peak_of(ends) - OCTAVE_NOTCHES);
        }
        enter(ends, steady ? WAITING : OVERRUN, LOOK_BACK_STEPS);
    }
    return false;
}

bool popword_endpointer_push(popword_endpointer *ends, const uint8_t *rom, const uint32_t *energy,
                             bool clipped, popword_utterance *utterance) {
    if (clipped) {
        ends->clipped_frames = (uint8_t)min_int(ends->clipped_frames + 1, UINT8_MAX);
    } else if (ends->phase == WAITING || ends->phase == OVERRUN) {
        ends->clipped_frames = 0;
    }
    if (++ends->frame & 1) {
        popword_copy(ends->partial, energy, sizeof ends->partial);
        return false;
    }
    if (!step(ends, rom, energy, &utterance->dropped)) {
        return false;
    }
    bool found = popword_endpointer_flush(ends, rom, utterance);
    enter(ends, WAITING, found ? 0 : LOOK_BACK_STEPS);
    return found;
}

bool popword_endpointer_flush(popword_endpointer *ends, const uint8_t *rom,
                              popword_utterance *utterance) {
    if (ends->phase == WAITING || ends->phase == OVERRUN) {
        return false;
    }
    int span[2];
    if (!popword_trim(ends, rom, utterance, span)) {
        drop(ends, stands_out(ends, rom) ? POPWORD_DROPPED_BRIEF : POPWORD_DROPPED_STEADY,
             &utterance->dropped);
        return false;
    }
    uint32_t now = ends->frame & ~1U;
    uint32_t frames_held = 2U * ends->steps_held;
    uint32_t row_frames = 2U << ends->merged;
    utterance->start = now - frames_held + (uint32_t)span[0] * row_frames;
    utterance->end = now - frames_held + min_u32((uint32_t)span[1] * row_frames, frames_held);
    utterance->clipped_frames = ends->clipped_frames;
    utterance->din = ends->din;
    utterance->pattern.duration = (uint8_t)popword_log2_q4(utterance->end - utterance->start);
    popword_make_pattern(rom, ends->rows[span[0]], (unsigned)(span[1] - span[0]),
                         (uint8_t *)utterance->pattern.cells);
    return true;
}
