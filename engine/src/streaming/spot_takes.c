/* Takes in format 3. A take is the directions of its embeddings, one for every 40 ms, and a word's
 * phrase is the mean of its takes along their DTW paths. Directions serve as a state's weights as
 * they are, so a state's score is the cosine of an angle, less the ROM's handicap.
 *
 * Scaling and overflow: a direction has the length LENGTH around POPWORD_ZONE_ZERO, so the product
 * of two, less SHIFT bits, is 81 times their cosine. Sums that are normalised stay below 2^11. */
#include "spot_stages.h"

enum { LENGTH = 144, SHIFT = 8, ALIKE = LENGTH * LENGTH >> SHIFT };
enum { ROWS = POPWORD_SPOT_TAKE_ROWS, LEAST_ROWS = 4, PART_ROWS = 3, MOST_WEIGHT = 7 };
enum { BEND_COST = 8, UNREACHED = -20000, NEEDED_DISTANCE_Q16 = 32 << 16 };
enum { LEAST_WAKE_ROWS = 13, NEW_SOUND = ALIKE / 2, LEAST_WAKE_SOUNDS = 5 };

static void normalise(const int16_t *values, unsigned count, uint8_t *direction) {
    uint32_t squares = 1;
    for (unsigned i = 0; i < count; i++) {
        squares += (uint32_t)(values[i] * values[i]);
    }
    uint32_t length = 0;
    for (uint32_t bit = 1U << 14; bit; bit >>= 1) {
        length |= (length | bit) * (length | bit) <= squares ? bit : 0;
    }
    int32_t gain_q12 = (int32_t)popword_spot_divide(LENGTH << 12, length);
    for (unsigned i = 0; i < count; i++) {
        direction[i] = clamp_byte(((values[i] * gain_q12 + 2048) >> 12) + POPWORD_ZONE_ZERO);
    }
}

/* The direction of `weight` times `first` plus `second`. `out` may be either. */
static void blend(const uint8_t *first, int weight, const uint8_t *second, unsigned count,
                  uint8_t *out) {
    int16_t sums[POPWORD_SPOT_MOST_OUTPUTS];
    for (unsigned i = 0; i < count; i++) {
        sums[i] = (int16_t)(weight * first[i] + second[i] - (weight + 1) * POPWORD_ZONE_ZERO);
    }
    normalise(sums, count, out);
}

static int likeness(const uint8_t *a, const uint8_t *b, unsigned count) {
    int sum = 0;
    for (unsigned i = 0; i < count; i++) {
        sum += (a[i] - POPWORD_ZONE_ZERO) * (b[i] - POPWORD_ZONE_ZERO);
    }
    return sum >> SHIFT;
}

uint32_t popword_spot_divide(uint32_t dividend, uint32_t divisor) {
    uint32_t quotient = 0;
    for (unsigned bit = 32; bit--;) {
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient |= (uint32_t)1 << bit;
        }
    }
    return quotient;
}

const uint8_t *popword_spot_direction(popword_spotter *spotter) {
    popword_spot_encoder *encoder = &spotter->encoder;
    uint8_t *direction = encoder->embedding + encoder->outputs;
    if (!encoder->has_direction) {
        blend(encoder->embedding, 0, encoder->embedding, encoder->outputs, direction);
        encoder->has_direction = true;
    }
    return direction;
}

static uint8_t *ring_row(const popword_spotter *spotter, uint32_t frame) {
    return spotter->take + (ROWS + frame / 4 % ROWS) * spotter->encoder.outputs;
}

void popword_spot_note_direction(popword_spotter *spotter) {
    uint32_t frame = spotter->engine.endpointer.frame;
    uint8_t *row = ring_row(spotter, frame);
    blend(row, (int)(frame / 2 & 1), popword_spot_direction(spotter), spotter->encoder.outputs,
          row);
}

bool popword_spot_keep_directions(popword_spotter *spotter) {
    const popword_utterance *take = &spotter->engine.utterance;
    uint32_t margin = spotter->rom.image[ROM_MARGIN_FRAMES];
    uint32_t first = take->start + 2U * spotter->settings[SPOT_LAG] + margin;
    uint32_t held = spotter->engine.endpointer.frame / 4 - first / 4;
    uint32_t length = take->end - take->start;
    if (held >= ROWS || length < 2 * margin) {
        return false;
    }
    spotter->take_rows = (uint8_t)min_u32((length - 2 * margin) / 4 + 2, held);
    for (unsigned row = 0; spotter->take && row < spotter->take_rows; row++) {
        popword_copy(spotter->take + row * spotter->encoder.outputs,
                     ring_row(spotter, first + 4 * row), spotter->encoder.outputs);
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

/* Meets each state with one of the take's rows, which advance by 0, 1 or 2. Returns the sum of
 * their likenesses. */
static int32_t align(const popword_spotter *spotter, const uint8_t *layer, unsigned states,
                     uint8_t *met) {
    unsigned outputs = spotter->encoder.outputs;
    uint8_t *steps = spotter->take + 2 * ROWS * outputs;
    uint8_t direction[POPWORD_SPOT_MOST_OUTPUTS];
    int16_t best[ROWS];
    popword_clear(steps, ROWS * ROWS / 4);
    popword_clear(best, sizeof best);
    for (unsigned state = 0; state < states; state++) {
        read_state(layer, state, outputs, direction);
        for (unsigned row = spotter->take_rows; row--;) {
            int top = state ? best[row] - BEND_COST : row < PART_ROWS ? 0 : UNREACHED;
            unsigned step = 0;
            for (unsigned by = 1; state && by <= min_u32(2, row); by++) {
                int sum = best[row - by] - BEND_COST * (by == 2);
                step = sum > top ? by : step;
                top = max_int(top, sum);
            }
            best[row] =
                (int16_t)(top + likeness(direction, spotter->take + row * outputs, outputs));
            steps[(state * ROWS + row) / 4] |= (uint8_t)(step << row % 4 * 2);
        }
    }
    unsigned row = spotter->take_rows - 1U;
    for (unsigned other = spotter->take_rows - (unsigned)PART_ROWS; other < spotter->take_rows;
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
    for (unsigned row = 0; row < spotter->take_rows && sounds < LEAST_WAKE_SOUNDS; row++) {
        bool is_new = true;
        for (unsigned sound = 0; sound < sounds; sound++) {
            is_new &= likeness(spotter->take + firsts[sound] * outputs,
                               spotter->take + row * outputs, outputs) < NEW_SOUND;
        }
        firsts[sounds] = (uint8_t)row;
        sounds += is_new;
    }
    return sounds;
}

popword_status popword_spot_judge_take(const popword_spotter *spotter, bool wake) {
    if (spotter->take_rows < (wake ? (int)LEAST_WAKE_ROWS : (int)LEAST_ROWS)) {
        return POPWORD_REFUSED_SHORT;
    }
    return wake && count_sounds(spotter) < LEAST_WAKE_SOUNDS ? POPWORD_REFUSED_COMMON : POPWORD_OK;
}

/* The threshold is the ROM's, so the scale is what sets the evidence that the phrase needs. */
void popword_spot_start_phrase(const popword_spotter *spotter, uint8_t *record, uint8_t *layer) {
    unsigned states = record[PHRASE_STATES] = spotter->take_rows;
    const uint8_t *need =
        spotter->rules + (record[RECORD_WAKE] ? RULE_WAKE_NEED : RULE_COMMAND_NEED);
    uint32_t needed = 2U * need[0] + (need[1] * states >> 2);
    write_u16(record + PHRASE_SCALE_Q16,
              min_u32(popword_spot_divide(NEEDED_DISTANCE_Q16, needed), UINT16_MAX));
    for (unsigned left = states; left; left -= min_u32(left, PART_ROWS)) {
        record[PHRASE_LENGTHS + record[PHRASE_PARTS]++] = (uint8_t)min_u32(left, PART_ROWS);
    }
    popword_clear(layer, dense_bytes(spotter->encoder.outputs, phrase_units(record)));
    for (unsigned state = 0; state < states; state++) {
        write_state(spotter, layer, state, spotter->take + state * spotter->encoder.outputs);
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
        blend(direction, weight, spotter->take + met[state] * outputs, outputs, direction);
        write_state(spotter, layer, state, direction);
    }
    record[RECORD_TAKES] = (uint8_t)(weight + 1);
    return POPWORD_OK;
}
