/* The path behind popword_dtw's distance, for training and for pictures. */
#include "kernels.h"

enum { FRAMES = POPWORD_PATTERN_FRAMES, BAND = POPWORD_DTW_BAND, SKIP = POPWORD_DTW_SKIP };

typedef uint32_t cost_matrix[FRAMES + 1][FRAMES + 2]; /* [i][j]: i frames of a and j of b used */

static uint32_t differing_bits(uint32_t a, uint32_t b) {
    uint32_t bits = a ^ b;
    bits -= bits >> 1 & 0x5555;
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    bits = (bits + (bits >> 4)) & 0x0F0F;
    return (bits + (bits >> 8)) & 31;
}

static void accumulate(cost_matrix total, const uint16_t *a, const uint16_t *b,
                       uint32_t step_cost) {
    for (int i = 1; i <= FRAMES; i++) {
        int last = i + BAND < FRAMES ? i + BAND : FRAMES;
        int first = i > BAND ? i - BAND : 1;
        uint32_t left = total[i][first - 1];
        for (int j = first; j <= last; j++) {
            uint32_t cost = differing_bits(a[i - 1], b[j - 1]);
            uint32_t above = min_u32(total[i - 1][j] + step_cost, total[i - 1][j - 1] + cost);
            left = min_u32(left + step_cost, above) + cost;
            total[i][j] = left;
        }
    }
}

static void walk_back(cost_matrix total, const uint16_t *a, const uint16_t *b, uint32_t skip_cost,
                      uint8_t *path) {
    int i = FRAMES;
    int j = FRAMES;
    uint32_t best = total[i][j];
    for (int k = -SKIP; k <= SKIP; k++) {
        int row = k < 0 ? FRAMES + k : FRAMES;
        int column = k > 0 ? FRAMES - k : FRAMES;
        uint32_t cost = total[row][column] + (uint32_t)(2 * FRAMES - row - column) * skip_cost;
        if (cost < best) {
            best = cost;
            i = row;
            j = column;
        }
    }
    while (i && j) {
        bool diagonal = total[i][j] == total[i - 1][j - 1] + 2 * differing_bits(a[i - 1], b[j - 1]);
        bool up = total[i - 1][j] <= total[i][j - 1];
        *path++ = (uint8_t)(i - 1);
        *path++ = (uint8_t)(j - 1);
        *path++ = diagonal ? 2 : 1;
        i -= diagonal || up;
        j -= diagonal || !up;
    }
}

void popword_batch_paths(const uint16_t *a, const uint16_t *b, const int32_t *pairs, size_t count,
                         unsigned step_cost, unsigned skip_cost, uint8_t *paths) {
    cost_matrix total;
    for (unsigned i = 0; i <= FRAMES; i++) {
        for (unsigned j = 0; j <= FRAMES + 1; j++) {
            total[i][j] = i * j == 0 && i + j <= SKIP ? (i + j) * skip_cost : POPWORD_DTW_FAR;
        }
    }
    popword_clear(paths, count * POPWORD_PATH_CELLS * 3);
    for (size_t pair = 0; pair < count; pair++) {
        const uint16_t *first = a + (ptrdiff_t)pairs[2 * pair] * FRAMES;
        const uint16_t *second = b + (ptrdiff_t)pairs[2 * pair + 1] * FRAMES;
        accumulate(total, first, second, step_cost);
        walk_back(total, first, second, skip_cost, paths + pair * POPWORD_PATH_CELLS * 3);
    }
}
