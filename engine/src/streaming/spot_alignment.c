/* Aligns a candidate's frames to its states again, by plain Viterbi, since the search has no memory
 * for a way back. Only a window of states is kept, which follows the best of them, and only the
 * groups of it that a path within the beam can reach are scored.
 *
 * A frame's steps are the window's first group, and then two bits for each state in the window. */
#include "spot_rows.h"

enum { WINDOW = 4 * (STEP_BYTES - 1), UNREACHED = -(1 << 24), PASSING_COST = 8, BEAM = 240 };

void popword_spot_heard_at(const popword_spot_alignment *alignment, unsigned frame,
                           uint8_t *heard) {
    popword_spot_embedding_at(alignment->history, alignment->ago + alignment->frames - 1 - frame,
                              heard);
}

unsigned popword_spot_step_at(const popword_spot_alignment *alignment, unsigned frame,
                              unsigned state) {
    const uint8_t *steps = alignment->steps + STEP_BYTES * frame;
    unsigned at = state - GROUP_STATES * steps[0];
    return at < WINDOW ? (unsigned)steps[1 + at / 4] >> at % 4 * 2 & 3 : 0;
}

/* For the window's states from `first` to before `end`. `sums` begins two states before the window.
 * Returns the best state. */
static unsigned advance(int32_t *sums, const uint8_t *gains, unsigned first, unsigned end,
                        uint8_t *steps) {
    unsigned best = end - 1;
    for (unsigned at = end; at-- > first;) {
        int32_t most = sums[at + 2];
        unsigned step = 0;
        if (sums[at + 1] > most) {
            most = sums[at + 1];
            step = 1;
        }
        /* A state that is passed through shares the frame, and counts only against the path. */
        int32_t passed =
            sums[at] - PASSING_COST + (at > first ? min_int(gains[at - 1] - ZERO_GAIN, 0) : 0);
        if (passed > most) {
            most = passed;
            step = 2;
        }
        sums[at + 2] = most + gains[at] - ZERO_GAIN;
        steps[at / 4] |= (uint8_t)(step << at % 4 * 2);
        best = sums[at + 2] > sums[best + 2] ? at : best;
    }
    for (unsigned at = 0; at < first + 2; at++) {
        sums[at] = UNREACHED;
    }
    return best;
}

bool popword_spot_align(popword_spot_verifier *verifier, const popword_spot_kernels *kernels,
                        const popword_spot_candidate *candidate, uint32_t coded,
                        popword_spot_alignment *alignment) {
    const popword_spot_history *history = alignment->history = &verifier->history;
    const popword_spot_phrase *phrase = alignment->phrase = &candidate->phrase;
    unsigned states = phrase->first_state + (unsigned)phrase->head[PHRASE_STATES];
    unsigned outputs = alignment->outputs =
        2U * (history->slot_bytes - (unsigned)HISTORY_EMBEDDING);
    unsigned ago = alignment->ago = min_u32((uint16_t)(coded - candidate->end), history->capacity);
    unsigned frames = min_u32(candidate->frames, history->capacity - ago);
    alignment->frames = alignment->frames_left = frames;
    alignment->sounds_left = phrase->head[PHRASE_SOUNDS];
    alignment->state = states - 1;
    alignment->steps = verifier->steps;
    alignment->best_of_any = NULL;
    alignment->level = 0;
    int32_t sums[WINDOW + 2];
    for (unsigned at = 0; at < WINDOW + 2; at++) {
        sums[at] = at == phrase->first_state + 1U ? 0 : UNREACHED;
    }
    popword_clear(verifier->steps, STEP_BYTES * frames);
    unsigned window = 0; /* its first state; the others here count from that */
    unsigned best = 0;
    int32_t least = 0;
    for (unsigned frame = 0; frame < frames; frame++) {
        uint8_t heard[POPWORD_SPOT_MOST_OUTPUTS];
        uint8_t gains[WINDOW];
        int in_time = (int)states - 1 - 2 * (int)(frames - 1 - frame); /* to reach the last state */
        if (window + WINDOW < states &&
            max_int((int)best, in_time - (int)window) >= WINDOW - GROUP_STATES) {
            window += GROUP_STATES;
            for (unsigned at = 0; at < WINDOW + 2; at++) {
                sums[at] = at < WINDOW + 2 - GROUP_STATES ? sums[at + GROUP_STATES] : UNREACHED;
            }
        }
        unsigned end = min_u32(states - window, WINDOW);
        int earliest = max_int(in_time, phrase->first_state) - (int)window;
        unsigned first = min_u32((unsigned)max_int(earliest, 0), end - 1);
        while (end > first + 1 &&
               max_int(sums[end - 1], max_int(sums[end], sums[end + 1])) < least) {
            sums[1 + end--] = UNREACHED;
        }
        while (first + 1 < end &&
               max_int(sums[first], max_int(sums[first + 1], sums[first + 2])) < least) {
            first++;
        }
        popword_spot_heard_at(alignment, frame, heard);
        if (phrase->by_direction) {
            popword_spot_blend(heard, 0, heard, outputs, heard);
        }
        unsigned group = first & ~7U;
        popword_spot_score(kernels, phrase->layer, heard, outputs, window + group, end - group,
                           gains + group);
        uint8_t *steps = verifier->steps + STEP_BYTES * frame;
        steps[0] = (uint8_t)(window / GROUP_STATES);
        best = advance(sums, gains, first, end, steps + 1);
        least = sums[best + 2] - BEAM;
    }
    for (unsigned later = 0; frames--; ago++) {
        unsigned level = popword_spot_level_at(history, (int)ago);
        alignment->level = max_u32(alignment->level, min_u32(level, later));
        later = level;
    }
    return states - window <= WINDOW && sums[states - window + 1] > UNREACHED / 2;
}
