/* QEMU's RISC-V `virt` machine: a 16550 UART behind a PLIC. No handler runs. */
#include "board.h"

#include "registers.h"

#define UART(offset) BYTE_REGISTER(0x10000000 + (offset))
#define PLIC(offset) REGISTER(0x0C000000 + (offset))

enum { DATA = 0, INTERRUPTS = 1, FIFO = 2, FORMAT = 3, STATE = 5, RX_READY = 1, TX_EMPTY = 0x20 };
enum { ENABLED = 0x2000, CLAIM = 0x200004, UART_INTERRUPT = 10 };

const char board_name[] = "riscv32";

void board_init(void) {
    UART(FORMAT) = 3;  /* 8N1 */
    UART(FIFO) = 0xC1; /* on, waking at 14 bytes or after a pause */
    UART(INTERRUPTS) = RX_READY;
    PLIC(4 * UART_INTERRUPT) = 1;
    PLIC(ENABLED) = 1 << UART_INTERRUPT;
}

int board_read(void) {
    if (!(UART(STATE) & RX_READY)) {
        __asm__ volatile("wfi");
        PLIC(CLAIM) = PLIC(CLAIM);
        return -1;
    }
    return UART(DATA);
}

void board_write(uint8_t byte) {
    while (!(UART(STATE) & TX_EMPTY)) {
    }
    UART(DATA) = byte;
}
