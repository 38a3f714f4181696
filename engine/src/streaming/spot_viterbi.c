/* Viterbi over a phrase's states, three for each sound, on a stream. A state's score is the log of
 * how much likelier it is than chance, and a path's evidence is a sum of those scores.
 *
 * A path gains a state's whole score once, on entering it, so that every sound counts alike however
 * long it is held. Staying gains only a share of a good score, and loses all of a bad one. A path
 * may pass through a state within one frame, at the step cost. A part of the phrase that gains too
 * little costs extra, so that the other parts cannot make up for it.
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
    int32_t entry_cost, step_cost, bonus_q4;
    token before;  /* the state before, as the last frame left it */
    token entered; /* the state before, as this frame entered it */
} cursor;

POPWORD_INLINE int32_t limited(int32_t evidence) {
    return max_int(min_int(evidence, -NO_EVIDENCE), NO_EVIDENCE);
}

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
    path->evidence = (int16_t)limited(best.evidence);
    path->base = (int16_t)best.base;
    path->start = (uint16_t)best.start;
}

POPWORD_INLINE void end_part(token *path, const uint8_t *rules, int32_t least) {
    int32_t shortfall = least - (path->evidence - path->base);
    if (shortfall > 0) {
        path->evidence = limited(path->evidence - (shortfall * rules[RULE_PART_WEIGHT_Q4] >> 4));
    }
    path->base = path->evidence;
}

popword_path popword_spot_follow(popword_spotter *spotter, const uint8_t *phrase,
                                 popword_path *paths) {
    const popword_spot_encoder *encoder = &spotter->encoder;
    const uint8_t *rules = spotter->rules;
    const uint8_t *gain = spotter->gains;
    popword_clear(spotter->gains, phrase_units(phrase));
    spotter->kernels.dense(phrase_layer(phrase), encoder->embedding, encoder->outputs,
                           spotter->gains, phrase_units(phrase), encoder->scratch);
    cursor at;
    at.entry_cost = rules[RULE_ENTRY_COST];
    at.step_cost = spotter->settings[SPOT_STEP_COST];
    at.bonus_q4 = rules[RULE_BONUS_Q4];
    at.before.evidence = at.before.base = at.entered.base = 0;
    at.before.start = at.entered.start = spotter->coded;
    at.entered.evidence = NO_EVIDENCE;
    int32_t least = 0;
    for (unsigned part = 0; part < phrase[PHRASE_PARTS]; part++) {
        unsigned length = phrase[PHRASE_LENGTHS + part];
        int32_t pause = length & PART_ENDS_WORD ? -rules[RULE_GAP_COST] : -ZERO_GAIN;
        for (unsigned left = length & PART_STATES; left; left--) {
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
