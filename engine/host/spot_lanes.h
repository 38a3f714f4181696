/* The spotter's kernels in vectors. The including file defines TARGET and KERNELS, and the compiler
 * makes AVX2, NEON or WebAssembly of the same source. It also defines, on bytes: WIDEN, a
 * saturating ADD, LEAST, and MOVE_UP by one lane; and SETTLE_LANES, as POPWORD_SETTLE. engine/src
 * has the plain forms that these must equal. */

typedef uint8_t u8x16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint16_t u16x16 __attribute__((vector_size(32)));
typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef uint64_t u64x4 __attribute__((vector_size(32)));
typedef uint64_t loose_u64 __attribute__((aligned(1), may_alias));

#include "filter_lanes.h"

enum { MOST_GROUPS = 6 };

/* Sums 16 units in each of `groups`, in registers. The last group may read 8 bytes past its row,
 * which are the next row's or the heads. */
TARGET __attribute__((always_inline)) static inline void
weigh(const uint8_t *layer, const uint8_t *in, const uint8_t *live, size_t count, unsigned units,
      unsigned groups, int32_t *sums) {
    u32x8 both[MOST_GROUPS] = {{0}};
    u32x8 odd[MOST_GROUPS] = {{0}};
    for (size_t i = 0; i < count; i++) {
        const u8x16 *row = (const u8x16 *)(layer + live[i] * units);
        uint16_t value = in[live[i]];
#pragma GCC unroll 6
        for (unsigned group = 0; group < groups; group++) {
            u32x8 products = (u32x8)(WIDEN(row[group]) * value);
            both[group] += products;
            odd[group] += products >> 16;
        }
    }
#pragma GCC unroll 6
    for (unsigned group = 0; group < groups; group++) {
        u32x8 even = both[group] - (odd[group] << 16);
        for (unsigned lane = 0; lane < 8; lane++) {
            sums[16 * group + 2 * lane] = (int32_t)even[lane];
            sums[16 * group + 2 * lane + 1] = (int32_t)odd[group][lane];
        }
    }
}

/* A group of states, whose inputs are seldom 0. Two inputs' rows fill a vector. */
TARGET static void score_group(const uint8_t *restrict layer, const uint8_t *in, unsigned inputs,
                               uint8_t *restrict out) {
    u32x8 both = {0};
    u32x8 odd = {0};
    int32_t offset = 0;
    for (size_t i = 0; i < inputs; i += 2) {
        u32x8 pair = (u32x8){0} + (uint32_t)(in[i] | in[i + 1] << 16);
        u16x16 values = __builtin_shufflevector((u16x16)pair, (u16x16)pair, 0, 0, 0, 0, 0, 0, 0, 0,
                                                9, 9, 9, 9, 9, 9, 9, 9);
        u32x8 products = (u32x8)(WIDEN(*(const u8x16 *)(layer + GROUP_STATES * i)) * values);
        both += products;
        odd += products >> 16;
        offset += in[i] + in[i + 1];
    }
    u32x8 even = both - (odd << 16);
    const uint8_t *heads = layer + inputs * GROUP_STATES;
    for (size_t unit = 0; unit < GROUP_STATES; unit++) {
        uint32_t sum =
            unit % 2 ? odd[unit / 2] + odd[4 + unit / 2] : even[unit / 2] + even[4 + unit / 2];
        out[unit] = activate((int32_t)sum - offset * POPWORD_ZONE_ZERO, heads + HEAD_BYTES * unit,
                             out[unit]);
    }
}

TARGET static void dense(const uint8_t *restrict layer, const uint8_t *in, unsigned inputs,
                         uint8_t *restrict out, unsigned units, void *scratch) {
    uint8_t live[POPWORD_SPOT_MOST_WIDTH];
    size_t count = 0;
    (void)scratch;
    if (units == GROUP_STATES && inputs % 2 == 0) {
        score_group(layer, in, inputs, out);
        return;
    }
    int32_t offset = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < inputs; i++) {
        live[count] = (uint8_t)i;
        count += in[i] != 0;
    }
    for (unsigned i = 0; i < inputs; i++) {
        offset += in[i] * POPWORD_ZONE_ZERO;
    }
    int32_t sums[POPWORD_SPOT_MOST_WIDTH];
    for (unsigned done = 0; done < units;) {
        unsigned groups = min_u32((units - done + 15) / 16, MOST_GROUPS);
        groups -= groups == 4; /* each count is a loop of its own, which fills the registers */
        if (groups == 6) {
            weigh(layer + done, in, live, count, units, 6, sums + done);
        } else if (groups == 5) {
            weigh(layer + done, in, live, count, units, 5, sums + done);
        } else if (groups == 3) {
            weigh(layer + done, in, live, count, units, 3, sums + done);
        } else if (groups == 2) {
            weigh(layer + done, in, live, count, units, 2, sums + done);
        } else {
            weigh(layer + done, in, live, count, units, 1, sums + done);
        }
        done += 16 * groups;
    }
    const uint8_t *heads = layer + inputs * units;
    for (size_t unit = 0; unit < units; unit++) {
        out[unit] = activate(sums[unit] - offset, heads + HEAD_BYTES * unit, out[unit]);
    }
}

TARGET static void depthwise(const uint8_t *restrict layer, const uint8_t *restrict now,
                             const uint8_t *restrict earlier, uint8_t *restrict earliest,
                             uint8_t *restrict out, unsigned units) {
    for (size_t unit = 0; unit < units; unit++) {
        const int8_t *taps = (const int8_t *)layer + DEPTHWISE_BYTES * unit;
        int32_t sum = taps[0] * earliest[unit] + taps[1] * earlier[unit] + taps[2] * now[unit];
        out[unit] = clamp_byte((sum >> DEPTHWISE_SHIFT) + 4 * taps[3]);
        earliest[unit] = now[unit];
    }
}

/* Of 16 frames. The last load reads 4 bytes past the template, where a name or a CRC follows. */
TARGET static inline u8x16 differing_bits(const uint8_t *packed, uint16_t code) {
    u64x4 sevens = {*(const loose_u64 *)packed, *(const loose_u64 *)(packed + 7),
                    *(const loose_u64 *)(packed + 14), *(const loose_u64 *)(packed + 21)};
    const uint64_t mask = CODE_MASK;
    u16x16 bits = code ^ (u16x16)((sevens & mask) | (sevens << 2 & mask << 16) |
                                  (sevens << 4 & mask << 32) | (sevens << 6 & mask << 48));
    bits -= bits >> 1 & 0x5555;
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    bits = (bits + (bits >> 4)) & 0x0F0F;
    return __builtin_convertvector(bits + (bits >> 8), u8x16);
}

TARGET static unsigned advance(uint8_t *paths, const uint8_t *packed, unsigned code,
                               unsigned step_cost) {
    u8x16 *last = (u8x16 *)paths;
    u8x16 *before = (u8x16 *)(paths + COLUMN_BYTES);
    const u8x16 zero = {0};
    const u8x16 step = zero + (uint8_t)step_cost;
    u8x16 reached = ~zero;
    u8x16 best = zero;
    for (unsigned half = 0; half < 2; half++) {
        u8x16 cost = differing_bits(packed + 28 * half, (uint16_t)code);
        u8x16 earlier_reached = reached;
        u8x16 earlier_best = best;
        reached = ADD(LEAST(last[half], ADD(before[half], step)), cost);
        best = LEAST(reached, ADD(ADD(MOVE_UP(earlier_reached, reached), step), cost));
        before[half] = last[half];
        last[half] = MOVE_UP(earlier_best, best);
    }
    return paths[POPWORD_PATTERN_FRAMES];
}

const popword_spot_kernels KERNELS = {filter, dense, depthwise, advance, NULL};
