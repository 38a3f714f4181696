/* Takes in format 4. A take is the directions of its embeddings, one for every 40 ms, and a word's
 * phrase is the mean of its takes along their DTW paths. Directions serve as a state's weights as
 * they are, so a state's score is the cosine of an angle, less the ROM's handicap.
 *
 * Scaling and overflow: the product of two directions, less SHIFT bits, is 81 times their cosine.
 */
#include "spot_stages.h"

enum { SHIFT = 8, ALIKE = DIRECTION_LENGTH * DIRECTION_LENGTH >> SHIFT };
enum { ROWS = POPWORD_SPOT_TAKE_ROWS, LEAST_ROWS = 4, LOOSE_ROWS = 3, MOST_WEIGHT = 7 };
enum { BEND_COST = 8, UNREACHED = -20000 };
enum { LEAST_WAKE_ROWS = 13, NEW_SOUND = ALIKE / 2, LEAST_WAKE_SOUNDS = 5 };

static int likeness(const uint8_t *a, const uint8_t *b, unsigned count) {
    return (int)(popword_spot_dot(a, b, count, POPWORD_ZONE_ZERO) >> SHIFT);
}

static uint8_t *ring_row(const popword_spot_take *take, unsigned outputs, uint32_t row) {
    return take->directions + (ROWS + row % ROWS) * outputs;
}

void popword_spot_follow_take(popword_spot_take *take, popword_spot_frame *frame) {
    uint8_t *row = ring_row(take, frame->outputs, frame->count / 2);
    popword_spot_blend(row, (int)(frame->count & 1), popword_spot_direction(frame), frame->outputs,
                       row);
}

bool popword_spot_cut_take(popword_spot_take *take, const popword_spot_frame *frame, uint32_t first,
                           uint32_t length) {
    uint32_t held = 2 * (frame->count + 1) / 4 - first / 4;
    if (held >= ROWS) {
        return false;
    }
    take->rows = (uint8_t)min_u32(length / 4 + 2, held);
    for (unsigned row = 0; row < take->rows; row++) {
        popword_copy(take->directions + row * frame->outputs,
                     ring_row(take, frame->outputs, first / 4 + row), frame->outputs);
    }
    return true;
}

static uint32_t group_at(unsigned state, unsigned outputs) {
    return dense_bytes(outputs, state & ~7U);
}

static void read_state(const uint8_t *layer, unsigned state, unsigned outputs, uint8_t *direction) {
    for (unsigned i = 0; i < outputs; i++) {
        direction[i] = layer[group_at(state, outputs) + GROUP_STATES * i + state % 8];
    }
}

static void write_state(const popword_spotter *spotter, uint8_t *layer, unsigned state,
                        const uint8_t *direction) {
    unsigned outputs = spotter->encoder.outputs;
    uint8_t *group = layer + group_at(state, outputs);
    int32_t sum = 0;
    for (unsigned i = 0; i < outputs; i++) {
        sum += (group[GROUP_STATES * i + state % 8] = direction[i]) - POPWORD_ZONE_ZERO;
    }
    int32_t bias = ZERO_GAIN - spotter->rom.image[ROM_ENROL_HANDICAP];
    bias -= sum * POPWORD_ZONE_ZERO >> SHIFT;
    write_u16(group + GROUP_STATES * outputs + HEAD_BYTES * (state % 8),
              (uint32_t)(bias * 16 + SHIFT));
}

void popword_spot_convert_phrase(const popword_spotter *spotter, uint8_t *layer, unsigned states) {
    unsigned outputs = spotter->encoder.outputs;
    for (unsigned state = 0; state < states; state++) {
        uint8_t earlier[POPWORD_SPOT_MOST_OUTPUTS];
        uint8_t direction[POPWORD_SPOT_MOST_OUTPUTS];
        read_state(layer, state, outputs, earlier);
        popword_spot_apply(&spotter->kernels, spotter->predecessor + PREDECESSOR_MAP, earlier,
                           outputs, direction, outputs);
        popword_spot_blend(direction, 0, direction, outputs, direction);
        write_state(spotter, layer, state, direction);
    }
}

/* Meets each state with one of the take's rows, which advance by 0, 1 or 2. Returns the sum of
 * their likenesses. */
static int32_t align(const popword_spotter *spotter, const uint8_t *layer, unsigned states,
                     uint8_t *met) {
    unsigned outputs = spotter->encoder.outputs;
    uint8_t *steps = spotter->take.directions + 2 * ROWS * outputs;
    uint8_t direction[POPWORD_SPOT_MOST_OUTPUTS];
    int16_t best[ROWS];
    popword_clear(steps, ROWS * ROWS / 4);
    popword_clear(best, sizeof best);
    for (unsigned state = 0; state < states; state++) {
        read_state(layer, state, outputs, direction);
        for (unsigned row = spotter->take.rows; row--;) {
            int top = state ? best[row] - BEND_COST : row < LOOSE_ROWS ? 0 : UNREACHED;
            unsigned step = 0;
            for (unsigned by = 1; state && by <= min_u32(2, row); by++) {
                int sum = best[row - by] - BEND_COST * (by == 2);
                step = sum > top ? by : step;
                top = max_int(top, sum);
            }
            best[row] =
                (int16_t)(top +
                          likeness(direction, spotter->take.directions + row * outputs, outputs));
            steps[(state * ROWS + row) / 4] |= (uint8_t)(step << row % 4 * 2);
        }
    }
    unsigned row = spotter->take.rows - 1U;
    for (unsigned other = spotter->take.rows - (unsigned)LOOSE_ROWS; other < spotter->take.rows;
         other++) {
        row = best[other] > best[row] ? other : row;
    }
    int32_t sum = best[row];
    while (states--) {
        met[states] = (uint8_t)row;
        row -= steps[(states * ROWS + row) / 4] >> row % 4 * 2 & 3;
    }
    return sum;
}

/* How many sounds the take has that are unlike each of those before them. */
static unsigned count_sounds(const popword_spotter *spotter) {
    unsigned outputs = spotter->encoder.outputs;
    uint8_t firsts[LEAST_WAKE_SOUNDS];
    unsigned sounds = 0;
    for (unsigned row = 0; row < spotter->take.rows && sounds < LEAST_WAKE_SOUNDS; row++) {
        bool is_new = true;
        for (unsigned sound = 0; sound < sounds; sound++) {
            is_new &= likeness(spotter->take.directions + firsts[sound] * outputs,
                               spotter->take.directions + row * outputs, outputs) < NEW_SOUND;
        }
        firsts[sounds] = (uint8_t)row;
        sounds += is_new;
    }
    return sounds;
}

popword_status popword_spot_judge_take(const popword_spotter *spotter, bool wake) {
    if (spotter->take.rows < (wake ? (int)LEAST_WAKE_ROWS : (int)LEAST_ROWS)) {
        return POPWORD_REFUSED_SHORT;
    }
    return wake && count_sounds(spotter) < LEAST_WAKE_SOUNDS ? POPWORD_REFUSED_COMMON : POPWORD_OK;
}

void popword_spot_start_phrase(const popword_spotter *spotter, uint8_t *record, uint8_t *layer) {
    unsigned states = record[PHRASE_STATES] = spotter->take.rows;
    for (unsigned left = states; left; left -= min_u32(left, SOUND_STATES)) {
        record[PHRASE_LENGTHS + record[PHRASE_SOUNDS]++] = (uint8_t)min_u32(left, SOUND_STATES);
    }
    popword_clear(layer, dense_bytes(spotter->encoder.outputs, phrase_units(record)));
    for (unsigned state = 0; state < states; state++) {
        write_state(spotter, layer, state,
                    spotter->take.directions + state * spotter->encoder.outputs);
    }
}

popword_status popword_spot_add_take(const popword_spotter *spotter, uint8_t *record,
                                     uint8_t *layer) {
    unsigned outputs = spotter->encoder.outputs;
    unsigned states = record[PHRASE_STATES];
    uint8_t met[ROWS];
    if (align(spotter, layer, states, met) <
        (int32_t)(read_u16(spotter->rom.image + ROM_ENROL_SPREAD) * states)) {
        return POPWORD_REFUSED_UNLIKE;
    }
    int weight = min_int(record[RECORD_TAKES], MOST_WEIGHT);
    for (unsigned state = 0; state < states; state++) {
        uint8_t direction[POPWORD_SPOT_MOST_OUTPUTS];
        read_state(layer, state, outputs, direction);
        popword_spot_blend(direction, weight, spotter->take.directions + met[state] * outputs,
                           outputs, direction);
        write_state(spotter, layer, state, direction);
    }
    record[RECORD_TAKES] = (uint8_t)(weight + 1);
    return POPWORD_OK;
}
