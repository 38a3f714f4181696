#include "fixtures.h"

static popword_rom other;

static void every_truncation_is_refused(void) {
    for (uint32_t size = 0; size < rom.size; size++) {
        CHECK(popword_rom_open(&other, rom_image, size) ==
              (size < 4 ? POPWORD_ERROR_MAGIC : POPWORD_ERROR_TRUNCATED));
    }
}

/* A sample, for speed under emulation. tests/test_rom.py flips every bit. */
static void flipped_bits_are_refused(void) {
    for (uint32_t bit = 0; bit < 8 * rom.size; bit += 1 + bit / 64) {
        rom_image[bit / 8] ^= (uint8_t)(1 << bit % 8);
        CHECK(popword_rom_open(&other, rom_image, sizeof rom_image) != POPWORD_OK);
        rom_image[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static void a_rom_opens_at_any_alignment_in_a_larger_region(void) {
    static uint8_t region[sizeof rom_image + 1];
    static popword_engine engine;
    popword_copy(region + 1, rom_image, rom.size);
    CHECK(popword_rom_open(&other, region + 1, sizeof rom_image) == POPWORD_OK);
    CHECK(other.size == rom.size && other.fingerprint == rom.fingerprint);
    popword_init(&engine, &other);
    CHECK(!strcmp(popword_word_name(&engine, 3), "lights on") && !popword_word_name(&engine, 5));
    CHECK(popword_find_word(&engine, "stop") == 4 &&
          popword_find_word(&engine, "lights") == POPWORD_NO_WORD);
    region[1 + ROM_VERSION]++;
    CHECK(popword_rom_open(&other, region + 1, rom.size) == POPWORD_ERROR_CRC);
    uint32_t crc = popword_crc32(0, region + 1, rom.size - 4);
    for (unsigned at = 0; at < 4; at++) {
        region[1 + rom.size - 4 + at] = (uint8_t)(crc >> 8 * at);
    }
    CHECK(popword_rom_open(&other, region + 1, rom.size) == POPWORD_ERROR_VERSION);
}

void run_tests(void) {
    every_truncation_is_refused();
    flipped_bits_are_refused();
    a_rom_opens_at_any_alignment_in_a_larger_region();
}
