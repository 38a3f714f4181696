/* Viterbi along one arc, which is a phrase or a word of a grammar, and has three states for each
 * sound. A state's score is the log of how much likelier it is than chance, and a path's evidence
 * is the sum of the scores that it has met, less a cost for each frame.
 *
 * With each frame a path stays, moves on, or passes through a state at the step cost. A path that
 * has grown too slow for speech gains nothing more by staying. One that falls below the beam is
 * given up, so in other speech only an arc's first states are scored.
 *
 * Scaling and overflow: scores are in eighths of a nat, plus ZERO_GAIN as bytes. Evidence is kept
 * within NO_EVIDENCE of 0. */
#include "spot_stages.h"

enum { MOST_FRAMES_A_STATE = 4, SPARE_FRAMES = 6 };

typedef struct {
    int32_t evidence;
    uint32_t history, start;
} token;

/* Field by field, since Clang would call the C library's memcpy on a Cortex-M0. */
#define EXTEND(to, from, more)                                                                     \
    ((to).history = (from).history, (to).start = (from).start,                                     \
     (to).evidence = (from).evidence + (more))

int32_t popword_spot_follow(const popword_spot_search *search,
                            const popword_spot_stretch *stretch) {
    int32_t entry_cost = search->rules[RULE_ENTRY_COST];
    uint32_t longest = SPARE_FRAMES + stretch->first * MOST_FRAMES_A_STATE;
    const uint8_t *sound = stretch->sounds;
    unsigned left = SOUND_STATES;
    int32_t most = NO_EVIDENCE;
    token before;  /* the state before, as the last frame left it */
    token entered; /* the state before, as this frame entered it */
    EXTEND(before, stretch->entering, 0);
    EXTEND(entered, before, NO_EVIDENCE);
    for (unsigned state = 0; state < stretch->count; state++) {
        popword_path *path = stretch->paths + state;
        int32_t score = stretch->gains[state] - ZERO_GAIN;
        token best;
        EXTEND(best, before, score - entry_cost);
        int32_t passing = min_int(score - entry_cost, stretch->most_passing) - stretch->step_cost;
        if (entered.evidence + passing > best.evidence) {
            EXTEND(best, entered, passing);
        }
        EXTEND(entered, before, score - entry_cost);
        EXTEND(before, *path, 0);
        int32_t staying = score - search->rules[RULE_STAY_COST];
        longest += MOST_FRAMES_A_STATE;
        if (staying > 0 && (uint16_t)(stretch->entering.start - path->start) >= longest) {
            staying = -entry_cost;
        }
        if (sound && !--left) { /* a speaker may pause between two words */
            left = SOUND_STATES;
            if (*sound++ & SOUND_ENDS_WORD) {
                staying = max_int(staying, -search->rules[RULE_GAP_COST]);
            }
        }
        if (before.evidence + staying >= best.evidence) {
            EXTEND(best, before, staying);
        }
        best.evidence =
            best.evidence < stretch->least ? NO_EVIDENCE : min_int(best.evidence, -NO_EVIDENCE);
        most = max_int(most, best.evidence);
        path->evidence = (int16_t)best.evidence;
        path->history = (uint16_t)best.history;
        path->start = (uint16_t)best.start;
    }
    return most;
}

unsigned popword_spot_reach(const popword_path *paths, unsigned states) {
    unsigned live = states;
    while (live && paths[live - 1].evidence == NO_EVIDENCE) {
        live--;
    }
    return min_u32(live + 2, states);
}

void popword_spot_score(const popword_spot_kernels *kernels, const uint8_t *layer,
                        const uint8_t *heard, unsigned outputs, unsigned first, unsigned count,
                        uint8_t *gains) {
    for (unsigned done = 0; done < count; done += GROUP_STATES) {
        popword_spot_apply(kernels, layer + dense_bytes(outputs, first + done), heard, outputs,
                           gains + done, GROUP_STATES);
    }
}
