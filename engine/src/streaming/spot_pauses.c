/* Words such as "on" and "no" are in every conversation, so a command needs more than its sounds.
 * It should be about as loud as the wake phrase, and louder than any speech just before and after
 * it. Each shortfall costs evidence, so it matters less to a longer command. Sound that is not
 * speech, such as a chime, counts as a pause. Where a word gives way to silence, its last sounds
 * cannot be hidden in noise, so every state costs more there.
 *
 * Levels have 8 steps an octave. Frames are counted back from the one that the embedding tells of.
 */
#include "spot_stages.h"

enum { PAUSE_FRAMES = 12, EDGE_FRAMES = 3, MOST_SHORTFALL = 24, ENDING_FRAMES = 20 };

static uint8_t *level_at(const popword_spotter *spotter, unsigned frames_ago) {
    return spotter->recent +
           (spotter->coded - spotter->settings[SPOT_LAG] - frames_ago) % RECENT_FRAMES;
}

static unsigned frames_held(const popword_spotter *spotter) {
    return RECENT_FRAMES - spotter->settings[SPOT_LAG];
}

/* The most that lasted two frames, from `first` frames ago to before `end` frames ago. */
static unsigned peak_between(const popword_spotter *spotter, unsigned first, unsigned end) {
    unsigned peak = 0;
    for (end = min_u32(end, frames_held(spotter)); first + 1 < end; first++) {
        peak = max_u32(peak, min_u32(*level_at(spotter, first), *level_at(spotter, first + 1)));
    }
    return peak;
}

/* Of the last frames, and of those that are newer than the embedding. */
static unsigned nearby_peak(const popword_spotter *spotter) {
    unsigned peak = peak_between(spotter, 1, ENDING_FRAMES);
    for (unsigned back = 0; back < spotter->settings[SPOT_LAG]; back++) {
        peak = max_u32(peak, spotter->recent[(spotter->coded - back) % RECENT_FRAMES]);
    }
    return peak;
}

void popword_spot_note_level(popword_spotter *spotter) {
    const uint8_t *unit = spotter->rules + RULE_PAUSE_UNIT;
    const popword_spot_encoder *encoder = &spotter->encoder;
    int32_t sum = 0;
    for (unsigned i = 0; i < encoder->outputs; i++) {
        sum += (unit[i] - POPWORD_ZONE_ZERO) * encoder->embedding[i];
    }
    spotter->recent[spotter->coded % RECENT_FRAMES] = spotter->level;
    unsigned pause = spotter->pause = activate(sum, unit + encoder->outputs, 0);
    uint8_t *level = level_at(spotter, 0);
    spotter->silence_cost = 0;
    if (pause && *level + spotter->rules[RULE_SILENCE_RANGE] < nearby_peak(spotter)) {
        spotter->silence_cost =
            clamp_byte((int32_t)(pause * spotter->rules[RULE_SILENCE_COST_Q4] >> 4));
    }
    if (pause > PAUSE_ZERO) {
        *level = 0;
    }
}

unsigned popword_spot_peak_level(const popword_spotter *spotter, unsigned frames) {
    return peak_between(spotter, 0, frames);
}

static unsigned cost_of(unsigned cost, int shortfall) {
    return (unsigned)min_int(max_int(shortfall, 0), MOST_SHORTFALL) * cost;
}

static int pause_shortfall(const popword_spotter *spotter, unsigned level, unsigned nearby) {
    return nearby ? (int)(nearby + spotter->rules[RULE_PAUSE_RANGE]) - (int)level : 0;
}

unsigned popword_spot_cost_before(const popword_spotter *spotter, unsigned word, unsigned frames) {
    unsigned level = popword_spot_peak_level(spotter, frames);
    unsigned nearby = peak_between(spotter, frames + EDGE_FRAMES, frames + PAUSE_FRAMES);
    unsigned cost =
        cost_of(rules_of(spotter, word)[RULE_BEFORE_COST], pause_shortfall(spotter, level, nearby));
    if (!popword_spot_is_wake(spotter, word)) {
        int faintness = spotter->wake_level - spotter->rules[RULE_WAKE_RANGE] - (int)level;
        cost += cost_of(spotter->rules[RULE_FAINT_COST], faintness);
    }
    return cost;
}

unsigned popword_spot_cost_after(const popword_spotter *spotter) {
    unsigned waited = max_u32(spotter->waited_frames, EDGE_FRAMES);
    unsigned nearby =
        peak_between(spotter, waited - min_u32(waited, PAUSE_FRAMES), waited - EDGE_FRAMES + 1);
    return cost_of(spotter->rules[RULE_AFTER_COST],
                   pause_shortfall(spotter, spotter->candidate_level, nearby));
}

/* A word that was heard is no talk, so the next may follow it with no pause. */
void popword_spot_forget_levels(popword_spotter *spotter, unsigned frames_kept) {
    for (; frames_kept < frames_held(spotter); frames_kept++) {
        *level_at(spotter, frames_kept) = 0;
    }
}
