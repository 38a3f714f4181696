/* popword_spot_weigh for a Cortex-M0, with the same bits as in spot_layers.c. Four of its sums stay
 * in the high registers, which can be added to, but which compilers leave unused. */
#include "spot_layers.h"

#ifdef POPWORD_SPOT_THUMB1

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
#define SAVE "push {r4-r7, lr}\n" HIGH_TO_LOW "push {r3-r7}\nmov r12, r0\nmov lr, r2\n"
#define CLEAR "movs r4, #0\nmovs r5, #0\nmovs r6, #0\nmovs r7, #0\n" LOW_TO_HIGH
#define LOOP "1:\n" WEIGH_TERM(0) WEIGH_TERM(4) "adds r1, #8\ncmp r1, lr\nbne 1b\n"
#define STORE "pop {r3}\nstmia r3!, {r4-r7}\n" HIGH_TO_LOW "stmia r3!, {r4-r7}\n"
#define RETURN "pop {r4-r7}\n" LOW_TO_HIGH "pop {r4-r7, pc}\n"
#define IN_REGISTER __attribute__((unused))

__attribute__((naked, noinline)) void popword_spot_weigh(IN_REGISTER const uint8_t *weights,
                                                         IN_REGISTER const uint16_t *terms,
                                                         IN_REGISTER const uint16_t *end,
                                                         IN_REGISTER int32_t *sums) {
    __asm__(".syntax unified\n" SAVE CLEAR LOOP STORE RETURN);
}

#endif
