/* Arm's MPS2 with the AN386 image, a Cortex-M4. */
#include "board.h"

#include "cortex_m.h"

#define UART(offset) REGISTER(0x40004000 + (offset))
#define TIMER(offset) REGISTER(0x40000000 + (offset))

enum { DATA = 0x00, STATE = 0x04, CONTROL = 0x08, CLEAR_INTERRUPT = 0x0C, DIVISOR = 0x10 };
enum { TX_FULL = 1, RX_FULL = 2, TX_ON = 1, RX_ON = 2, RX_INTERRUPT_ON = 8 };
enum { RUN = 0x00, COUNT = 0x04, RELOAD = 0x08 };
enum { RX_INTERRUPT = 0, CLOCK_HZ = 25000000 };

const char board_name[] = "mps2-an386";

void board_init(void) {
    UART(DIVISOR) = CLOCK_HZ / 115200;
    UART(CONTROL) = TX_ON | RX_ON | RX_INTERRUPT_ON;
    wake_on(RX_INTERRUPT);
    TIMER(RELOAD) = TIMER(COUNT) = UINT32_MAX;
    TIMER(RUN) = 1;
}

int board_read(void) {
    if (!(UART(STATE) & RX_FULL)) {
        sleep_until(RX_INTERRUPT);
        return -1;
    }
    UART(CLEAR_INTERRUPT) = RX_FULL;
    return (uint8_t)UART(DATA);
}

void board_write(uint8_t byte) {
    while (UART(STATE) & TX_FULL) {
    }
    UART(DATA) = byte;
}

uint32_t board_ticks(void) {
    return ~TIMER(COUNT);
}
