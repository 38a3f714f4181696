/* Viterbi over a phrase's states, three for each sound, on a stream. A state's score is the log of
 * how much likelier it is than chance, and a path's evidence is a sum of those scores.
 *
 * A path gains a state's whole score once, on entering it, so that every sound counts alike however
 * long it is held. Staying gains only a share of a good score, and loses all of a bad one. A path
 * may pass through a state within one frame, at the step cost. A part of the phrase that gains too
 * little costs extra, so that the other parts cannot make up for it. A path that falls below
 * the beam is given up, so in other speech only a phrase's first states are scored.
 *
 * Scaling and overflow: scores are in eighths of a nat, plus ZERO_GAIN as bytes. Evidence is kept
 * within NO_EVIDENCE of 0, so its product with a scale of 16 bits fits. */
#include "spot_stages.h"

enum { ZERO_GAIN = 40, NO_GAIN_DISTANCE = 192 };

typedef struct {
    int32_t evidence, base;
    uint32_t start;
} token;

typedef struct {
    int32_t entry_cost, step_cost, bonus_q4, least;
    token before;  /* the state before, as the last frame left it */
    token entered; /* the state before, as this frame entered it */
} cursor;

POPWORD_INLINE void advance(cursor *at, popword_path *path, int32_t score, int32_t least_stay) {
    int32_t gain = score - at->entry_cost;
    token best = at->before;
    int32_t passed = at->entered.evidence - at->step_cost;
    if (passed > best.evidence) {
        best = at->entered;
        best.evidence = passed;
    }
    best.evidence += gain;
    at->entered = at->before;
    at->entered.evidence += gain;
    at->before.evidence = path->evidence;
    at->before.base = path->base;
    at->before.start = path->start;
    int32_t stayed =
        path->evidence + (score > 0 ? score * at->bonus_q4 >> 4 : max_int(score, least_stay));
    if (stayed >= best.evidence) {
        best = at->before;
        best.evidence = stayed;
    }
    path->evidence =
        (int16_t)(best.evidence < at->least ? NO_EVIDENCE : min_int(best.evidence, -NO_EVIDENCE));
    path->base = (int16_t)best.base;
    path->start = (uint16_t)best.start;
}

POPWORD_INLINE void end_part(token *path, const uint8_t *rules, int32_t least) {
    int32_t shortfall = least - (path->evidence - path->base);
    if (shortfall > 0) {
        path->evidence =
            max_int(path->evidence - (shortfall * rules[RULE_PART_WEIGHT_Q4] >> 4), NO_EVIDENCE);
    }
    path->base = path->evidence;
}

/* How many states a path may have come to after this frame. */
static unsigned reach_of(const popword_path *paths, unsigned states) {
    unsigned live = states;
    while (live && paths[live - 1].evidence == NO_EVIDENCE) {
        live--;
    }
    return min_u32(live + 2, states);
}

static void score_states(popword_spotter *spotter, const uint8_t *phrase, unsigned states) {
    const popword_spot_encoder *encoder = &spotter->encoder;
    const uint8_t *layer = phrase_layer(phrase);
    for (unsigned first = 0; first < states; first += GROUP_STATES) {
        popword_clear(spotter->gains + first, GROUP_STATES);
        spotter->kernels.dense(layer, encoder->embedding, encoder->outputs, spotter->gains + first,
                               GROUP_STATES, encoder->scratch);
        layer += dense_bytes(encoder->outputs, GROUP_STATES);
    }
}

popword_path popword_spot_follow(popword_spotter *spotter, const uint8_t *phrase,
                                 popword_path *paths) {
    const uint8_t *rules = spotter->rules;
    const uint8_t *gain = spotter->gains;
    unsigned reach = reach_of(paths, phrase[PHRASE_STATES]);
    const popword_path *end = paths + reach;
    score_states(spotter, phrase, reach);
    cursor at;
    at.entry_cost = rules[RULE_ENTRY_COST];
    at.step_cost = spotter->settings[SPOT_STEP_COST];
    at.bonus_q4 = rules[RULE_BONUS_Q4];
    at.least = -2 * rules[RULE_BEAM];
    at.before.evidence = at.before.base = at.entered.base = 0;
    at.before.start = at.entered.start = spotter->coded;
    at.entered.evidence = NO_EVIDENCE;
    int32_t least = 0;
    for (unsigned part = 0; part < phrase[PHRASE_PARTS]; part++) {
        unsigned length = phrase[PHRASE_LENGTHS + part];
        int32_t pause = length & PART_ENDS_WORD ? -rules[RULE_GAP_COST] : -ZERO_GAIN;
        for (unsigned left = length & PART_STATES; left; left--) {
            if (paths == end) {
                popword_path none = {NO_EVIDENCE, 0, 0};
                return none;
            }
            advance(&at, paths++, *gain++ - ZERO_GAIN, left == 1 ? pause : -ZERO_GAIN);
        }
        least = (int32_t)(length & PART_STATES) * (rules[RULE_LEAST_PART] - at.entry_cost);
        end_part(&at.before, rules, least);
        end_part(&at.entered, rules, least);
    }
    token last = {paths[-1].evidence, paths[-1].base, paths[-1].start};
    end_part(&last, rules, least);
    popword_path ended = {(int16_t)last.evidence, 0, (uint16_t)last.start};
    return ended;
}

unsigned popword_spot_distance(const uint8_t *phrase, int32_t evidence) {
    int32_t mean_q4 = evidence * (int32_t)read_u16(phrase + PHRASE_SCALE_Q16) >> 16;
    return clamp_byte(NO_GAIN_DISTANCE - mean_q4);
}
