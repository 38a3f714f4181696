/* What every Cortex-M has. No handler runs: an interrupt only ends a sleep. */
#ifndef CORTEX_M_H
#define CORTEX_M_H

#include "registers.h"

static inline void wake_on(unsigned interrupt) {
    REGISTER(0xE000E100) = 1UL << interrupt;
}

static inline void sleep_until(unsigned interrupt) {
    __asm__ volatile("wfi");
    REGISTER(0xE000E280) = 1UL << interrupt;
}

#endif
