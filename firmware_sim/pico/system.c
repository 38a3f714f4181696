/* Clocks, resets and pins. */
#include "pico.h"
#include "rp2040.h"

void restart_peripherals(uint32_t mask) {
    RESETS(RESET) |= mask;
    RESETS(RESET) &= ~mask;
    while ((RESETS(RESET_DONE) & mask) != mask) {
    }
}

static void start_pll(uint32_t base, uint32_t factor, uint32_t first, uint32_t second) {
    REGISTER(base + PLL_CS) = 1; /* the crystal, undivided */
    REGISTER(base + PLL_FBDIV_INT) = factor;
    REGISTER(base + PLL_PWR) = PLL_DSMPD | PLL_POSTDIVPD;
    while (!(REGISTER(base + PLL_CS) >> PLL_LOCK_BIT)) {
    }
    REGISTER(base + PLL_PRIM) = first << PLL_POSTDIV1_LSB | second << PLL_POSTDIV2_LSB;
    REGISTER(base + PLL_PWR) = PLL_DSMPD;
}

/* USB and the ADC need 48 MHz. */
static void start_clocks(void) {
    XOSC(XOSC_STARTUP) = CRYSTAL_HZ / 100 / 256; /* 10 ms, for slow crystals */
    XOSC(XOSC_CTRL) = XOSC_ENABLE | XOSC_1_15MHZ;
    while (!(XOSC(XOSC_STATUS) >> XOSC_STABLE_BIT)) {
    }
    /* An auxiliary source glitches when it changes, so clk_sys leaves its own first. */
    CLOCKS(CLK_SYS_CTRL) &= ~(uint32_t)CLK_SYS_SRC_AUX;
    while (CLOCKS(CLK_SYS_SELECTED) != 1) {
    }
    CLOCKS(CLK_REF_CTRL) = CLK_REF_SRC_XOSC;
    while (CLOCKS(CLK_REF_SELECTED) != 1 << CLK_REF_SRC_XOSC) {
    }
    CLOCKS(CLK_PERI_CTRL) &= ~(uint32_t)CLK_ENABLE;
    CLOCKS(CLK_USB_CTRL) &= ~(uint32_t)CLK_ENABLE;
    CLOCKS(CLK_ADC_CTRL) &= ~(uint32_t)CLK_ENABLE;

    restart_peripherals(RESET_PLL_SYS | RESET_PLL_USB);
    start_pll(PLL_SYS_BASE, 128, 6, 2);
    start_pll(PLL_USB_BASE, 100, 5, 5);

    CLOCKS(CLK_USB_CTRL) = CLK_USB_AUXSRC_PLL_USB;
    CLOCKS(CLK_PERI_CTRL) = CLK_PERI_AUXSRC_XOSC;
    CLOCKS(CLK_ADC_CTRL) = CLK_ADC_AUXSRC_PLL_USB;
    CLOCKS(CLK_SYS_DIV) = 1 << 8;
    CLOCKS(CLK_SYS_CTRL) = CLK_SYS_AUXSRC_PLL_SYS;
    CLOCKS(CLK_SYS_CTRL) = CLK_SYS_AUXSRC_PLL_SYS | CLK_SYS_SRC_AUX;
    while (CLOCKS(CLK_SYS_SELECTED) != 1 << CLK_SYS_SRC_AUX) {
    }
    CLOCKS(CLK_PERI_CTRL) |= CLK_ENABLE;
    CLOCKS(CLK_ADC_CTRL) |= CLK_ENABLE;
    CLOCKS(CLK_USB_CTRL) |= CLK_ENABLE;
}

void start_system(void) {
    NVIC_ICER = UINT32_MAX; /* a boot loader or a debugger may have left some enabled */
    start_clocks();
    restart_peripherals(RESET_IO_BANK0 | RESET_PADS_BANK0);
    start_output(LED_PIN);
    for (unsigned button = LISTEN_BUTTON; button <= ENROL_BUTTON; button++) {
        PAD(button) = PAD_IE | PAD_PUE | PAD_SCHMITT;
        GPIO_CTRL(button) = FUNCSEL_SIO;
    }
    __asm__ volatile("cpsie i");
}

void start_output(unsigned pin) {
    set_pin(pin, false);
    SIO(GPIO_OE_SET) = 1UL << pin;
    GPIO_CTRL(pin) = FUNCSEL_SIO;
}

void set_pin(unsigned pin, bool high) {
    SIO((uintptr_t)(high ? GPIO_OUT_SET : GPIO_OUT_CLR)) = 1UL << pin;
}

void toggle_pin(unsigned pin) {
    SIO(GPIO_OUT_XOR) = 1UL << pin;
}

bool is_pressed(unsigned button) {
    return !(SIO(GPIO_IN) >> button & 1);
}
