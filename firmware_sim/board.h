/* All that the firmware needs of a board. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

extern const char board_name[];

void board_init(void);

/* The next byte from the host, or -1 after sleeping until any interrupt. */
int board_read(void);
void board_write(uint8_t byte);

/* A free-running counter that wraps at 2^32, or always 0. */
uint32_t board_ticks(void);

/* The caller's stack pointer, if the 1 KB below it may be overwritten at any time; else NULL. */
uint32_t *board_stack_pointer(void);

/* Where ROMs are kept. They are written once, in order from offset 0, in whole 32-bit words. */
const uint8_t *board_rom(uint32_t *capacity);
void board_write_rom(uint32_t offset, const uint8_t *bytes, size_t count);

#endif
