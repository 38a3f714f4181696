/* Templates and the distance between them. docs/rom-format.md defines both.
 *
 * Scaling and overflow: costs are at most 255, so a path costs under 60 x 269 < POPWORD_DTW_FAR. */
#include "../stages.h"

enum { FRAMES = POPWORD_PATTERN_FRAMES, BAND = POPWORD_DTW_BAND, SKIP = POPWORD_DTW_SKIP };

#define ONES_2(n) n, (n) + 1, (n) + 1, (n) + 2
#define ONES_4(n) ONES_2(n), ONES_2((n) + 1), ONES_2((n) + 1), ONES_2((n) + 2)
#define ONES_6(n) ONES_4(n), ONES_4((n) + 1), ONES_4((n) + 1), ONES_4((n) + 2)
const uint8_t popword_ones_in[128] = {ONES_6(0), ONES_6(1)};

void popword_pack(const uint16_t *frames, uint8_t *packed) {
    uint32_t pending = 0;
    unsigned held = 0;
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        pending |= (uint32_t)frames[frame] << held;
        for (held += POPWORD_BANDS; held >= 8; held -= 8) {
            *packed++ = (uint8_t)pending;
            pending >>= 8;
        }
    }
    *packed = (uint8_t)pending;
}

void popword_unpack(const uint8_t *packed, uint16_t *frames) {
    /* Four frames fill seven bytes, and 30 frames end halfway through such a group. */
    for (const uint16_t *last = frames + FRAMES - 2;; frames += 4, packed += 7) {
        uint32_t low = read_u32(packed);
        frames[0] = (uint16_t)(low & 0x3FFF);
        frames[1] = (uint16_t)(low >> 14 & 0x3FFF);
        if (frames == last) {
            return;
        }
        uint32_t high = read_u32(packed + 3);
        frames[2] = (uint16_t)(high >> 4 & 0x3FFF);
        frames[3] = (uint16_t)(high >> 18);
    }
}

/* Turns cells of the previous row into this row's, in place. A row is stored by diagonal: a cell
 * comes from itself, from the next cell, which is above it, and from the one on its left. */
POPWORD_NOINLINE static void advance_cells(uint16_t *cell, const uint16_t *b, uint32_t frame,
                                           uint32_t step_cost, const uint16_t *end) {
    uint32_t left = cell[-1];
    uint32_t above = cell[0];
    do {
        uint32_t cost = popword_ones(frame ^ *b);
        uint32_t diagonal = above + cost;
        above = cell[1];
        left = min_u32(min_u32(left, above) + step_cost, diagonal) + cost;
        *cell++ = (uint16_t)left;
    } while (++b != end);
}

static bool none_below(const uint16_t *cell, uint32_t bound) {
    int left = 2 * BAND + 1;
    while (left && cell[left - 1] >= bound) {
        left--;
    }
    return !left;
}

uint32_t popword_dtw(const uint16_t *a, const uint16_t *b, uint32_t step_cost, uint32_t skip_cost,
                     uint32_t bound) {
    uint16_t cells[2 * BAND + 3];
    uint16_t *centre = cells + BAND + 1; /* centre[j - i] is cell (i, j) */
    for (int k = -BAND - 1; k <= BAND + 1; k++) {
        centre[k] = (uint16_t)(k >= 0 && k <= SKIP ? (uint32_t)k * skip_cost : POPWORD_DTW_FAR);
    }
    int i = 0;
    for (; i < BAND; i++) {
        if (i < SKIP) {
            centre[-i - 1] = (uint16_t)((uint32_t)(i + 1) * skip_cost);
        }
        advance_cells(centre - i, b, a[i], step_cost, b + i + BAND + 1);
    }
    for (; i < FRAMES - BAND; i++) {
        advance_cells(centre - BAND, b + i - BAND, a[i], step_cost, b + i + BAND + 1);
        /* Every path crosses this row, and costs only grow. */
        if (centre[0] >= bound && none_below(centre - BAND, bound)) {
            return bound;
        }
    }
    uint32_t best = POPWORD_DTW_FAR;
    for (; i < FRAMES; i++) {
        advance_cells(centre - BAND, b + i - BAND, a[i], step_cost, b + FRAMES);
        int rows_left = FRAMES - 1 - i; /* at most SKIP */
        best = min_u32(best, centre[rows_left] + (uint32_t)rows_left * skip_cost);
    }
    for (int k = 1; k <= SKIP; k++) {
        best = min_u32(best, centre[-k] + (uint32_t)k * skip_cost);
    }
    return best;
}

uint32_t popword_match(const uint8_t *rom, const uint16_t *bits, const uint8_t *record,
                       uint32_t bound) {
    uint16_t frames[FRAMES];
    popword_unpack(record + RECORD_BITS, frames);
    uint32_t handicap = record[RECORD_HANDICAP];
    bound = max_u32(bound, handicap) - handicap;
    return handicap + popword_dtw(bits, frames, rom[ROM_STEP_COST], rom[ROM_SKIP_COST], bound);
}
