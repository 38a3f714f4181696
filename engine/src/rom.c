/* Validates a ROM image, so that no later stage has to. */
#include "rom_checks.h"

popword_status popword_check_envelope(const uint8_t *bytes, size_t size, uint32_t magic,
                                      uint32_t newest_version, uint32_t header_bytes) {
    if (size < 4 || popword_read_u32(bytes) != magic) {
        return POPWORD_ERROR_MAGIC;
    }
    uint32_t whole = header_bytes + ROM_CRC_BYTES;
    whole = size < whole ? whole : popword_read_u32(bytes + ROM_SIZE);
    if (size < whole) {
        return POPWORD_ERROR_TRUNCATED;
    }
    /* The CRC of any message with its own CRC appended is this constant. */
    if (whole < header_bytes + ROM_CRC_BYTES || popword_crc32(0, bytes, whole) != 0x2144DF1CUL) {
        return POPWORD_ERROR_CRC;
    }
    /* Only now, since a write that was cut short leaves any version. */
    return read_u16(bytes + ROM_VERSION) - 1 < newest_version ? POPWORD_OK : POPWORD_ERROR_VERSION;
}

popword_status popword_rom_open(popword_rom *rom, const void *image, size_t size) {
    const uint8_t *bytes = (const uint8_t *)image;
    popword_status status =
        popword_check_envelope(bytes, size, ROM_MAGIC, POPWORD_ROM_VERSION, ROM_ZONES);
    if (status != POPWORD_OK) {
        return status;
    }
    rom->image = bytes;
    rom->size = popword_read_u32(bytes + ROM_SIZE);
    uint32_t body = rom->size - ROM_CRC_BYTES;
    rom->word_count = bytes[ROM_WORD_COUNT];
    rom->template_count = (uint16_t)read_u16(bytes + ROM_TEMPLATE_COUNT);
    uint32_t templates = ROM_ZONES + read_u16(bytes + ROM_ZONES_SIZE);
    uint32_t names = templates + (uint32_t)rom->template_count * RECORD_BYTES;
    if (names > body) {
        return POPWORD_ERROR_MALFORMED;
    }
    rom->templates = bytes + templates;
    rom->names = bytes + names;
    rom->fingerprint = popword_crc32(0, bytes + ROM_PREEMPHASIS_Q8, templates - ROM_PREEMPHASIS_Q8);
    bool valid = popword_rom_valid(rom, rom->names, bytes + body) &&
                 popword_zones_valid(bytes + ROM_ZONES, templates - ROM_ZONES);
    return valid ? POPWORD_OK : POPWORD_ERROR_MALFORMED;
}
