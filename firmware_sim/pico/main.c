/* Listens for ever, and prints each word. */
#include "image.h"
#include "listener.h"
#include "pico.h"

enum { BLINK_BLOCKS = 30 };

static listener ears;
static uint8_t memory[MEMORY_BYTES + 1];
static unsigned blink_blocks;

/* `popword hil` watches the calls of these two, so they must stay calls. */
void act_on(const popword_result *result) __attribute__((noinline));
void hear_block(const int16_t *samples) __attribute__((noinline));

void act_on(const popword_result *result) {
    if (result->word != POPWORD_NO_WORD) {
        print_line(popword_word_name(&ears.spotter.engine, result->word));
        blink_blocks = listener_wakes(&ears) ? 0 : BLINK_BLOCKS;
    }
}

void hear_block(const int16_t *samples) {
    size_t count = BLOCK_SAMPLES;
    popword_result result;
    while (listener_hear(&ears, &samples, &count, &result)) {
        act_on(&result);
    }
    set_led(listener_commands_open(&ears) || blink_blocks);
    blink_blocks -= blink_blocks > 0;
}

int main(void) {
    start_system();
    if (!listener_open(&ears, image, image_bytes, memory, sizeof memory)) {
        print_line("! the ROM is damaged");
        return 1;
    }
    popword_set_sensitivity(&ears.spotter.engine, SENSITIVITY);
    start_microphone();
    for (;;) {
        static int16_t samples[BLOCK_SAMPLES];
        bool lost = false;
        convert_block(samples, next_block(&lost));
        if (lost) {
            print_line("! audio was lost");
        }
        hear_block(samples);
    }
}
