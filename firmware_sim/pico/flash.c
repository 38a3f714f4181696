/* Erases and programs the flash with the commands that every such chip knows. Nothing can be read
 * from it meanwhile, but all code and the interrupts' table are in RAM. */
#include "pico.h"
#include "rp2040.h"

enum { WRITE_ENABLE = 0x06, ERASE_SECTOR = 0x20, PROGRAM_PAGE = 0x02, READ_STATUS = 0x05 };
enum { SECTOR_BYTES = 4096, PAGE_BYTES = 256, STATUS_BUSY = 1 };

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
    select_chip(OVERRIDE_NONE);
    set_format(mapped);
    XIP_FLUSH = 1;
    (void)XIP_FLUSH; /* a read waits until the cache is empty */
}
