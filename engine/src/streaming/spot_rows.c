/* Measures an aligned candidate. Nothing is decided here: the network weighs these numbers.
 *
 * Scaling: every number is a byte. A level is given by how far it lies below the candidate's. */
#include "spot_rows.h"

enum { SHORTFALL_ZERO = 48 };

uint8_t popword_spot_relative(const popword_spot_alignment *alignment, unsigned level) {
    int above = min_int((int)level - (int)alignment->level, LEVEL_RANGE / 2);
    return clamp_byte(EQUAL_LEVEL + 2 * above);
}

uint8_t popword_spot_log_of(uint32_t count) {
    return (uint8_t)popword_log2_q4(2 * count + 1);
}

static uint8_t mean_of(uint32_t sum, uint32_t count) {
    return (uint8_t)popword_spot_divide(sum + count / 2, count);
}

void popword_spot_summarise(const popword_spot_alignment *alignment, int32_t evidence,
                            unsigned wake_level, uint8_t *summary) {
    const popword_spot_history *history = alignment->history;
    const popword_spot_phrase *phrase = alignment->phrase;
    bool after_wake = wake_level && !phrase->wake;
    uint32_t states = phrase->head[PHRASE_STATES];
    summary[SUMMARY_IS_COMMAND] = phrase->wake ? 0 : YES;
    summary[SUMMARY_BY_DIRECTION] = phrase->by_direction ? YES : 0;
    summary[SUMMARY_SOUNDS] = popword_spot_log_of(phrase->head[PHRASE_SOUNDS]);
    summary[SUMMARY_FRAMES] = popword_spot_log_of(alignment->frames);
    summary[SUMMARY_EVIDENCE] = clamp_byte((int32_t)popword_spot_divide(
        (uint32_t)max_int(evidence + ZERO_GAIN * (int32_t)states, 0), states));
    summary[SUMMARY_OVER_NOISE] = popword_spot_relative(alignment, history->noise);
    summary[SUMMARY_UNDER_WAKE] =
        (uint8_t)(after_wake ? popword_spot_relative(alignment, wake_level)
                             : (unsigned)EQUAL_LEVEL);
    summary[SUMMARY_AFTER_WAKE] = after_wake ? YES : 0;
}

void popword_spot_measure_edges(const popword_spot_alignment *alignment, uint8_t *summary) {
    /* In frames before the candidate's first, and then after its last. */
    static const int8_t bounds[STRETCHES][2] = {{0, 4}, {4, 13}, {13, 30}, {-4, 0}, {-11, -4}};
    const popword_spot_history *history = alignment->history;
    summary += SUMMARY_STRETCHES;
    for (unsigned stretch = 0; stretch < STRETCHES; stretch++, summary += STRETCH_INPUTS) {
        int from = (int)(alignment->ago + (bounds[stretch][0] < 0 ? 0 : alignment->frames));
        int first = from + bounds[stretch][0];
        int end = from + bounds[stretch][1];
        uint32_t levels = 0;
        uint32_t pauses = 0;
        for (int ago = first; ago < end; ago++) {
            levels += popword_spot_relative(alignment, popword_spot_level_at(history, ago));
            pauses += popword_spot_pause_at(history, ago);
        }
        summary[0] = mean_of(levels, (uint32_t)(end - first));
        summary[1] = mean_of(pauses, (uint32_t)(end - first));
        summary[2] =
            popword_spot_relative(alignment, popword_spot_speech_level(history, first, end));
    }
}

typedef struct {
    uint32_t frames, spreads, pauses, levels, bests, shortfalls;
} sound_sums;

/* Notes what one of the sound's frames is like, whatever state it met. */
static void add_frame(const popword_spot_alignment *alignment, unsigned frame, const uint8_t *heard,
                      sound_sums *sums, uint8_t *row) {
    int ago = (int)(alignment->ago + alignment->frames - 1 - frame);
    unsigned level =
        popword_spot_relative(alignment, popword_spot_level_at(alignment->history, ago));
    sums->frames++;
    sums->spreads +=
        clamp_byte(popword_spot_dot(heard, heard, alignment->outputs, POPWORD_ZONE_ZERO) >> 8);
    sums->pauses += popword_spot_pause_at(alignment->history, ago);
    sums->levels += level;
    row[ROW_MOST_LEVEL] = (uint8_t)max_u32(row[ROW_MOST_LEVEL], level);
    row[ROW_LEAST_LEVEL] = (uint8_t)min_u32(row[ROW_LEAST_LEVEL], level);
}

/* Goes back through the frames of one state. One that was passed through shares a later frame. */
static void measure_state(popword_spot_alignment *alignment, unsigned state, sound_sums *sums,
                          uint8_t *row, unsigned third, uint8_t *embedding) {
    unsigned outputs = alignment->outputs;
    const uint8_t *group = alignment->phrase->layer + dense_bytes(outputs, state & ~7U);
    const uint8_t *head = group + GROUP_STATES * outputs + HEAD_BYTES * (state % GROUP_STATES);
    uint8_t weights[POPWORD_SPOT_MOST_OUTPUTS];
    uint16_t totals[POPWORD_SPOT_MOST_OUTPUTS];
    int32_t sharpness = 0;
    int32_t at_zero = 0;
    for (unsigned i = 0; i < outputs; i++) {
        int32_t weight =
            (weights[i] = group[GROUP_STATES * i + state % GROUP_STATES]) - POPWORD_ZONE_ZERO;
        sharpness += max_int(weight, -weight);
        at_zero += weight * POPWORD_ZONE_ZERO;
    }
    popword_clear(totals, embedding ? outputs * sizeof *totals : 0);
    row[ROW_SHARPNESS + third] = clamp_byte(16 * sharpness >> (head[0] & 15));
    row[ROW_RARITY + third] = activate(at_zero, head, POPWORD_ZONE_ZERO);
    uint32_t frames = 0;
    uint32_t scores = 0;
    do {
        uint8_t heard[POPWORD_SPOT_MOST_OUTPUTS];
        unsigned frame = min_u32(alignment->frames_left, alignment->frames - 1);
        if (alignment->frames_left && alignment->state == state) {
            frame = --alignment->frames_left;
            alignment->state -= popword_spot_step_at(alignment, frame, state);
            frames++;
        }
        popword_spot_heard_at(alignment, frame, heard);
        add_frame(alignment, frame, heard, sums, row);
        for (unsigned i = 0; embedding && i < outputs; i++) {
            totals[i] = (uint16_t)(totals[i] + heard[i] / 2);
        }
        if (alignment->phrase->by_direction) {
            popword_spot_blend(heard, 0, heard, outputs, heard);
        }
        unsigned score = activate(popword_spot_dot(weights, heard, outputs, 0), head, 0);
        scores += score;
        if (alignment->best_of_any) {
            uint32_t best = alignment->best_of_any[frame];
            uint8_t shortfall = clamp_byte((int32_t)(best + SHORTFALL_ZERO - score));
            sums->bests += best;
            sums->shortfalls += shortfall;
            row[ROW_MOST_SHORTFALL] = (uint8_t)max_u32(row[ROW_MOST_SHORTFALL], shortfall);
        }
        row[ROW_BEST_SCORE + third] = (uint8_t)max_u32(row[ROW_BEST_SCORE + third], score);
        row[ROW_WORST_SCORE] = (uint8_t)min_u32(row[ROW_WORST_SCORE], score);
    } while (alignment->frames_left && alignment->state == state);
    row[ROW_STATE_FRAMES + third] = popword_spot_log_of(frames);
    frames = max_u32(frames, 1);
    row[ROW_MEAN_SCORE + third] = mean_of(scores, frames);
    uint32_t share_q16 = embedding ? popword_spot_divide(2 << 16, frames) : 0;
    for (unsigned i = 0; embedding && i < outputs; i++) {
        embedding[i] = (uint8_t)(totals[i] * share_q16 >> 16);
    }
}

void popword_spot_next_row(popword_spot_alignment *alignment, bool with_embeddings, uint8_t *row) {
    const popword_spot_phrase *phrase = alignment->phrase;
    unsigned sound = --alignment->sounds_left;
    unsigned length = phrase->head[PHRASE_LENGTHS + sound];
    unsigned frames_before = alignment->frames_left;
    sound_sums sums;
    popword_clear(&sums, sizeof sums);
    popword_clear(row, ROW_INPUTS);
    row[ROW_WORST_SCORE] = row[ROW_LEAST_LEVEL] = UINT8_MAX;
    for (unsigned third = SOUND_STATES; third--;) { /* a short last sound repeats its last state */
        unsigned state = min_u32(SOUND_STATES * sound + third, phrase->head[PHRASE_STATES] - 1U);
        measure_state(alignment, phrase->first_state + state, &sums, row, third,
                      with_embeddings ? row + ROW_INPUTS + third * alignment->outputs : NULL);
    }
    row[ROW_FRAMES] = popword_spot_log_of(frames_before - alignment->frames_left);
    row[ROW_SPREAD] = mean_of(sums.spreads, sums.frames);
    row[ROW_PAUSE] = mean_of(sums.pauses, sums.frames);
    row[ROW_MEAN_LEVEL] = mean_of(sums.levels, sums.frames);
    row[ROW_IS_FIRST] = sound ? 0 : YES;
    row[ROW_IS_LAST] = sound + 1 == phrase->head[PHRASE_SOUNDS] ? YES : 0;
    if (alignment->best_of_any) {
        row[ROW_BEST_OF_ANY] = mean_of(sums.bests, sums.frames);
        row[ROW_MEAN_SHORTFALL] = mean_of(sums.shortfalls, sums.frames);
        return;
    }
    row[ROW_ENDS_WORD] = length & SOUND_ENDS_WORD ? YES : 0;
    row[ROW_IS_COMMAND] = phrase->wake ? 0 : YES;
    row[ROW_BY_DIRECTION] = phrase->by_direction ? YES : 0;
}
