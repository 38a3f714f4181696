/* Which words are open, whether a distance is under its word's threshold, and which word is best.
 */
#include "spot_stages.h"

enum { WAKE_RANK = 1 << 20 };

int32_t popword_spot_margin(const popword_spot_decision *self, const popword_engine *words,
                            const popword_result *result) {
    uint32_t percent = self->sensitivities[result->nearest] + (uint32_t)words->sensitivity;
    return (int32_t)(result->threshold * min_u32(max_u32(percent, 50), 150)) -
           result->distance * 100;
}

void popword_spot_describe(popword_result *result, unsigned word, uint32_t count, uint32_t ago,
                           uint32_t length) {
    result->end = 2 * (count - min_u32(count, ago));
    result->start = result->end - min_u32(result->end, length);
    result->word = result->nearest = (uint8_t)word;
    result->runner_up = POPWORD_NO_WORD;
    result->runner_up_distance = POPWORD_NO_DISTANCE;
}

bool popword_spot_rank(popword_spot_decision *self, const popword_result *result, bool wake,
                       int32_t rank) {
    rank += WAKE_RANK * wake;
    if (self->best.word == POPWORD_NO_WORD) {
        self->runner_up_rank = self->rank = -WAKE_RANK;
    }
    if (result->word != self->best.word) {
        self->runner_up_rank = max_int(self->runner_up_rank, min_int(rank, self->rank));
    }
    if (rank <= self->rank) {
        return false;
    }
    popword_copy(&self->best, result, sizeof *result);
    self->rank = rank;
    self->candidate.phrase.wake = wake;
    return true;
}

void popword_spot_tick(popword_spot_decision *self, const popword_engine *words) {
    if (!is_active(words, self->best.word)) {
        self->best.word = POPWORD_NO_WORD;
    }
    self->candidate.waited = (uint8_t)min_u32(self->candidate.waited + 1U, UINT8_MAX);
}

void popword_spot_count_down(popword_spot_decision *self) {
    if (self->open_frames && self->open_frames != POPWORD_SPOT_ALWAYS_OPEN) {
        self->open_frames--;
    }
}
