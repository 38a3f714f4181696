/* The inner loops for a Cortex-M0, with the same bits as in spot_layers.c. Sums stay in the high
 * registers, which can be added to, but which compilers leave unused.
 *
 * A wide layer is read a word at a time, and three products then do the work of four. If its
 * bytes' sums are a, b, c and d, each under 2^24, the products add up to these, modulo 2^32:
 *   the word as it is           a + 2^8 b + 2^16 c + 2^24 d
 *   its upper half              c + 2^8 d
 *   each half's bytes swapped   b + 2^8 a + 2^16 d + 2^24 c
 * Those 96 bits hold all of the four sums, and `untangle` parts them. */
#include "spot_layers.h"

#ifdef POPWORD_SPOT_THUMB1

enum { LEAST_WIDE_UNITS = 48 };

#define WEIGH_UNIT(unit, add_to)                                                                   \
    "ldrb r3, [r0, #" #unit "]\n"                                                                  \
    "muls r3, r2, r3\n" add_to ", r3\n"

/* r1 points to the terms, r12 to the weights, and lr to the terms' end. */
#define WEIGH_TERM(at)                                                                             \
    "ldrh r0, [r1, #" #at "]\n"                                                                    \
    "ldrh r2, [r1, #" #at " + 2]\n"                                                                \
    "add r0, r12\n" WEIGH_UNIT(0, "adds r4") WEIGH_UNIT(1, "adds r5") WEIGH_UNIT(2, "adds r6")     \
        WEIGH_UNIT(3, "adds r7") WEIGH_UNIT(4, "add r8") WEIGH_UNIT(5, "add r9")                   \
            WEIGH_UNIT(6, "add r10") WEIGH_UNIT(7, "add r11")

#define HIGH_TO_LOW "mov r4, r8\nmov r5, r9\nmov r6, r10\nmov r7, r11\n"
#define LOW_TO_HIGH "mov r8, r4\nmov r9, r5\nmov r10, r6\nmov r11, r7\n"
#define SAVE "push {r4-r7, lr}\n" HIGH_TO_LOW "push {r3-r7}\n"
#define CLEAR "movs r4, #0\nmovs r5, #0\nmovs r6, #0\nmovs r7, #0\n" LOW_TO_HIGH
#define LOOP "1:\n" WEIGH_TERM(0) WEIGH_TERM(4) "adds r1, #8\ncmp r1, lr\nbne 1b\n"
#define STORE "pop {r3}\nstmia r3!, {r4-r7}\n" HIGH_TO_LOW "stmia r3!, {r4-r7}\n"
#define RETURN "pop {r4-r7}\n" LOW_TO_HIGH "pop {r4-r7, pc}\n"
#define IN_REGISTER __attribute__((unused))

__attribute__((naked, noinline)) static void weigh_bytes(IN_REGISTER const uint8_t *weights,
                                                         IN_REGISTER const uint16_t *terms,
                                                         IN_REGISTER const uint16_t *end,
                                                         IN_REGISTER int32_t *sums) {
    __asm__(".syntax unified\n" SAVE CLEAR "mov r12, r0\nmov lr, r2\n" LOOP STORE RETURN);
}

/* r0 points to the weights, r1 to the terms, and r2 to the terms' end. */
#define WEIGH_WORD(word, whole, upper, swapped)                                                    \
    "lsrs r4, " word ", #16\nmuls r4, r3, r4\nadd " upper ", r4\n"                                 \
    "rev16 r4, " word "\nmuls r4, r3, r4\nadd " swapped ", r4\n"                                   \
    "muls " word ", r3, " word "\nadd " whole ", " word "\n"
#define WEIGH_WORDS(at)                                                                            \
    "ldrh r5, [r1, #" #at "]\n"                                                                    \
    "ldrh r3, [r1, #" #at " + 2]\n"                                                                \
    "adds r5, r0\n"                                                                                \
    "ldm r5, {r5, r6}\n" WEIGH_WORD("r5", "r8", "r9", "r10") WEIGH_WORD("r6", "r11", "r7", "r12")
#define WORDS_LOOP "1:\n" WEIGH_WORDS(0) WEIGH_WORDS(4) "adds r1, #8\ncmp r1, r2\nbne 1b\n"
/* Each three go where their four sums will be. */
#define STORE_TANGLED                                                                              \
    "pop {r0}\nmov r1, r8\nmov r2, r9\nmov r3, r10\nmov r5, r11\nstmia r0!, {r1-r5, r7}\n"         \
    "mov r1, r12\nstr r1, [r0]\n"

__attribute__((naked, noinline)) static void weigh_tangled(IN_REGISTER const uint8_t *weights,
                                                           IN_REGISTER const uint16_t *terms,
                                                           IN_REGISTER const uint16_t *end,
                                                           IN_REGISTER int32_t *sums) {
    __asm__(".syntax unified\n" SAVE CLEAR "mov r12, r4\n" WORDS_LOOP STORE_TANGLED RETURN);
}

POPWORD_NOINLINE static void untangle(int32_t *sums) {
    const uint32_t *tangled = (const uint32_t *)sums;
    uint32_t upper = tangled[1];
    uint32_t lower = tangled[0] - (upper << 16);
    uint32_t odd = tangled[2] - (tangled[0] << 8); /* (b + 2^16 d) (1 - 2^16) */
    uint32_t even = (lower - (odd << 8)) << 8 >> 8;
    sums[0] = (int32_t)even;
    sums[1] = (int32_t)(lower = (lower - even) >> 8);
    odd = (odd + (odd << 16) - lower) >> 16;
    even = (upper - (odd << 8)) << 8 >> 8;
    sums[2] = (int32_t)even;
    sums[3] = (int32_t)((upper - even) >> 8);
}

static void weigh_words(const uint8_t *weights, const uint16_t *terms, const uint16_t *end,
                        int32_t *sums) {
    weigh_tangled(weights, terms, end, sums);
    untangle(sums);
    untangle(sums + 4);
}

/* A word must be aligned, and a layer need not be. So a group's `late` last sums are found with
 * the group after it, and those of the last group with what follows the row. */
void popword_spot_weigh(const popword_spot_terms *terms, const uint8_t *layer, uint8_t *out,
                        unsigned units) {
    int32_t *sums = (int32_t *)(void *)terms->end; /* to spare the stack */
    bool wide = units >= LEAST_WIDE_UNITS;
    unsigned late = wide ? (uintptr_t)layer & 3 : 0;
    layer -= late;
    if (late) {
        weigh_words(layer + units, terms->first, terms->end, sums);
    }
    do {
        units -= WEIGHED_UNITS;
        if (late) {
            sums[WEIGHED_UNITS] = sums[0];
            sums[WEIGHED_UNITS + 1] = sums[1];
            sums[WEIGHED_UNITS + 2] = sums[2];
        }
        (wide ? weigh_words : weigh_bytes)(layer + units, terms->first, terms->end, sums);
        popword_spot_activate(sums + late, terms->offset, terms->heads + HEAD_BYTES * units,
                              out + units);
    } while (units);
}

#endif
