/* A PDM microphone whose select pin is grounded. A PIO state machine clocks it and reads its bits.
 */
#include "pico.h"
#include "popword_mic.h"
#include "rp2040.h"

enum { CLOCK_PIN = 2, DATA_PIN = 3, BLOCK_BITS = 12 };
enum { RATE = 2 * POPWORD_PDM_RATE }; /* many microphones cannot run at half of this */
/* PIO instructions, with one bit of side-set for the clock. */
enum { NOP = 0xA042, IN_ONE_PIN = 0x4001, SET_PINDIRS_OUT = 0xE081, CLOCK_HIGH = 1 << 12 };

static popword_pdm filter;
static popword_decimator halver;

void start_microphone(void) {
    restart_peripherals(RESET_PIO0);
    /* The microphone drives its bit while the clock is low, so it is read as the clock rises. */
    PIO0(PIO_INSTR_MEM0) = NOP;
    PIO0(PIO_INSTR_MEM0 + 4) = IN_ONE_PIN | CLOCK_HIGH;
    PIO0(SM0_EXECCTRL) = 1 << EXECCTRL_WRAP_TOP_LSB;
    PIO0(SM0_SHIFTCTRL) = SHIFTCTRL_AUTOPUSH; /* leftwards, 32 bits at a time */
    PIO0(SM0_CLKDIV) = CLOCK_HZ / 1000 * 256 / (2 * RATE / 1000) << CLKDIV_FRAC_LSB;
    PIO0(SM0_PINCTRL) = 1 << PINCTRL_SIDESET_COUNT_LSB | 1 << PINCTRL_SET_COUNT_LSB |
                        DATA_PIN << PINCTRL_IN_BASE_LSB | CLOCK_PIN << PINCTRL_SIDESET_BASE_LSB |
                        CLOCK_PIN << PINCTRL_SET_BASE_LSB;
    PIO0(SM0_INSTR) = SET_PINDIRS_OUT;
    PAD(DATA_PIN) = PAD_IE | PAD_SCHMITT;
    GPIO_CTRL(CLOCK_PIN) = FUNCSEL_PIO0;
    GPIO_CTRL(DATA_PIN) = FUNCSEL_PIO0;
    start_ring(&PIO0(PIO_RXF0), DREQ_PIO0_RX0, DMA_SIZE_WORD, BLOCK_BITS);
    PIO0(PIO_CTRL) = 1;
}

void convert_block(int16_t *samples, void *block) {
    int16_t *fast = (int16_t *)block;
    size_t count = popword_from_pdm(&filter, fast, (const uint8_t *)block, 1 << BLOCK_BITS);
    popword_from_32khz(&halver, samples, fast, count);
}
