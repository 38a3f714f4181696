/* The dense layer for Arm's DSP instructions, as on a Cortex-M4. It weighs two inputs that are not
 * 0 with each SMLAD, and gives the same bits as spot_layers.c.
 *
 * Scaling and overflow: as there. Both factors are below 256, so their halfwords are positive. */
#include "spot_layers.h"

#ifdef POPWORD_SPOT_DSP

/* A term is three words: the offsets of two inputs' rows, and both inputs as halfwords. */
enum { TERM_WORDS = 3 };

#define WEIGH_TERM                                                                                 \
    "ldmia %[terms]!, {r4, r5, r6}\n"                                                              \
    "ldr r4, [%[weights], r4]\n"                                                                   \
    "ldr r5, [%[weights], r5]\n"                                                                   \
    "pkhbt %[low], r4, r5, lsl #16\n"                                                              \
    "pkhtb r5, r5, r4, asr #16\n"                                                                  \
    "uxtb16 r4, %[low]\n"                                                                          \
    "smlad %[first], r4, r6, %[first]\n"                                                           \
    "uxtb16 r4, %[low], ror #8\n"                                                                  \
    "smlad %[second], r4, r6, %[second]\n"                                                         \
    "uxtb16 r4, r5\n"                                                                              \
    "smlad %[third], r4, r6, %[third]\n"                                                           \
    "uxtb16 r4, r5, ror #8\n"                                                                      \
    "smlad %[fourth], r4, r6, %[fourth]\n"

/* Fills an even number of terms, and returns their end. */
static uint32_t *list_terms(const uint8_t *in, unsigned inputs, unsigned units, uint32_t *terms,
                            int32_t *total) {
    uint32_t *end = terms;
    uint32_t waiting = 0;
    uint32_t sum = 0;
    for (uint32_t row = 0, last = inputs * units; row != last; row += units) {
        uint32_t value = *in++;
        if (!value) {
            continue;
        }
        sum += value;
        if (waiting) {
            end[1] = row;
            end[2] = waiting | value << 16;
            end += TERM_WORDS;
            waiting = 0;
        } else {
            end[0] = end[1] = row;
            waiting = value;
        }
    }
    if (waiting) {
        end[2] = waiting;
        end += TERM_WORDS;
    }
    while (end == terms || (end - terms) & 1) {
        *end++ = 0;
        *end++ = 0;
        *end++ = 0;
    }
    *total = (int32_t)sum;
    return end;
}

void popword_spot_dense(const uint8_t *layer, const uint8_t *in, unsigned inputs, uint8_t *out,
                        unsigned units, void *scratch) {
    int32_t start = 0;
    const uint32_t *end = list_terms(in, inputs, units, (uint32_t *)scratch, &start);
    const uint8_t *head = layer + inputs * units;
    start *= -POPWORD_ZONE_ZERO;
    for (const uint8_t *last = out + units; out != last; layer += 4, out += 4) {
        int32_t first = start;
        int32_t second = start;
        int32_t third = start;
        int32_t fourth = start;
        uint32_t low = 0;
        const uint32_t *terms = (const uint32_t *)scratch;
        __asm__("1:\n" WEIGH_TERM WEIGH_TERM "cmp %[terms], %[end]\nbne 1b"
                : [first] "+&r"(first), [second] "+&r"(second), [third] "+&r"(third),
                  [fourth] "+&r"(fourth), [terms] "+&r"(terms), [low] "=&r"(low)
                : [weights] "r"(layer), [end] "r"(end)
                : "r4", "r5", "r6", "cc", "memory");
        out[0] = activate(first, head, out[0]);
        out[1] = activate(second, head + HEAD_BYTES, out[1]);
        out[2] = activate(third, head + 2 * HEAD_BYTES, out[2]);
        out[3] = activate(fourth, head + 3 * HEAD_BYTES, out[3]);
        head += 4 * HEAD_BYTES;
    }
}

#endif
