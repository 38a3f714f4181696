/* Validates a format 2 ROM and shares out the memory, so that no later stage has to check. */
#include "../rom_checks.h"
#include "spot_stages.h"

enum { SETTINGS, ZONES, TEMPLATES, NAMES, NEEDED };

typedef struct {
    const uint8_t *content;
    uint32_t size;
} section;

static popword_status find_sections(const uint8_t *image, section found[NEEDED]) {
    static const uint8_t tags[] = "SPOTZONETMPLNAME";
    uint32_t end = read_u32(image + ROM_SIZE) - ROM_CRC_BYTES;
    popword_clear(found, NEEDED * sizeof *found);
    for (uint32_t at = ROM_SECTIONS; at != end;) {
        const uint8_t *start = image + at;
        at += SECTION_CONTENT;
        if (at > end || read_u32(start + SECTION_SIZE) > end - at) {
            return POPWORD_ERROR_MALFORMED;
        }
        unsigned kind = 0;
        while (kind < NEEDED && read_u32(start) != read_u32(tags + 4 * kind)) {
            kind++;
        }
        uint32_t size = read_u32(start + SECTION_SIZE);
        if (kind < NEEDED) {
            found[kind].content = image + at;
            found[kind].size = size;
        } else if (!(*start & SECTION_OPTIONAL)) {
            return POPWORD_ERROR_VERSION;
        }
        at += size;
    }
    return POPWORD_OK;
}

static bool view(popword_rom *rom, const uint8_t *image, const section found[NEEDED]) {
    rom->image = image;
    rom->size = read_u32(image + ROM_SIZE);
    rom->word_count = image[ROM_WORD_COUNT];
    rom->template_count = (uint16_t)read_u16(image + ROM_TEMPLATE_COUNT);
    rom->templates = found[TEMPLATES].content;
    rom->names = found[NAMES].content;
    uint32_t filters = popword_crc32(0, image + ROM_PREEMPHASIS_Q8, ROM_ZONES - ROM_PREEMPHASIS_Q8);
    rom->fingerprint = popword_crc32(filters, found[ZONES].content, found[ZONES].size);
    const uint8_t *settings = found[SETTINGS].content;
    return rom->templates && rom->names &&
           found[TEMPLATES].size == rom->template_count * (uint32_t)RECORD_BYTES &&
           found[SETTINGS].size == SPOT_SENSITIVITIES + (uint32_t)rom->word_count &&
           settings[SPOT_WAKE_COUNT] <= rom->word_count && settings[SPOT_LAG] <= MOST_WAIT &&
           settings[SPOT_WAKE_WAIT] <= MOST_WAIT && settings[SPOT_COMMAND_WAIT] <= MOST_WAIT &&
           popword_rom_valid(rom, rom->templates + found[TEMPLATES].size,
                             rom->names + found[NAMES].size);
}

static size_t path_bytes(const popword_rom *rom) {
    return (max_u32(rom->template_count, BORROWED_PATHS) - BORROWED_PATHS) *
           POPWORD_SPOT_PATH_BYTES;
}

size_t popword_spot_memory_bytes(const popword_spotter *spotter) {
    return (size_t)(spotter->paths - spotter->history) + path_bytes(&spotter->rom);
}

popword_status popword_spot_open(popword_spotter *spotter, const void *image, size_t size,
                                 void *memory, size_t memory_bytes) {
    const uint8_t *bytes = (const uint8_t *)image;
    section found[NEEDED];
    popword_status status =
        popword_check_envelope(bytes, size, ROM_MAGIC, POPWORD_SPOT_ROM_VERSION, ROM_SECTIONS);
    if (status == POPWORD_OK) {
        bool tagged = bytes[ROM_VERSION] == POPWORD_SPOT_ROM_VERSION;
        status = tagged ? find_sections(bytes, found) : POPWORD_ERROR_VERSION;
    }
    if (status != POPWORD_OK) {
        return status;
    }
    popword_clear(spotter, sizeof *spotter);
    uint32_t history_bytes = popword_spot_check_zones(found[ZONES].content, found[ZONES].size);
    if (!history_bytes || !view(&spotter->rom, bytes, found)) {
        return POPWORD_ERROR_MALFORMED;
    }
    if (memory_bytes < history_bytes + path_bytes(&spotter->rom)) {
        return POPWORD_ERROR_FULL;
    }
    spotter->settings = found[SETTINGS].content;
    spotter->zones = found[ZONES].content;
    spotter->history = (uint8_t *)memory;
    spotter->paths = spotter->history + history_bytes;
    spotter->kernels.dense = popword_spot_dense;
    spotter->kernels.depthwise = popword_spot_depthwise;
    spotter->kernels.advance = popword_spot_advance;
    popword_init(&spotter->engine, &spotter->rom);
    popword_fill(spotter->sensitivities, POPWORD_DEFAULT_SENSITIVITY, POPWORD_MAX_WORDS);
    popword_copy(spotter->sensitivities, spotter->settings + SPOT_SENSITIVITIES,
                 spotter->rom.word_count);
    popword_spot_restart(spotter);
    return POPWORD_OK;
}
