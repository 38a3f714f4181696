/* The parts of the Pico's firmware. */
#ifndef PICO_H
#define PICO_H

#include "listener.h"

enum { CLOCK_HZ = 128000000, ADC_CLOCK_HZ = 48000000, BLOCK_SAMPLES = 256, RING_BLOCKS = 16 };
enum { LISTEN_BUTTON = 14, ENROL_BUTTON = 15, LED_PIN = 25 };

/* What `popword export` puts after the firmware. The ROM follows it. */
enum { MOST_OUTPUTS = 62 };
enum { PIN_TOGGLE, PIN_ON, PIN_OFF, PIN_PULSE };
typedef struct {
    uint32_t rom_bytes;
    uint8_t sensitivity, output_count, spare[2];
    struct {
        uint8_t word, pin, action, spare;
    } outputs[MOST_OUTPUTS];
} settings;

/* system.c. A button joins its pin to ground. */
void start_system(void);
void restart_peripherals(uint32_t mask);
void start_output(unsigned pin);
void set_pin(unsigned pin, bool high);
void toggle_pin(unsigned pin);
bool is_pressed(unsigned button);

/* console.c: text over the UART and USB. `read_key` gives -1 if there is none. */
void start_console(void);
void print(const char *text);
void print_number(int32_t number);
void print_line(const char *text);
int read_key(void);

/* usb.c: a serial port. It drops what nobody reads. `usb_opened` is true once for each opening. */
void start_usb(void);
void usb_write(uint8_t byte);
void usb_flush(void);
int usb_read(void);
bool usb_opened(void);

/* ring.c: DMA fills blocks of 2^block_bits bytes from a peripheral's FIFO, without end. */
void start_ring(const volatile uint32_t *fifo, unsigned request, unsigned size_bits,
                unsigned block_bits);
/* Sleeps until there are samples. Sets `lost` if the ring has overflowed, and skips to the newest.
 */
const int16_t *next_block(bool *lost);

/* Either microphone_adc.c or microphone_pdm.c. `convert_block` runs in an interrupt. */
void start_microphone(void);
void convert_block(int16_t *samples, void *block);

/* flash.c. `to` is the start of a sector of the flash's own addresses. */
void start_quad_reads(void);
void write_flash(const uint8_t *to, const uint8_t *bytes, uint32_t count);

enum { SLOT_BYTES = 12288 };
enum { ENROLLING_BYTES = SLOT_BYTES * 4 / 3 + POPWORD_SPOT_BUFFER_BYTES(0, 0, 0) / 2 };

/* enrolling.c. `follow` comes after each block, and returns whether it has the LED. */
void start_enrolling(popword_spotter *spotter, uint8_t *buffer, size_t bytes);
bool follow_enrolling(void);
bool is_enrolling(void);

#endif
