/* A plain process, with the link on standard input and output. */
#include "board.h"

#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

const char board_name[] = "host";

void board_init(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY); /* text mode would change line ends, and stop at 0x1A */
    _setmode(_fileno(stdout), _O_BINARY);
#endif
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
