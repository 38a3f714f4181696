/* ROM storage for a board with RAM to spare. */
#include "board.h"

static uint8_t storage[1UL << 20];

const uint8_t *board_rom(uint32_t *capacity) {
    *capacity = sizeof storage;
    return storage;
}

void board_write_rom(uint32_t offset, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        storage[offset + i] = bytes[i];
    }
}
