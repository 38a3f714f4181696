/* An analogue microphone module on ADC0, sampled at 16 kHz. */
#include "pico.h"
#include "popword.h"
#include "rp2040.h"

enum { PIN = 26, SAMPLE_BITS = 12, BLOCK_BITS = 9 };
enum { REGULATOR_PIN = 23, SUPPLY_PIN = 29, SUPPLY_CHANNEL = 3, LEAST_SUPPLY = 0x200 };

static void await_adc(void) {
    while (!(ADC(ADC_CS) & ADC_READY)) {
    }
}

/* A Pico has a third of its supply on this pin. While the LED's pin is low, a Pico W has none. */
static bool is_pico_w(void) {
    PAD(SUPPLY_PIN) = PAD_OD;
    ADC(ADC_CS) = ADC_EN | ADC_START_ONCE | SUPPLY_CHANNEL << ADC_AINSEL_LSB;
    await_adc();
    return ADC(ADC_RESULT) < LEAST_SUPPLY;
}

void start_microphone(void) {
    PAD(PIN) = PAD_OD; /* no pull and no digital input, which would load the signal */
    restart_peripherals(RESET_ADC);
    ADC(ADC_CS) = ADC_EN;
    await_adc();
    if (!is_pico_w()) { /* there, this pin would switch the radio on */
        start_output(REGULATOR_PIN);
        set_pin(REGULATOR_PIN, true); /* the regulator then has less ripple */
    }
    ADC(ADC_DIV) = (ADC_CLOCK_HZ / POPWORD_SAMPLE_RATE - 1) << ADC_DIV_INT_LSB;
    ADC(ADC_FCS) = ADC_FCS_EN | ADC_FCS_DREQ_EN | 1 << ADC_FCS_THRESH_LSB;
    start_ring(&ADC(ADC_FIFO), DREQ_ADC, DMA_SIZE_HALFWORD, BLOCK_BITS);
    ADC(ADC_CS) = ADC_EN | ADC_START_MANY;
}

void convert_block(int16_t *samples, void *block) {
    popword_from_adc(samples, (const uint16_t *)block, BLOCK_SAMPLES, SAMPLE_BITS);
}
