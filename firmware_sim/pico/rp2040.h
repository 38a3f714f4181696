/* The RP2040's registers that this firmware uses, under the datasheet's names. */
#ifndef RP2040_H
#define RP2040_H

#include "registers.h"

#define CLOCKS(offset) REGISTER(0x40008000 + (offset))
enum {
    CLK_REF_CTRL = 0x30,
    CLK_REF_SELECTED = 0x38,
    CLK_SYS_CTRL = 0x3C,
    CLK_SYS_DIV = 0x40,
    CLK_SYS_SELECTED = 0x44
};
enum { CLK_PERI_CTRL = 0x48, CLK_USB_CTRL = 0x54, CLK_ADC_CTRL = 0x60 };
enum { CLK_ENABLE = 1 << 11, CLK_REF_SRC_XOSC = 2, CLK_SYS_SRC_AUX = 1 };
enum {
    CLK_SYS_AUXSRC_PLL_SYS = 0,
    CLK_USB_AUXSRC_PLL_USB = 0,
    CLK_PERI_AUXSRC_XOSC = 4 << 5,
    CLK_ADC_AUXSRC_PLL_USB = 0
};

#define RESETS(offset) REGISTER(0x4000C000 + (offset))
enum { RESET = 0x0, RESET_DONE = 0x8 };
enum { RESET_ADC = 1 << 0, RESET_DMA = 1 << 2, RESET_IO_BANK0 = 1 << 5, RESET_PADS_BANK0 = 1 << 8 };
enum {
    RESET_PIO0 = 1 << 10,
    RESET_PLL_SYS = 1 << 12,
    RESET_PLL_USB = 1 << 13,
    RESET_UART0 = 1 << 22,
    RESET_USBCTRL = 1 << 24
};

#define GPIO_CTRL(pin) REGISTER(0x40014004 + 8 * (pin))
enum { FUNCSEL_UART = 2, FUNCSEL_SIO = 5, FUNCSEL_PIO0 = 6 };

#define PAD(pin) REGISTER(0x4001C004 + 4 * (pin))
enum { PAD_OD = 1 << 7, PAD_IE = 1 << 6, PAD_PUE = 1 << 3, PAD_SCHMITT = 1 << 1 };

#define XOSC(offset) REGISTER(0x40024000 + (offset))
enum { XOSC_CTRL = 0x00, XOSC_STATUS = 0x04, XOSC_STARTUP = 0x0C };
enum { XOSC_1_15MHZ = 0xAA0, XOSC_ENABLE = 0xFAB << 12, XOSC_STABLE_BIT = 31 };

enum { CRYSTAL_HZ = 12000000, PLL_SYS_BASE = 0x40028000, PLL_USB_BASE = 0x4002C000 };
enum { PLL_CS = 0x0, PLL_PWR = 0x4, PLL_FBDIV_INT = 0x8, PLL_PRIM = 0xC };
enum {
    PLL_LOCK_BIT = 31,
    PLL_DSMPD = 1 << 2,
    PLL_POSTDIVPD = 1 << 3,
    PLL_POSTDIV1_LSB = 16,
    PLL_POSTDIV2_LSB = 12
};

#define UART0(offset) REGISTER(0x40034000 + (offset))
enum {
    UARTDR = 0x00,
    UARTFR = 0x18,
    UARTIBRD = 0x24,
    UARTFBRD = 0x28,
    UARTLCR_H = 0x2C,
    UARTCR = 0x30
};
enum {
    UART_TXFF = 1 << 5,
    UART_RXFE = 1 << 4,
    UART_RXE = 1 << 9,
    UART_WLEN_8 = 3 << 5,
    UART_FEN = 1 << 4,
    UART_TXE = 1 << 8,
    UART_EN = 1
};

#define ADC(offset) REGISTER(0x4004C000 + (offset))
enum { ADC_CS = 0x00, ADC_RESULT = 0x04, ADC_FCS = 0x08, ADC_FIFO = 0x0C, ADC_DIV = 0x10 };
enum {
    ADC_EN = 1,
    ADC_START_ONCE = 1 << 2,
    ADC_AINSEL_LSB = 12,
    ADC_START_MANY = 1 << 3,
    ADC_READY = 1 << 8,
    ADC_DIV_INT_LSB = 8
};
enum { ADC_FCS_EN = 1, ADC_FCS_DREQ_EN = 1 << 3, ADC_FCS_THRESH_LSB = 24 };

#define DMA(offset) REGISTER(0x50000000 + (offset))
#define DMA_CHANNEL(channel, offset) DMA(0x40 * (channel) + (offset))
enum { READ_ADDR = 0x00, WRITE_ADDR = 0x04, TRANS_COUNT = 0x08, CTRL_TRIG = 0x0C, AL1_CTRL = 0x10 };
enum { AL1_TRANS_COUNT_TRIG = 0x1C, DMA_INTE0 = 0x404, DMA_INTS0 = 0x40C };
enum { DMA_EN = 1, DMA_DATA_SIZE_LSB = 2, DMA_INCR_WRITE = 1 << 5, DMA_RING_SIZE_LSB = 6 };
enum { DMA_RING_SEL = 1 << 10, DMA_CHAIN_TO_LSB = 11, DMA_TREQ_SEL_LSB = 15, DMA_BSWAP = 1 << 22 };
enum { DMA_SIZE_HALFWORD = 1, DMA_SIZE_WORD = 2, DMA_IRQ_0 = 11 };
enum { DREQ_PIO0_RX0 = 4, DREQ_ADC = 36, TREQ_PERMANENT = 0x3F };

#define PIO0(offset) REGISTER(0x50200000 + (offset))
enum { PIO_CTRL = 0x000, PIO_RXF0 = 0x020, PIO_INSTR_MEM0 = 0x048, SM0_CLKDIV = 0x0C8 };
enum { SM0_EXECCTRL = 0x0CC, SM0_SHIFTCTRL = 0x0D0, SM0_INSTR = 0x0D8, SM0_PINCTRL = 0x0DC };
enum { CLKDIV_FRAC_LSB = 8, EXECCTRL_WRAP_TOP_LSB = 12, SHIFTCTRL_AUTOPUSH = 1 << 16 };
enum { PINCTRL_SIDESET_COUNT_LSB = 29, PINCTRL_SET_COUNT_LSB = 26, PINCTRL_IN_BASE_LSB = 15 };
enum { PINCTRL_SIDESET_BASE_LSB = 10, PINCTRL_SET_BASE_LSB = 5 };

#define SIO(offset) REGISTER(0xD0000000 + (offset))
enum {
    GPIO_IN = 0x04,
    GPIO_OUT_SET = 0x14,
    GPIO_OUT_CLR = 0x18,
    GPIO_OUT_XOR = 0x1C,
    GPIO_OE_SET = 0x24
};

#define SSI(offset) REGISTER(0x18000000 + (offset))
enum { SSI_CTRLR0 = 0x00, SSI_SSIENR = 0x08, SSI_BAUDR = 0x14, SSI_SR = 0x28, SSI_DR0 = 0x60 };
enum { SSI_RX_SAMPLE_DLY = 0xF0, SSI_SPI_CTRLR0 = 0xF4 };
enum { SSI_8_BITS = 7 << 16, SSI_FRF_QUAD = 2 << 21, SSI_RFNE = 1 << 3 };
enum {
    SPI_XIP_CMD_LSB = 24,
    SPI_WAIT_CYCLES_LSB = 11,
    SPI_INST_8_BITS = 2 << 8,
    SPI_ADDR_24_BITS = 6 << 2
};
#define QSPI_PAD(pin)                                                                              \
    REGISTER(0x40020004 + 4 * (pin)) /* the clock, and then the four data lines                    \
                                      */
enum { PAD_8_MA = 2 << 4, PAD_SLEWFAST = 1 };
#define XIP_FLUSH REGISTER(0x14000004)
#define QSPI_SS_CTRL REGISTER(0x4001800C)
enum { OUTOVER_LSB = 8, OVERRIDE_NONE = 0, OVERRIDE_LOW = 2, OVERRIDE_HIGH = 3 };

/* A direction is twice an endpoint's number, plus 1 for OUT. */
#define USB_RAM(offset) REGISTER(0x50100000 + (offset))
#define USB_ENDPOINT_CTRL(direction) USB_RAM(4 * (direction))
#define USB_BUFFER_CTRL(direction) USB_RAM(0x80 + 4 * (direction))
#define ENDPOINT_ENABLE 0x80000000UL
enum { ENDPOINT_NOTIFY = 1 << 29, ENDPOINT_BULK = 2 << 26, ENDPOINT_INTERRUPT = 3 << 26 };
enum { BUFFER_FULL = 1 << 15, BUFFER_DATA1 = 1 << 13, BUFFER_STALL = 1 << 11 };
enum { BUFFER_AVAILABLE = 1 << 10, BUFFER_LENGTH = 0x3FF };
#define USB(offset) REGISTER(0x50110000 + (offset))
enum {
    USB_ADDR_ENDP = 0x00,
    USB_MAIN_CTRL = 0x40,
    USB_SOF_RD = 0x48,
    USB_SIE_CTRL = 0x4C,
    USB_SIE_STATUS = 0x50
};
enum { USB_BUFF_STATUS = 0x58, USB_EP_STALL_ARM = 0x68, USB_MUXING = 0x74, USB_PWR = 0x78 };
enum { USB_INTE = 0x90, USB_INTS = 0x98, USBCTRL_IRQ = 5 };
enum {
    SIE_EP0_INT_1BUF = 1 << 29,
    SIE_PULLUP_EN = 1 << 16,
    SIE_BUS_RESET = 1 << 19,
    SIE_SETUP_REC = 1 << 17
};
enum {
    USB_TO_PHY = 1,
    USB_SOFTCON = 1 << 3,
    USB_VBUS_DETECT = 1 << 2,
    USB_VBUS_DETECT_OVERRIDE = 1 << 3
};
enum {
    USB_INT_BUFF_STATUS = 1 << 4,
    USB_INT_BUS_RESET = 1 << 12,
    USB_INT_SETUP = 1 << 16,
    USB_INT_SOF = 1 << 17
};

#define NVIC_ISER REGISTER(0xE000E100)
#define NVIC_ICER REGISTER(0xE000E180)
#define NVIC_ICPR REGISTER(0xE000E280)

#endif
