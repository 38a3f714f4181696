/* A plain process, with the link on standard input and output. */
#include "board.h"

#include <stdio.h>
#include <stdlib.h>

const char board_name[] = "host";

void board_init(void) {
    (void)setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
}

int board_read(void) {
    int byte = fflush(stdout) ? EOF : getchar();
    if (byte == EOF) {
        exit(EXIT_SUCCESS);
    }
    return byte;
}

void board_write(uint8_t byte) {
    (void)putchar(byte);
}

uint32_t board_ticks(void) {
    return 0;
}

uint32_t *board_stack_pointer(void) {
    return NULL;
}
