/* Words such as "on" and "no" are in every conversation, so a command needs more than its sounds.
 * It should be about as loud as the wake phrase, and louder than any speech just before and after
 * it. Each shortfall adds to its distance. Sound that is not speech, such as a chime, counts as a
 * pause.
 *
 * Levels have 8 steps an octave. Frames are counted back from the one that the embedding tells of.
 */
#include "spot_stages.h"

enum { PAUSE_FRAMES = 12, EDGE_FRAMES = 3, MOST_SHORTFALL = 24 };

static uint8_t *level_at(const popword_spotter *spotter, unsigned frames_ago) {
    return spotter->recent +
           (spotter->coded - spotter->settings[SPOT_LAG] - frames_ago) % RECENT_FRAMES;
}

static unsigned frames_held(const popword_spotter *spotter) {
    return RECENT_FRAMES - spotter->settings[SPOT_LAG];
}

void popword_spot_note_level(popword_spotter *spotter) {
    const uint8_t *unit = spotter->rules + RULE_PAUSE_UNIT;
    const popword_spot_encoder *encoder = &spotter->encoder;
    int32_t sum = 0;
    for (unsigned i = 0; i < encoder->outputs; i++) {
        sum += (unit[i] - POPWORD_ZONE_ZERO) * encoder->embedding[i];
    }
    spotter->recent[spotter->coded % RECENT_FRAMES] = spotter->level;
    if (activate(sum, unit + encoder->outputs, 0)) {
        *level_at(spotter, 0) = 0;
    }
}

/* The most that lasted two frames, from `first` frames ago to before `end` frames ago. */
static unsigned peak_between(const popword_spotter *spotter, unsigned first, unsigned end) {
    unsigned peak = 0;
    for (end = min_u32(end, frames_held(spotter)); first + 1 < end; first++) {
        peak = max_u32(peak, min_u32(*level_at(spotter, first), *level_at(spotter, first + 1)));
    }
    return peak;
}

unsigned popword_spot_peak_level(const popword_spotter *spotter, unsigned frames) {
    return peak_between(spotter, 0, frames);
}

static unsigned cost_of(const popword_spotter *spotter, unsigned rule, int shortfall) {
    return (unsigned)min_int(max_int(shortfall, 0), MOST_SHORTFALL) * spotter->rules[rule] >> 4;
}

static int pause_shortfall(const popword_spotter *spotter, unsigned level, unsigned nearby) {
    return nearby ? (int)(nearby + spotter->rules[RULE_PAUSE_RANGE]) - (int)level : 0;
}

unsigned popword_spot_cost_before(const popword_spotter *spotter, unsigned word, unsigned frames) {
    unsigned level = popword_spot_peak_level(spotter, frames);
    unsigned nearby = peak_between(spotter, frames + EDGE_FRAMES, frames + PAUSE_FRAMES);
    int shortfall = pause_shortfall(spotter, level, nearby);
    if (popword_spot_is_wake(spotter, word)) {
        return cost_of(spotter, RULE_BEFORE_WAKE_COST_Q4, shortfall);
    }
    int faintness = spotter->wake_level - spotter->rules[RULE_WAKE_RANGE] - (int)level;
    return cost_of(spotter, RULE_BEFORE_COST_Q4, shortfall) +
           cost_of(spotter, RULE_FAINT_COST_Q4, faintness);
}

unsigned popword_spot_cost_after(const popword_spotter *spotter) {
    unsigned waited = max_u32(spotter->waited_frames, EDGE_FRAMES);
    unsigned nearby =
        peak_between(spotter, waited - min_u32(waited, PAUSE_FRAMES), waited - EDGE_FRAMES + 1);
    return cost_of(spotter, RULE_AFTER_COST_Q4,
                   pause_shortfall(spotter, spotter->candidate_level, nearby));
}

/* A word that was heard is no talk, so the next may follow it with no pause. */
void popword_spot_forget_levels(popword_spotter *spotter, unsigned frames_kept) {
    for (; frames_kept < frames_held(spotter); frames_kept++) {
        *level_at(spotter, frames_kept) = 0;
    }
}
