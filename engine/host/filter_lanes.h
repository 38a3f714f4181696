/* popword_filter_frame in vectors, as a part of spot_lanes.h. Each band of a rate has a lane. A
 * resonator must wait for its last output, so the lower rates run while the highest one waits. */

typedef int32_t i32x8 __attribute__((vector_size(32)));

/* The bands from `first` on, with the samples that they have yet to take. */
typedef struct {
    u32x8 a1, a2, older, newer, sum;
    const int32_t *samples;
    unsigned left, first, lanes;
} resonators;

TARGET POPWORD_INLINE resonators gather(const popword_filterbank *bank, const uint8_t *bands,
                                        unsigned end, int32_t *const blocks[POPWORD_RATES]) {
    unsigned halvings = bands[(end - 1) * BAND_BYTES + BAND_HALVINGS];
    resonators group = {
        {0}, {0}, {0}, {0}, {0}, blocks[halvings], (unsigned)POPWORD_FRAME_SAMPLES >> halvings,
        end, 0};
    const u32x8 places = {0, 1, 2, 3, 4, 5, 6, 7};
    while (group.first && group.lanes < 8 &&
           bands[(group.first - 1) * BAND_BYTES + BAND_HALVINGS] == halvings) {
        const uint8_t *band = bands + --group.first * BAND_BYTES;
        u32x8 lane = (u32x8)(places == group.lanes++);
        group.a1 |= lane & (uint32_t)read_i16(band + BAND_A1_Q8);
        group.a2 |= lane & (uint32_t)read_i16(band + BAND_A2_Q8);
        group.older |= lane & (uint32_t)bank->resonators[group.first][0];
        group.newer |= lane & (uint32_t)bank->resonators[group.first][1];
    }
    return group;
}

TARGET POPWORD_INLINE void resonate(resonators *group) {
    u32x8 known = group->a2 * group->older + (uint32_t)*group->samples++;
    SETTLE_LANES(known); /* or the compiler puts one more addition into the wait */
    i32x8 out = (i32x8)(known + group->a1 * group->newer) >> 8;
    group->sum += (u32x8)(out ^ out >> 31);
    group->older = group->newer;
    group->newer = (u32x8)out;
    group->left--;
}

TARGET POPWORD_INLINE void finish(popword_filterbank *bank, resonators group) {
    while (group.left) {
        resonate(&group);
    }
    const u32x8 kept[] = {group.older, group.newer, group.sum};
    for (unsigned lane = 0; lane < group.lanes; lane++) {
        unsigned band = group.first + group.lanes - 1 - lane;
        bank->resonators[band][0] = (int32_t)kept[0][lane];
        bank->resonators[band][1] = (int32_t)kept[1][lane];
        bank->energy[band] = kept[2][lane];
    }
}

TARGET POPWORD_INLINE void halve(const int32_t *restrict in, int32_t *restrict out, size_t count,
                                 int32_t state[2]) {
    uint32_t smoothed[POPWORD_FRAME_SAMPLES / 2 + 1];
    smoothed[0] = (uint32_t)state[1];
    smoothed[1] = (uint32_t)state[0] + 2 * (uint32_t)in[0] + (uint32_t)in[1];
    for (size_t i = 1; i < count; i++) {
        smoothed[i + 1] =
            (uint32_t)in[2 * i - 1] + 2 * (uint32_t)in[2 * i] + (uint32_t)in[2 * i + 1];
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = (int32_t)(smoothed[i] + smoothed[i + 1]) >> 1;
    }
    state[0] = in[2 * count - 1];
    state[1] = (int32_t)smoothed[count];
}

TARGET static void filter(popword_filterbank *bank, const uint8_t *bands) {
    int32_t lower[POPWORD_FRAME_SAMPLES];
    int32_t *blocks[POPWORD_RATES] = {bank->block};
#pragma GCC unroll 4
    for (unsigned rate = 1; rate < POPWORD_RATES; rate++) {
        size_t count = POPWORD_FRAME_SAMPLES >> rate;
        blocks[rate] = lower + POPWORD_FRAME_SAMPLES - 2 * count;
        if (rate <= bands[BAND_HALVINGS]) {
            halve(blocks[rate - 1], blocks[rate], count, bank->decimators[rate - 1]);
        }
    }
    resonators highest = gather(bank, bands, POPWORD_BANDS, blocks);
    for (unsigned end = highest.first; end;) {
        resonators other = gather(bank, bands, end, blocks);
        for (unsigned both = min_u32(highest.left, other.left); both; both--) {
            resonate(&highest);
            resonate(&other);
        }
        finish(bank, other);
        end = other.first;
    }
    finish(bank, highest);
}
