/* The verifier on one word of a sentence. Its rows are those of a phrase. Its summary also tells
 * what the path leaves unexplained: the gap before the word, and what follows the last word. So the
 * network can tell the speaker's own "don't" from an "uh", from clatter and from fainter talk. */
#include "spot_grammar.h"

typedef char popword_summary_fits[(int)WORD_INPUTS <= (int)MOST_SUMMARY_INPUTS ? 1 : -1];

enum { BEFORE_FRAMES = 30, TALK_FRAMES = 40, LEVEL_FRAMES = 50 };
enum { MOST_LIKENESS = 32, NEAR_LEVEL = EQUAL_LEVEL - 40 };

/* The network is followed by a state for each sound, with no context. */
static uint8_t best_of_any(const popword_sentences *self, const uint8_t *heard) {
    uint8_t gains[ANY_SOUNDS];
    unsigned outputs = self->frame->outputs;
    unsigned best = 0;
    popword_spot_score(self->kernels, self->tables[TEXTS] - dense_bytes(outputs, ANY_SOUNDS), heard,
                       outputs, 0, ANY_SOUNDS, gains);
    for (unsigned at = 0; at < ANY_SOUNDS; at++) {
        best = max_u32(best, gains[at]);
    }
    return (uint8_t)best;
}

static int filler_score(const popword_sentences *self, const uint8_t *heard) {
    uint8_t gains[2 * GROUP_STATES];
    uint32_t first = rows_in(self, WORDS) - 1;
    unsigned at = first % GROUP_STATES;
    popword_spot_score(self->kernels, self->tables[GROUPS], heard, self->frame->outputs, first - at,
                       at + FILLER_STATES, gains);
    return max_int(gains[at], gains[at + 1]) - ZERO_GAIN;
}

static uint32_t likeness(int score) {
    return (uint32_t)min_int(max_int(score, 0), MOST_LIKENESS);
}

/* How much sound is near the sentence's level, how much speech there is, how much of that is near,
 * how much of that again is like "uh" and like any clear sound, and the speech's peak. */
static void measure_stretch(const popword_sentences *self, const popword_spot_alignment *alignment,
                            int first, int end, uint8_t *numbers) {
    const popword_spot_history *history = alignment->history;
    uint32_t sums[WORD_STRETCH_INPUTS - 1];
    popword_clear(sums, sizeof sums);
    for (int ago = max_int(first, 0); ago < min_int(end, history->capacity); ago++) {
        uint32_t level = popword_spot_relative(alignment, popword_spot_level_at(history, ago));
        uint32_t near = level - min_u32(level, NEAR_LEVEL);
        uint32_t speech = likeness(PAUSE_ZERO + 8 - (int)popword_spot_pause_at(history, ago));
        sums[0] += MOST_LIKENESS * near;
        sums[1] += speech * level;
        sums[2] += speech * near;
        if (speech && near) {
            uint8_t heard[POPWORD_SPOT_MOST_OUTPUTS];
            popword_spot_embedding_at(history, (unsigned)ago, heard);
            sums[3] += speech * near * likeness(filler_score(self, heard)) >> 5;
            sums[4] += speech * near * likeness(best_of_any(self, heard) - ZERO_GAIN - 8) >> 5;
        }
    }
    for (unsigned at = 0; at < WORD_STRETCH_INPUTS - 1; at++) {
        *numbers++ = popword_spot_log_of(sums[at] >> 7);
    }
    *numbers = popword_spot_relative(alignment, popword_spot_speech_level(history, first, end));
}

/* Talk that went on long before a sentence explains the talk beside it. */
static void measure_talk(popword_sentences *self, const popword_spot_history *history, int first) {
    self->talk_level = (uint8_t)popword_spot_speech_level(history, first, first + TALK_FRAMES);
    unsigned frames = 0;
    for (int ago = first; ago < first + TALK_FRAMES; ago++) {
        frames += popword_spot_pause_at(history, ago) <= PAUSE_ZERO;
    }
    self->talk_frames = (uint8_t)frames;
}

static void view_word(const popword_sentences *self, const popword_link *link,
                      popword_measured_word *word) {
    uint32_t number = field_of(self, ARCS, link->arc, ARC_LABEL);
    uint32_t first = field_of(self, WORDS, number, WORD_FIRST_STATE);
    uint32_t states = states_of_word(self, number);
    popword_spot_phrase *phrase = &word->candidate.phrase;
    popword_clear(word, sizeof *word);
    word->head[PHRASE_STATES] = (uint8_t)states;
    word->head[PHRASE_SOUNDS] = (uint8_t)popword_spot_divide(states + 2, SOUND_STATES);
    phrase->head = word->head;
    phrase->first_state = first % GROUP_STATES;
    phrase->layer =
        self->tables[GROUPS] + dense_bytes(self->frame->outputs, first - phrase->first_state);
    word->candidate.end = link->coded;
    word->candidate.frames = link->frames;
}

bool popword_spot_measure_word(popword_sentences *self, const popword_link *link,
                               const popword_link *before, bool last, popword_measured_word *word) {
    popword_spot_alignment *alignment = &word->alignment;
    uint8_t *summary = word->summary;
    view_word(self, link, word);
    if (!popword_spot_align(self->verifier, self->kernels, &word->candidate, self->frame->coded,
                            alignment) ||
        alignment->frames < link->frames) {
        return false;
    }
    for (unsigned frame = 0; frame < alignment->frames; frame++) {
        uint8_t heard[POPWORD_SPOT_MOST_OUTPUTS];
        popword_spot_heard_at(alignment, frame, heard);
        word->best_of_any[frame] = best_of_any(self, heard);
    }
    alignment->best_of_any = word->best_of_any;
    int end = (int)alignment->ago;
    int start = end + link->frames;
    int gap = before ? (uint16_t)(link->coded - before->coded) - link->frames : (int)BEFORE_FRAMES;
    int32_t earlier = before ? before->evidence : 0;
    unsigned own_level = alignment->level;
    alignment->level = max_u32(
        own_level, popword_spot_speech_level(alignment->history, end - (last ? 0 : SETTLING_FRAMES),
                                             start + (before ? gap + LEVEL_FRAMES : 0)));
    popword_spot_summarise(alignment, link->evidence - earlier, self->wake_level, summary);
    summary[WORD_GAP_FRAMES] = before ? popword_spot_log_of((uint32_t)max_int(gap, 0)) : 0;
    summary[WORD_IS_FIRST] = before ? 0 : YES;
    summary[WORD_IS_LAST] = last ? YES : 0;
    summary[WORD_LEVEL] = popword_spot_relative(alignment, own_level);
    summary[WORD_EVIDENCE_BEFORE] = popword_spot_log_of((uint32_t)max_int(earlier, 0) >> 4);
    if (!before) {
        measure_talk(self, alignment->history, start + BEFORE_FRAMES);
    }
    summary[WORD_TALK_LEVEL] = popword_spot_relative(alignment, self->talk_level);
    summary[WORD_TALK_FRAMES] = (uint8_t)(2 * self->talk_frames);
    int bounds[] = {start, start + min_int(gap, 4), start + min_int(gap, 13), start + gap};
    summary += WORD_STRETCHES;
    for (unsigned at = 0; at < 3; at++, summary += WORD_STRETCH_INPUTS) {
        measure_stretch(self, alignment, bounds[at], bounds[at + 1], summary);
    }
    if (last) {
        measure_stretch(self, alignment, end - 7, end, summary);
        measure_stretch(self, alignment, end - AFTER_FRAMES, end - 7,
                        summary + WORD_STRETCH_INPUTS);
    }
    return true;
}

uint8_t popword_spot_word_distance(popword_sentences *self, const popword_link *link, bool last) {
    popword_measured_word word;
    const popword_link *before = link->before == NONE ? NULL : self->links + link->before;
    if (!popword_spot_measure_word(self, link, before, last, &word)) {
        return POPWORD_SPOT_FAR;
    }
    return (uint8_t)max_u32(popword_spot_distance(self->tables[NETWORK], self->kernels,
                                                  &word.alignment, word.summary, WORD_INPUTS,
                                                  self->verifier->activations),
                            1);
}
