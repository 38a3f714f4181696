/* Viterbi with a way back, which the engine's matcher has no memory for. */
#include <stdlib.h>

#include "kernels.h"

enum { STARTED = 3 };
#define UNREACHED (-1e9F)

static void align(const float *scores, size_t states, size_t frames, float stay_cost,
                  float step_cost, uint8_t *steps, int16_t *path) {
    float best[POPWORD_SPOT_MOST_UNITS];
    float top = UNREACHED / 2;
    size_t end = 0;
    for (size_t state = 0; state < states; state++) {
        best[state] = UNREACHED;
    }
    for (size_t at = 0; at < frames; at++, scores += states) {
        for (size_t state = states; state--;) {
            float stayed = best[state] - stay_cost;
            float moved = state ? best[state - 1] : 0;
            float passed = state > 1 ? best[state - 2] + scores[state - 1] - step_cost : UNREACHED;
            float most = moved > stayed ? moved : stayed;
            uint8_t step = passed > most ? 2 : moved <= stayed ? 0 : state ? 1 : STARTED;
            best[state] = (passed > most ? passed : most) + scores[state];
            steps[at * states + state] = step;
        }
        if (best[states - 1] > top) {
            top = best[states - 1];
            end = at + 1;
        }
        path[at] = -1;
    }
    for (size_t state = states - 1; end--;) {
        uint8_t step = steps[end * states + state];
        path[end] = (int16_t)state;
        if (step == STARTED) {
            return;
        }
        state -= step;
    }
}

bool popword_batch_align(const float *scores, size_t states, const int64_t *starts, size_t windows,
                         float stay_cost, float step_cost, int16_t *path) {
    for (; windows; windows--, starts++) {
        size_t frames = (size_t)(starts[1] - starts[0]);
        uint8_t *steps =
            states && states <= POPWORD_SPOT_MOST_UNITS ? calloc(frames * states + 1, 1) : NULL;
        if (!steps) {
            return false;
        }
        align(scores + (size_t)starts[0] * states, states, frames, stay_cost, step_cost, steps,
              path + starts[0]);
        free(steps);
    }
    return true;
}
