/* A PDM stream to 16 kHz in three stages. Three moving sums of 8 bits take it to 128 kHz by table.
 * Four moving sums of 4 take that to 32 kHz, as integrators and combs. mic_rates.c does the rest.
 *
 * Scaling and overflow: the first stage gives -256 to 256, and the second multiplies by 256. The
 * integrators wrap, and the combs undo that. */
#include "../stages.h"
#include "popword_mic.h"

enum { FIELD_BITS = 10, TOP_FIELD = 22, BATCH = 16 };

/* What a bit adds to this byte's output, to the next and to the one after, in a field each. */
#define SHARES(now, next, last) ((uint32_t)(now) << TOP_FIELD | (next) << 12 | (last) << 2)
#define BITS_1(n) n, (n) + SHARES(1, 42, 21)
#define BITS_2(n) BITS_1(n), BITS_1((n) + SHARES(3, 46, 15))
#define BITS_3(n) BITS_2(n), BITS_2((n) + SHARES(6, 48, 10))
#define BITS_4(n) BITS_3(n), BITS_3((n) + SHARES(10, 48, 6))
#define BITS_5(n) BITS_4(n), BITS_4((n) + SHARES(15, 46, 3))
#define BITS_6(n) BITS_5(n), BITS_5((n) + SHARES(21, 42, 1))
#define BITS_7(n) BITS_6(n), BITS_6((n) + SHARES(28, 36, 0))
#define BITS_8(n) BITS_7(n), BITS_7((n) + SHARES(36, 28, 0))
static const uint32_t shares_of[256] = {BITS_8(SHARES(-256, 0, 0))};

/* `pending` is kept relative to silence, so that a state of zeros starts without a click. */
#define SILENCE SHARES(0, 196, 28)

#define INTEGRATE(byte)                                                                            \
    pending <<= FIELD_BITS;                                                                        \
    pending += shares_of[in[byte]];                                                                \
    POPWORD_SETTLE(pending);                                                                       \
    first += (uint32_t)((int32_t)pending >> TOP_FIELD);                                            \
    POPWORD_SETTLE(first);                                                                         \
    second += first;                                                                               \
    POPWORD_SETTLE(second);                                                                        \
    third += second;                                                                               \
    POPWORD_SETTLE(third);                                                                         \
    fourth += third;                                                                               \
    POPWORD_SETTLE(fourth)

POPWORD_NOINLINE static void integrate(popword_pdm *state, uint32_t *out, const uint8_t *in,
                                       size_t words) {
    uint32_t pending = state->pending + SILENCE;
    uint32_t first = state->sums[0];
    uint32_t second = state->sums[1];
    uint32_t third = state->sums[2];
    uint32_t fourth = state->sums[3];
    do {
        INTEGRATE(0);
        INTEGRATE(1);
        INTEGRATE(2);
        INTEGRATE(3);
        *out++ = fourth;
        in += 4;
    } while (--words);
    state->pending = pending - SILENCE;
    state->sums[0] = first;
    state->sums[1] = second;
    state->sums[2] = third;
    state->sums[3] = fourth;
}

#define COMB(stage)                                                                                \
    before = earlier[stage];                                                                       \
    earlier[stage] = value;                                                                        \
    value -= before

POPWORD_NOINLINE static void comb(uint32_t earlier[4], int16_t *out, const uint32_t *in,
                                  size_t words) {
    do {
        uint32_t value = *in++;
        uint32_t before = 0;
        COMB(0);
        COMB(1);
        COMB(2);
        COMB(3);
        int32_t sample = (int32_t)value >> 1;
        *out++ = (int16_t)(sample > INT16_MAX ? INT16_MAX : sample);
    } while (--words);
}

size_t popword_from_pdm(popword_pdm *state, int16_t *out, const uint8_t *in, size_t count) {
    size_t written = 0;
    for (size_t words = count / 4; words;) {
        uint32_t sums[BATCH];
        int16_t at_32khz[BATCH];
        size_t batch = words < BATCH ? words : (size_t)BATCH;
        integrate(state, sums, in, batch);
        comb(state->earlier, at_32khz, sums, batch);
        written += popword_from_32khz(&state->halver, out + written, at_32khz, batch);
        in += 4 * batch;
        words -= batch;
    }
    return written;
}
