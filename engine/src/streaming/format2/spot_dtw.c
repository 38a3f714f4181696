/* DTW on a stream. Each of a template's frames meets one input frame. From one to the next the
 * input advances by 1, or at a step cost by 2 or by 0, but never by 0 twice running.
 *
 * Scaling and overflow: costs saturate at POPWORD_SPOT_FAR, far above any threshold. */
#include "spot_format2.h"

enum { FRAMES = POPWORD_PATTERN_FRAMES, GROUP_FRAMES = 4, GROUP_BYTES = 7 };

#define DIFFERING(bits) (uint8_t)(popword_ones_in[(bits)&127] + popword_ones_in[(bits) >> 7 & 127])

/* Four frames fill seven bytes, and the template ends halfway through such a group. */
POPWORD_NOINLINE static void count_differing(const uint8_t *packed, uint32_t code, uint8_t *costs) {
    code |= code << POPWORD_BANDS;
    for (const uint8_t *last = costs + FRAMES - 2;; costs += GROUP_FRAMES, packed += GROUP_BYTES) {
        uint32_t two = read_u32(packed) ^ code;
        costs[0] = DIFFERING(two);
        costs[1] = DIFFERING(two >> POPWORD_BANDS);
        if (costs == last) {
            return;
        }
        two = read_u32(packed + 3) >> 4 ^ code;
        costs[2] = DIFFERING(two);
        costs[3] = DIFFERING(two >> POPWORD_BANDS);
    }
}

/* A path reaches frame `at` from the frame before in one of the last two columns, or it stays on
 * this input, after the frame before has just `reached` it. */
#define ADVANCE(at)                                                                                \
    cost = costs[at];                                                                              \
    stayed = reached + step_cost;                                                                  \
    reached = min_u32(last, before[at] + step_cost);                                               \
    before[at] = (uint8_t)last;                                                                    \
    last = paths[(at) + 1];                                                                        \
    paths[(at) + 1] = (uint8_t)min_u32(min_u32(reached, stayed) + cost, POPWORD_SPOT_FAR);         \
    reached += cost

POPWORD_NOINLINE static void advance_column(uint8_t *paths, const uint8_t *costs,
                                            uint32_t step_cost) {
    const uint8_t *end = costs + FRAMES;
    uint8_t *before = paths + COLUMN_BYTES;
    uint32_t reached = POPWORD_SPOT_FAR;
    uint32_t last = 0;
    uint32_t cost = 0;
    uint32_t stayed = 0;
    do {
        ADVANCE(0);
        ADVANCE(1);
        ADVANCE(2);
        ADVANCE(3);
        ADVANCE(4);
        paths += 5;
        before += 5;
        costs += 5;
    } while (costs != end);
}

unsigned popword_spot_advance(uint8_t *paths, const uint8_t *packed, unsigned code,
                              unsigned step_cost) {
    uint8_t costs[FRAMES];
    count_differing(packed, code, costs);
    advance_column(paths, costs, step_cost);
    return paths[FRAMES];
}
