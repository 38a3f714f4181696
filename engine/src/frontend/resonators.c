/* The inner loop of listening: y = (x + a1 y' + a2 y'') >> 8, rectified and summed.
 *
 * Scaling and overflow: see filterbank.c. A negative y counts as -y - 1, one instruction cheaper.
 */
#include "../stages.h"

/* The two states swap roles at each sample, so nothing is moved: seven live values, which is what
 * a Cortex-M0 has registers for. */
#define RESONATE(older, newer, sample)                                                             \
    (older) = (int32_t)(a2 * (uint32_t)(older) + (uint32_t)(sample));                              \
    POPWORD_SETTLE(older);                                                                         \
    (older) = (int32_t)((uint32_t)(older) + a1 * (uint32_t)(newer)) >> 8;                          \
    POPWORD_SETTLE(older);                                                                         \
    sum += (uint32_t)((older) ^ (older) >> 31);                                                    \
    POPWORD_SETTLE(sum)

POPWORD_NOINLINE static uint32_t resonate_band(uint32_t a1, uint32_t a2, int32_t state[2],
                                               const int32_t *block, const int32_t *end) {
    int32_t even = state[0];
    int32_t odd = state[1];
    uint32_t sum = 0;
    do {
        RESONATE(even, odd, block[0]);
        RESONATE(odd, even, block[1]);
        RESONATE(even, odd, block[2]);
        RESONATE(odd, even, block[3]);
        RESONATE(even, odd, block[4]);
        RESONATE(odd, even, block[5]);
        RESONATE(even, odd, block[6]);
        RESONATE(odd, even, block[7]);
        RESONATE(even, odd, block[8]);
        RESONATE(odd, even, block[9]);
        block += 10;
    } while (block != end);
    state[0] = even;
    state[1] = odd;
    return sum;
}

void popword_resonate(const uint8_t *band, int32_t (*state)[2], uint32_t *sums, unsigned bands,
                      const int32_t *block, unsigned count) {
    for (unsigned i = 0; i < bands; i++, band += BAND_BYTES) {
        sums[i] =
            resonate_band((uint32_t)read_i16(band + BAND_A1_Q8),
                          (uint32_t)read_i16(band + BAND_A2_Q8), state[i], block, block + count);
    }
}
