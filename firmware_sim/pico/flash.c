/* Speeds up reads from the flash, and writes it with the commands that every such chip knows.
 * Nothing can be read from it meanwhile, but all code and the interrupts' table are in RAM. */
#include "pico.h"
#include "rp2040.h"

enum { WRITE_ENABLE = 0x06, ERASE_SECTOR = 0x20, PROGRAM_PAGE = 0x02, READ_STATUS = 0x05 };
enum { READ_ID = 0x9F, VOLATILE_WRITE_ENABLE = 0x50, WRITE_STATUS_2 = 0x31, READ_QUAD = 0x6B };
enum { WINBOND = 0xEF, QUAD_ENABLE = 2, QUAD_WAIT_CYCLES = 8, CHECKED_WORDS = 1024 };
enum { SECTOR_BYTES = 4096, PAGE_BYTES = 256, STATUS_BUSY = 1 };

extern const volatile uint32_t ram_start_in_flash[]; /* from link.ld */

static uint32_t exchange(uint32_t byte) {
    SSI(SSI_DR0) = byte & 0xFF;
    while (!(SSI(SSI_SR) & SSI_RFNE)) {
    }
    return SSI(SSI_DR0);
}

/* Left to itself, the controller would end a command whenever its queue ran empty. */
static void select_chip(uint32_t override) {
    QSPI_SS_CTRL = override << OUTOVER_LSB;
    (void)QSPI_SS_CTRL;
}

static void command(uint32_t code, uint32_t address, const uint8_t *bytes, uint32_t count) {
    select_chip(OVERRIDE_LOW);
    exchange(WRITE_ENABLE);
    select_chip(OVERRIDE_HIGH);
    select_chip(OVERRIDE_LOW);
    exchange(code);
    for (int shift = 16; shift >= 0; shift -= 8) {
        exchange(address >> shift);
    }
    while (count--) {
        exchange(*bytes++);
    }
    for (uint32_t status = STATUS_BUSY; status & STATUS_BUSY; status = exchange(0)) {
        select_chip(OVERRIDE_HIGH);
        select_chip(OVERRIDE_LOW);
        exchange(READ_STATUS);
    }
    select_chip(OVERRIDE_HIGH);
}

static void set_format(uint32_t format) {
    SSI(SSI_SSIENR) = 0;
    SSI(SSI_CTRLR0) = format;
    SSI(SSI_SSIENR) = 1;
}

static void map_again(uint32_t format) {
    select_chip(OVERRIDE_NONE);
    set_format(format);
    XIP_FLUSH = 1;
    (void)XIP_FLUSH; /* a read waits until the cache is empty */
}

static void set_reading(uint32_t format, uint32_t command, uint32_t divider) {
    SSI(SSI_SSIENR) = 0;
    SSI(SSI_BAUDR) = divider;
    SSI(SSI_RX_SAMPLE_DLY) = divider == 2;
    SSI(SSI_SPI_CTRLR0) = command;
    map_again(format);
}

static uint32_t checksum(void) {
    uint32_t sum = 0;
    for (unsigned at = 0; at < CHECKED_WORDS; at++) {
        sum = 31 * sum + ram_start_in_flash[at];
    }
    return sum;
}

/* A Pico's own chip is Winbond's. Another maker's may take these commands for something else. */
static bool enable_quad(void) {
    set_format(SSI_8_BITS);
    select_chip(OVERRIDE_LOW);
    exchange(READ_ID);
    bool known = exchange(0) == WINBOND;
    select_chip(OVERRIDE_HIGH);
    if (known) {
        select_chip(OVERRIDE_LOW);
        exchange(VOLATILE_WRITE_ENABLE);
        select_chip(OVERRIDE_HIGH);
        select_chip(OVERRIDE_LOW);
        exchange(WRITE_STATUS_2);
        exchange(QUAD_ENABLE);
        select_chip(OVERRIDE_HIGH);
    }
    return known;
}

/* A large grammar stays in the flash. A board on which this reads anything else goes back. */
void start_quad_reads(void) {
    uint32_t format = SSI(SSI_CTRLR0);
    uint32_t serial = SSI(SSI_SPI_CTRLR0);
    uint32_t divider = SSI(SSI_BAUDR);
    uint32_t expected = checksum();
    if (enable_quad()) {
        QSPI_PAD(0) = PAD_8_MA | PAD_SLEWFAST;
        for (unsigned line = 1; line <= 4; line++) {
            QSPI_PAD(line) &= ~(uint32_t)PAD_SCHMITT; /* which would delay the data */
        }
        set_reading(format | SSI_FRF_QUAD,
                    (uint32_t)READ_QUAD << SPI_XIP_CMD_LSB |
                        QUAD_WAIT_CYCLES << SPI_WAIT_CYCLES_LSB | SPI_INST_8_BITS |
                        SPI_ADDR_24_BITS,
                    2);
        if (checksum() == expected) {
            return;
        }
    }
    set_reading(format, serial, divider);
}

void write_flash(const uint8_t *to, const uint8_t *bytes, uint32_t count) {
    uint32_t mapped = SSI(SSI_CTRLR0);
    uint32_t start = (uint32_t)(uintptr_t)to & 0xFFFFFF;
    set_format(SSI_8_BITS);
    for (uint32_t at = 0; at < count; at += PAGE_BYTES) {
        if (at % SECTOR_BYTES == 0) {
            command(ERASE_SECTOR, start + at, NULL, 0);
        }
        command(PROGRAM_PAGE, start + at, bytes + at,
                count - at < PAGE_BYTES ? count - at : PAGE_BYTES);
    }
    map_again(mapped);
}
