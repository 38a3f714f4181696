/* Viterbi over a phrase's states, three for each sound, on a stream. A state's score is the log of
 * how much likelier it is than chance, and a path's evidence is a sum of those scores.
 *
 * A path gains a state's whole score once, on entering it, so that every sound counts alike however
 * long it is held. Staying gains a share of a good score, unless the path has grown too slow for
 * speech, and loses all of a bad one. A path may pass through a state within one frame, at the step
 * cost. What a part of the phrase gains beyond a full score is mostly cut, so that it cannot make
 * up for a part that is missing. A path that falls below the beam is given up, so in other speech
 * only a phrase's first states are scored.
 *
 * Scaling and overflow: scores are in eighths of a nat, plus ZERO_GAIN as bytes. Evidence is kept
 * within NO_EVIDENCE of 0, so its product with a scale of 16 bits fits. */
#include "spot_stages.h"

enum { MOST_FRAMES_A_STATE = 4, SPARE_FRAMES = 6 };

typedef struct {
    int32_t evidence, base;
    uint32_t start;
} token;

typedef struct {
    int32_t entry_cost, stay_cost, step_cost, bonus_q4, least;
    uint32_t now, bonus_frames_q2;
    uint32_t paid_q2, longest; /* the frames so far that earn a bonus, and that cost nothing */
    token before;              /* the state before, as the last frame left it */
    token entered;             /* the state before, as this frame entered it */
} cursor;

/* Field by field, since Clang would call the C library's memcpy on a Cortex-M0. */
POPWORD_INLINE void extend(token *to, const token *from, int32_t evidence) {
    to->base = from->base;
    to->start = from->start;
    to->evidence = evidence;
}

POPWORD_INLINE void advance(cursor *at, popword_path *path, int32_t score, int32_t least_stay) {
    int32_t gain = score - at->entry_cost;
    token best;
    extend(&best, &at->before, at->before.evidence);
    int32_t passed = at->entered.evidence - at->step_cost;
    if (passed > best.evidence) {
        extend(&best, &at->entered, passed);
    }
    best.evidence += gain;
    extend(&at->entered, &at->before, at->before.evidence + gain);
    at->before.evidence = path->evidence;
    at->before.base = path->base;
    at->before.start = path->start;
    int32_t stayed = path->evidence;
    at->longest += MOST_FRAMES_A_STATE;
    score -= at->stay_cost;
    uint32_t frames = (uint16_t)(at->now - path->start);
    at->paid_q2 += at->bonus_frames_q2;
    if (score <= 0) {
        stayed += max_int(score, least_stay);
    } else if (4 * frames < at->paid_q2) {
        stayed += score * at->bonus_q4 >> 4;
    } else if (frames >= at->longest) {
        stayed -= at->entry_cost;
    }
    if (stayed >= best.evidence) {
        extend(&best, &at->before, stayed);
    }
    path->evidence =
        (int16_t)(best.evidence < at->least ? NO_EVIDENCE : min_int(best.evidence, -NO_EVIDENCE));
    path->base = (int16_t)best.base;
    path->start = (uint16_t)best.start;
}

POPWORD_INLINE void end_part(token *path, const uint8_t *rules, int32_t full) {
    int32_t surplus = path->evidence - path->base - full;
    if (surplus > 0) {
        path->evidence -= surplus * (rules[RULE_SURPLUS_CUT_Q4] & 15) >> 4;
    }
    path->base = path->evidence;
}

unsigned popword_spot_reach(const popword_path *paths, unsigned states) {
    unsigned live = states;
    while (live && paths[live - 1].evidence == NO_EVIDENCE) {
        live--;
    }
    return min_u32(live + 2, states);
}

static void score_states(popword_spotter *spotter, const popword_spot_walk *walk, unsigned states) {
    const popword_spot_encoder *encoder = &spotter->encoder;
    const uint8_t *heard =
        walk->by_direction ? popword_spot_direction(spotter) : encoder->embedding;
    const uint8_t *layer = walk->layer;
    for (unsigned first = 0; first < states; first += GROUP_STATES) {
        popword_clear(spotter->gains + first, GROUP_STATES);
        spotter->kernels.dense(layer, heard, encoder->outputs, spotter->gains + first, GROUP_STATES,
                               encoder->scratch);
        layer += dense_bytes(encoder->outputs, GROUP_STATES);
    }
}

POPWORD_INLINE void start_cursor(cursor *at, const popword_spotter *spotter, const uint8_t *rules,
                                 unsigned first) {
    at->entry_cost = rules[RULE_ENTRY_COST];
    at->stay_cost = rules[RULE_STAY_COST];
    at->step_cost = spotter->settings[SPOT_STEP_COST];
    at->bonus_q4 = rules[RULE_BONUS_Q4];
    at->now = spotter->coded;
    at->bonus_frames_q2 = rules[RULE_BONUS_FRAMES_Q2];
    at->longest = SPARE_FRAMES + first * MOST_FRAMES_A_STATE;
    at->paid_q2 = 4 * SPARE_FRAMES + first * at->bonus_frames_q2;
    at->least = -2 * spotter->rules[RULE_BEAM];
    at->before.evidence = at->before.base = at->entered.base = 0;
    at->before.start = at->entered.start = spotter->coded;
    at->entered.evidence = NO_EVIDENCE;
}

int32_t popword_spot_follow_word(const popword_spotter *spotter,
                                 const popword_spot_stretch *stretch) {
    cursor at;
    start_cursor(&at, spotter, stretch->rules, stretch->first);
    at.least = stretch->least;
    at.before.evidence = stretch->entering.evidence;
    at.before.base = stretch->entering.base;
    int32_t best = NO_EVIDENCE;
    const uint8_t *gain = stretch->gains;
    for (popword_path *path = stretch->paths; path != stretch->paths + stretch->count; path++) {
        advance(&at, path, *gain++ - ZERO_GAIN, NO_EVIDENCE);
        best = max_int(best, path->evidence);
    }
    return best;
}

void popword_spot_follow(popword_spotter *spotter, const popword_spot_walk *walk,
                         popword_path *ended) {
    ended->evidence = NO_EVIDENCE;
    ended->start = 0;
    const uint8_t *phrase = walk->phrase;
    popword_path *paths = walk->paths;
    const uint8_t *rules = rules_of(spotter, phrase[RECORD_WORD]);
    const uint8_t *gain = spotter->gains;
    unsigned reach = popword_spot_reach(paths, phrase[PHRASE_STATES]);
    const popword_path *end = paths + reach;
    score_states(spotter, walk, reach);
    cursor at;
    start_cursor(&at, spotter, rules, 0);
    int32_t zero = ZERO_GAIN + spotter->silence_cost;
    int32_t full = 0;
    for (unsigned part = 0; part < phrase[PHRASE_PARTS]; part++) {
        unsigned length = phrase[PHRASE_LENGTHS + part];
        int32_t pause = length & PART_ENDS_WORD ? -spotter->rules[RULE_GAP_COST] : NO_EVIDENCE;
        for (unsigned left = length & PART_STATES; left; left--) {
            if (paths == end) {
                return;
            }
            advance(&at, paths++, *gain++ - zero, left == 1 ? pause : NO_EVIDENCE);
        }
        full = (int32_t)(length & PART_STATES) * (rules[RULE_FULL_SCORE] - at.entry_cost);
        end_part(&at.before, rules, full);
        end_part(&at.entered, rules, full);
    }
    token last = {paths[-1].evidence, paths[-1].base, paths[-1].start};
    end_part(&last, rules, full);
    ended->evidence = (int16_t)last.evidence;
    ended->start = (uint16_t)last.start;
}

unsigned popword_spot_distance(const uint8_t *phrase, int32_t evidence) {
    int32_t mean_q4 =
        max_int(evidence, NO_EVIDENCE) * (int32_t)read_u16(phrase + PHRASE_SCALE_Q16) >> 16;
    return clamp_byte(NO_GAIN_DISTANCE - mean_q4);
}
