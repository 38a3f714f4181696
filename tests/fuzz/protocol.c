/* A board whose serial line is the fuzzer's input: first as it is, then as well-formed frames. */
#include "board.h"
#include "firmware.h"
#include "support.h"

static const uint8_t *line, *line_end;
static uint8_t storage[8192];
static bool idle;

const char board_name[] = "fuzz";

int board_read(void) {
    idle = line == line_end;
    return idle ? -1 : *line++;
}

void board_write(uint8_t byte) {
    (void)byte;
}

uint32_t board_ticks(void) {
    return 0;
}

uint32_t *board_stack_pointer(void) {
    return NULL;
}

const uint8_t *board_rom(uint32_t *capacity) {
    *capacity = sizeof storage;
    return storage;
}

/* Resealed at each write, so that a mutated ROM still opens. */
void board_write_rom(uint32_t offset, const uint8_t *bytes, size_t count) {
    popword_copy(storage + offset, bytes, count);
    uint8_t *image = resealed(storage, offset + count);
    popword_copy(storage, image, offset + count);
    free(image);
}

static void play(firmware *device, const uint8_t *bytes, size_t count) {
    line = bytes;
    line_end = bytes + count;
    for (idle = false; !idle;) {
        firmware_turn(device);
    }
}

static void play_framed(firmware *device, uint8_t type, const uint8_t *payload, size_t count) {
    static uint8_t message[2048 + LINK_HEADER + LINK_CRC];
    static uint8_t stuffed[2 * sizeof message + 1];
    put_u32(message, type | (device->sequence + 1U) << 8);
    popword_copy(message + LINK_HEADER, payload, count);
    count += LINK_HEADER;
    put_u32(message + count, popword_crc32(0, message, count));
    size_t size = 0;
    for (size_t i = 0; i < count + LINK_CRC; i++) {
        bool special = message[i] == 0xC0 || message[i] == 0xDB;
        stuffed[size++] = special ? 0xDB : message[i];
        if (special) {
            stuffed[size++] = message[i] == 0xC0 ? 0xDC : 0xDD;
        }
    }
    stuffed[size++] = 0xC0;
    play(device, stuffed, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static firmware device;
    popword_clear(&device, sizeof device);
    play(&device, data, size);
    popword_clear(&device, sizeof device);
    while (size >= 3) {
        size_t count = min_u32(read_u16(data + 1) & 2047, (uint32_t)size - 3);
        play_framed(&device, data[0], data + 3, count);
        data += 3 + count;
        size -= 3 + count;
    }
    return 0;
}
