/* Listens for ever, prints each word, and drives the pins that are tied to it. */
#include "pico.h"

enum { BLINK_BLOCKS = 30, METER_BLOCKS = 32 };

extern const settings exported; /* from link.ld, like the RAM that is free */
extern uint8_t arena_start[], arena_end[];

static listener ears;
static unsigned blink_blocks, pulse_blocks[MOST_OUTPUTS];

/* `popword hil` watches the calls of these two, so they must stay calls. */
void act_on(const popword_result *result) __attribute__((noinline));
void hear_block(const int16_t *samples) __attribute__((noinline));

static void print_sentence(const popword_spotter *spotter) {
    popword_slot slot;
    popword_sentence_word word;
    for (unsigned index = 0; popword_spot_slot(spotter, index, &slot); index++) {
        print("\t");
        print(slot.name);
        print("=");
        print(slot.text);
    }
    for (unsigned index = 0; popword_spot_sentence_word(spotter, index, &word); index++) {
        print(!index ? "\t" : word.spaced ? " " : "");
        print(word.text);
    }
}

void act_on(const popword_result *result) {
    if (result->word == POPWORD_NO_WORD || is_enrolling()) {
        return;
    }
    for (unsigned index = 0; index < exported.output_count; index++) {
        unsigned action = exported.outputs[index].action;
        if (exported.outputs[index].word == result->word && action == PIN_TOGGLE) {
            toggle_pin(exported.outputs[index].pin);
        } else if (exported.outputs[index].word == result->word) {
            set_pin(exported.outputs[index].pin, action != PIN_OFF);
            pulse_blocks[index] = action == PIN_PULSE ? BLINK_BLOCKS : 0;
        }
    }
    print(popword_word_name(&ears.spotter.engine, result->word));
    print_sentence(&ears.spotter);
    print_line("");
    blink_blocks = listener_wakes(&ears) ? 0 : BLINK_BLOCKS;
}

void hear_block(const int16_t *samples) {
    size_t count = BLOCK_SAMPLES;
    popword_result result;
    if (ears.spotting && is_pressed(LISTEN_BUTTON)) {
        popword_spot_open_commands(&ears.spotter);
    }
    while (listener_hear(&ears, &samples, &count, &result)) {
        act_on(&result);
    }
    if (!follow_enrolling()) {
        set_pin(LED_PIN, listener_commands_open(&ears) || blink_blocks);
    }
    blink_blocks -= blink_blocks > 0;
    for (unsigned index = 0; index < exported.output_count; index++) {
        if (pulse_blocks[index] && !--pulse_blocks[index]) {
            set_pin(exported.outputs[index].pin, false);
        }
    }
}

static void greet(void) {
    print_line("# popword listens for these. Type l to show the microphone's level.");
    for (unsigned word = 0; word < POPWORD_MAX_WORDS; word++) {
        const char *name = popword_word_name(&ears.spotter.engine, word);
        if (name) {
            bool wake = ears.spotting && popword_spot_is_wake(&ears.spotter, word);
            print(wake ? "# wake phrase: " : "# ");
            print_line(name);
        }
    }
}

/* Half the swing, since an analogue microphone rests away from 0. */
static void show_level(const int16_t *samples) {
    static int32_t least = INT16_MAX;
    static int32_t most = INT16_MIN;
    static unsigned blocks;
    for (const int16_t *end = samples + BLOCK_SAMPLES; samples != end; samples++) {
        least = *samples < least ? *samples : least;
        most = *samples > most ? *samples : most;
    }
    if (++blocks % METER_BLOCKS) {
        return;
    }
    int32_t decibels = 0;
    for (int32_t step = 65535 << 6; step > (most - least) << 6 && decibels > -90; decibels--) {
        step = step * 114 >> 7;
    }
    print("# level: ");
    print_number(decibels);
    print_line(decibels ? " dB at its peak" : " dB, which clips");
    least = INT16_MAX;
    most = INT16_MIN;
}

/* The flash is slow for an encoder. If the whole ROM has no room in RAM, most of that has. */
static bool open_rom(void) {
    const uint8_t *rom = (const uint8_t *)(&exported + 1);
    size_t room = (size_t)(arena_end - arena_start);
    if (!listener_open(&ears, rom, exported.rom_bytes, arena_start, room)) {
        return false;
    }
    size_t used = ears.spotting ? popword_spot_memory_bytes(&ears.spotter) : 0;
    uint8_t *copy = arena_start + used;
    if (used + exported.rom_bytes + ENROLLING_BYTES <= room || !ears.spotting) {
        for (uint32_t at = 0; at < exported.rom_bytes; at++) {
            ((volatile uint8_t *)copy)[at] = rom[at];
        }
        listener_open(&ears, copy, exported.rom_bytes, arena_start, used);
        used += exported.rom_bytes;
    } else {
        size_t spare = room - used > ENROLLING_BYTES ? room - used - ENROLLING_BYTES : 0;
        used += popword_spot_cache_layers(&ears.spotter, copy, spare);
    }
    popword_set_sensitivity(&ears.spotter.engine, exported.sensitivity);
    start_enrolling(&ears.spotter, arena_start + used, room - used);
    return true;
}

int main(void) {
    start_system();
    start_quad_reads();
    start_console();
    if (!open_rom()) {
        print_line("! the ROM is damaged");
        return 1;
    }
    for (unsigned index = 0; index < exported.output_count; index++) {
        start_output(exported.outputs[index].pin);
    }
    greet();
    start_microphone();
    for (bool metering = false;;) {
        bool lost = false;
        const int16_t *samples = next_block(&lost);
        if (lost && !is_enrolling()) {
            print_line("! audio was lost");
        }
        hear_block(samples);
        if (usb_opened()) {
            greet();
        }
        if ((metering ^= read_key() == 'l')) {
            show_level(samples);
        }
    }
}
