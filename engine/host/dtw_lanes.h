/* popword_dtw with one template in each 16-bit lane. The including file defines KERNEL, TARGET,
 * LANES, the type `lanes`, and load, store, splat, add, least and differing_bits on it. */

enum { FRAMES = POPWORD_PATTERN_FRAMES, BAND = POPWORD_DTW_BAND, SKIP = POPWORD_DTW_SKIP };

enum { COLUMNS = FRAMES + 2 * BAND, HALVES = 128, ROWS_WORTH_A_TABLE = 96 };

/* Each column's cost against every value of a frame's low 7 bits, and then of its high 7. A cell
 * then takes two loads and an add. The table is about 300 KB. */
TARGET static inline void tabulate(lanes *table, const uint16_t *columns) {
    for (unsigned column = 0; column < COLUMNS; column++) {
        uint16_t low[LANES];
        uint16_t high[LANES];
        for (unsigned lane = 0; lane < LANES; lane++) {
            low[lane] = columns[column * LANES + lane] % HALVES;
            high[lane] = columns[column * LANES + lane] / HALVES;
        }
        for (unsigned value = 0; value < HALVES; value++) {
            table[value * COLUMNS + column] = differing_bits(splat(value), load(low));
            table[(HALVES + value) * COLUMNS + column] = differing_bits(splat(value), load(high));
        }
    }
}

/* `columns` has BAND spare frames at each end, so that every row has the same nine cells and they
 * all stay in registers. A cell outside the matrix is never on the way to one inside it, except
 * in column -1, which is set apart. */
TARGET __attribute__((always_inline)) static inline lanes
align_lanes(const uint16_t *a, const uint16_t *columns, const lanes *table, bool tabulated,
            unsigned step_cost, unsigned skip_cost) {
    const lanes far = splat(POPWORD_DTW_FAR);
    const lanes step = splat(step_cost);
    lanes cells[2 * BAND + 2];
    lanes best = far;
    for (int k = -BAND; k <= BAND + 1; k++) {
        cells[k + BAND] = k >= 0 && k <= SKIP ? splat((unsigned)k * skip_cost) : far;
    }
#pragma GCC unroll 30
    for (int i = 0; i < FRAMES; i++) {
        const lanes frame = splat(a[i]);
        const lanes *low = table + a[i] % HALVES * COLUMNS + i;
        const lanes *high = table + (HALVES + a[i] / HALVES) * COLUMNS + i;
        lanes left = far;
#pragma GCC unroll 9
        for (int k = 0; k <= 2 * BAND; k++) {
            lanes cost = tabulated
                             ? add(low[k], high[k])
                             : differing_bits(frame, load(columns + (ptrdiff_t)(i + k) * LANES));
            lanes sideways = k == 0 ? cells[1] : k == 2 * BAND ? left : least(left, cells[k + 1]);
            left = add(least(add(sideways, step), add(cells[k], cost)), cost);
            if (k < BAND && i + k < BAND) {
                bool skipped = i + k == BAND - 1 && i < SKIP;
                left = skipped ? splat((unsigned)(i + 1) * skip_cost) : far;
            }
            cells[k] = left;
        }
#pragma GCC unroll 4
        for (int k = 0; k <= SKIP; k++) {
            if (i == FRAMES - 1 - k) {
                best = least(best, add(cells[BAND + k], splat((unsigned)k * skip_cost)));
            }
        }
    }
    for (int k = 1; k <= SKIP; k++) {
        best = least(best, add(cells[BAND - k], splat((unsigned)k * skip_cost)));
    }
    return best;
}

TARGET void KERNEL(const uint16_t *a, size_t a_count, const uint16_t *b, size_t b_count,
                   unsigned step_cost, unsigned skip_cost, uint16_t *out) {
    lanes table[2 * HALVES * COLUMNS];
    for (size_t first = 0; first < b_count; first += LANES) {
        size_t used = b_count - first < LANES ? b_count - first : LANES;
        uint16_t columns[COLUMNS * LANES] = {0};
        for (size_t lane = 0; lane < used; lane++) {
            for (size_t frame = 0; frame < FRAMES; frame++) {
                columns[(frame + BAND) * LANES + lane] = b[(first + lane) * FRAMES + frame];
            }
        }
        bool tabulated = a_count >= ROWS_WORTH_A_TABLE;
        if (tabulated) {
            tabulate(table, columns);
        }
        for (size_t row = 0; row < a_count; row++) {
            uint16_t distances[LANES];
            uint16_t *to = out + row * b_count + first;
            store(used == LANES ? to : distances,
                  tabulated
                      ? align_lanes(a + row * FRAMES, columns, table, true, step_cost, skip_cost)
                      : align_lanes(a + row * FRAMES, columns, table, false, step_cost, skip_cost));
            if (used != LANES) {
                popword_copy(to, distances, used * sizeof *to);
            }
        }
    }
}
