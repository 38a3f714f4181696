/* The BBC micro:bit's nRF51822, a Cortex-M0. ROMs go into its flash, after the first 48 KB. */
#include "board.h"

#include "cortex_m.h"

#define UART(offset) REGISTER(0x40002000 + (offset))
#define TIMER(offset) REGISTER(0x40008000 + (offset))
#define FLASH(offset) REGISTER(0x4001E000 + (offset))
#define GPIO(offset) REGISTER(0x50000000 + (offset))

enum { SET_HIGH = 0x508, SET_OUTPUT = 0x518, PIN_SETUP = 0x700, TX_GPIO = 24, RX_GPIO = 25 };
enum { START_RX = 0x000, START_TX = 0x008, RX_READY = 0x108, TX_READY = 0x11C, INTERRUPTS = 0x304 };
enum { ENABLE = 0x500, TX_PIN = 0x50C, RX_PIN = 0x514, RX = 0x518, TX = 0x51C, BAUD = 0x524 };
enum { START = 0x000, CAPTURE = 0x040, WIDTH = 0x508, PRESCALER = 0x510, CAPTURED = 0x540 };
enum { READY = 0x400, MODE = 0x504, ERASE_PAGE = 0x508 };
enum { READING, WRITING, ERASING };
enum { UART_INTERRUPT = 2, ROM_START = 0xC000, ROM_BYTES = 0x34000, PAGE_BYTES = 1024 };

const char board_name[] = "microbit";

void board_init(void) {
    /* Pins may be selected only while the UART is disabled, and TX must idle high. */
    GPIO(SET_HIGH) = 1 << TX_GPIO;
    GPIO(SET_OUTPUT) = 1 << TX_GPIO;
    GPIO(PIN_SETUP + 4 * RX_GPIO) = 0; /* an input, with its buffer connected */
    UART(TX_PIN) = TX_GPIO;
    UART(RX_PIN) = RX_GPIO;
    UART(ENABLE) = 4;
    UART(BAUD) = 0x01D7E000; /* 115,200 */
    UART(INTERRUPTS) = 1 << 2;
    UART(START_RX) = UART(START_TX) = 1;
    wake_on(UART_INTERRUPT);
    TIMER(WIDTH) = 3; /* 32 bits */
    TIMER(PRESCALER) = 0;
    TIMER(START) = 1;
}

int board_read(void) {
    if (!UART(RX_READY)) {
        sleep_until(UART_INTERRUPT);
        return -1;
    }
    UART(RX_READY) = 0;
    return (uint8_t)UART(RX);
}

void board_write(uint8_t byte) {
    UART(TX_READY) = 0;
    UART(TX) = byte;
    while (!UART(TX_READY)) {
    }
}

uint32_t board_ticks(void) {
    TIMER(CAPTURE) = 1;
    return TIMER(CAPTURED);
}

const uint8_t *board_rom(uint32_t *capacity) {
    *capacity = ROM_BYTES;
    return (const uint8_t *)ROM_START;
}

static void set_flash_mode(uint32_t mode) {
    while (!FLASH(READY)) {
    }
    FLASH(MODE) = mode;
}

void board_write_rom(uint32_t offset, const uint8_t *bytes, size_t count) {
    for (uintptr_t address = ROM_START + offset; count; address += 4, bytes += 4, count -= 4) {
        if (address % PAGE_BYTES == 0) {
            set_flash_mode(ERASING);
            FLASH(ERASE_PAGE) = (uint32_t)address;
        }
        set_flash_mode(WRITING);
        REGISTER(address) = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    }
    set_flash_mode(READING);
}
