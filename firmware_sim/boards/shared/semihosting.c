/* The link over the emulator's standard streams, in blocks: an emulated UART is slower than real
 * time. The linker's --wrap puts these two in place of the board's own. */
#include "board.h"

enum { OPEN = 1, WRITE = 5, READ = 6, FOR_READING = 0, FOR_WRITING = 4 };

static uint8_t incoming[256], outgoing[256];
static size_t incoming_at, incoming_count, outgoing_count;
static uintptr_t input, output;

static uintptr_t semihost(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third) {
    uintptr_t arguments[3] = {first, second, third};
#ifdef __riscv
    register uintptr_t result __asm__("a0") = operation;
    register uintptr_t *block __asm__("a1") = arguments;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n"
                     "slli zero, zero, 31\nebreak\nsrai zero, zero, 7\n.option pop"
                     : "+r"(result)
                     : "r"(block)
                     : "memory");
#else
    register uintptr_t result __asm__("r0") = operation;
    register uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xAB" : "+r"(result) : "r"(block) : "memory");
#endif
    return result;
}

static void send_outgoing(void) {
    semihost(WRITE, output, (uintptr_t)outgoing, outgoing_count);
    outgoing_count = 0;
}

int __wrap_board_read(void) {
    if (!input) {
        input = semihost(OPEN, (uintptr_t) ":tt", FOR_READING, 3);
        output = semihost(OPEN, (uintptr_t) ":tt", FOR_WRITING, 3);
    }
    if (outgoing_count) {
        send_outgoing();
    }
    if (incoming_at == incoming_count) {
        size_t unread = semihost(READ, input, (uintptr_t)incoming, sizeof incoming);
        incoming_count = unread < sizeof incoming ? sizeof incoming - unread : 0;
        incoming_at = 0;
    }
    return incoming_count ? incoming[incoming_at++] : -1;
}

void __wrap_board_write(uint8_t byte) {
    outgoing[outgoing_count++] = byte;
    if (outgoing_count == sizeof outgoing) {
        send_outgoing();
    }
}
