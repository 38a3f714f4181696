/* Text, to the UART and to USB alike. */
#include "pico.h"
#include "rp2040.h"

enum { TX_PIN = 0, RX_PIN = 1, BAUD = 115200 };

void start_console(void) {
    enum { DIVISOR_Q6 = (4 * CRYSTAL_HZ + BAUD / 2) / BAUD };
    restart_peripherals(RESET_UART0);
    UART0(UARTIBRD) = DIVISOR_Q6 >> 6;
    UART0(UARTFBRD) = DIVISOR_Q6 & 63;
    UART0(UARTLCR_H) = UART_WLEN_8 | UART_FEN; /* which also latches the divisor */
    UART0(UARTCR) = UART_TXE | UART_RXE | UART_EN;
    PAD(RX_PIN) = PAD_IE | PAD_PUE | PAD_SCHMITT;
    GPIO_CTRL(TX_PIN) = FUNCSEL_UART;
    GPIO_CTRL(RX_PIN) = FUNCSEL_UART;
    start_usb();
}

void print(const char *text) {
    for (; *text; text++) {
        while (UART0(UARTFR) & UART_TXFF) {
        }
        UART0(UARTDR) = (uint8_t)*text;
        usb_write((uint8_t)*text);
    }
}

/* Of at most two digits. */
void print_number(int32_t number) {
    char text[4];
    char *digits = text + 1;
    text[0] = '-';
    int32_t size = number < 0 ? -number : number;
    digits[0] = (char)('0' + (size * 103 >> 10)); /* a tenth */
    size -= 10 * (digits[0] - '0');
    digits += digits[0] != '0';
    digits[0] = (char)('0' + size);
    digits[1] = 0;
    print(text + (number >= 0));
}

void print_line(const char *text) {
    print(text);
    print("\r\n");
    usb_flush();
}

int read_key(void) {
    return UART0(UARTFR) & UART_RXFE ? usb_read() : (int)(UART0(UARTDR) & 0xFF);
}
