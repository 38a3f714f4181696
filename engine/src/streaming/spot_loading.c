/* The sections, the names and the memory of a ROM of format 2 or 4. */
#include "spot_loading.h"
#include "../rom_checks.h"

typedef char
    popword_block_holds_scratch[sizeof((popword_filterbank *)0)->block >= LEAST_SCRATCH ? 1 : -1];

enum { CONVERTED_VERSION = 3 };

static popword_status find_sections(const uint8_t *image, popword_spot_section *found) {
    static const uint8_t tags[] = "SPOTZONENAMETMPLLAYRPHRSVRFYGRAMprev";
    uint32_t end = popword_read_u32(image + ROM_SIZE) - ROM_CRC_BYTES;
    popword_clear(found, SECTION_KINDS * sizeof *found);
    for (uint32_t at = ROM_SECTIONS; at != end;) {
        const uint8_t *start = image + at;
        at += SECTION_CONTENT;
        if (at > end || popword_read_u32(start + SECTION_SIZE) > end - at) {
            return POPWORD_ERROR_MALFORMED;
        }
        unsigned kind = 0;
        while (kind < SECTION_KINDS &&
               popword_read_u32(start) != popword_read_u32(tags + 4 * kind)) {
            kind++;
        }
        uint32_t size = popword_read_u32(start + SECTION_SIZE);
        if (kind < SECTION_KINDS) {
            found[kind].content = image + at;
            found[kind].size = size;
        } else if (!(*start & SECTION_OPTIONAL)) {
            return POPWORD_ERROR_VERSION;
        }
        at += size;
    }
    return POPWORD_OK;
}

static bool view(popword_rom *rom, const uint8_t *image, const popword_spot_section *found) {
    rom->image = image;
    rom->size = popword_read_u32(image + ROM_SIZE);
    rom->word_count = image[ROM_WORD_COUNT];
    rom->template_count = (uint16_t)read_u16(image + ROM_TEMPLATE_COUNT);
    rom->names = found[NAMES].content;
    rom->templates = found[TEMPLATES].content ? found[TEMPLATES].content : image;
    uint32_t filters = popword_crc32(0, image + ROM_PREEMPHASIS_Q8, ROM_ZONES - ROM_PREEMPHASIS_Q8);
    rom->fingerprint = popword_crc32(filters, found[WEIGHTS].content, found[WEIGHTS].size);
    return rom->names && found[TEMPLATES].size == rom->template_count * (uint32_t)RECORD_BYTES &&
           popword_rom_valid(rom, rom->templates + found[TEMPLATES].size,
                             rom->names + found[NAMES].size);
}

static bool settings_valid(const popword_rom *rom, const popword_spot_section *found) {
    const uint8_t *settings = found->content;
    if (found->size != SPOT_SENSITIVITIES + (uint32_t)rom->word_count) {
        return false;
    }
    for (unsigned word = 0; word < rom->word_count; word++) {
        if (settings[SPOT_SENSITIVITIES + word] > POPWORD_MAX_SENSITIVITY) {
            return false;
        }
    }
    return settings[SPOT_WAKE_COUNT] <= rom->word_count && settings[SPOT_HANG] &&
           settings[SPOT_LAG] <= MOST_WAIT && settings[SPOT_WAKE_WAIT] <= MOST_WAIT &&
           settings[SPOT_COMMAND_WAIT] <= MOST_WAIT;
}

static bool names_valid(const popword_rom *rom) {
    const uint8_t *name = rom->names;
    for (unsigned word = 0; word < rom->word_count; word++, name += popword_name_bytes(name)) {
        for (const uint8_t *other = rom->names; other != name; other += popword_name_bytes(other)) {
            size_t same = 0;
            while (name[same] && name[same] == other[same]) {
                same++;
            }
            if (name[same] == other[same]) {
                return false;
            }
        }
        if (!*name) {
            return false;
        }
    }
    return true;
}

popword_status popword_spot_begin_loading(popword_spot_loader *self, popword_spotter *spotter,
                                          const void *image, size_t size, void *memory,
                                          size_t memory_bytes) {
    const uint8_t *bytes = (const uint8_t *)image;
    popword_status status =
        popword_check_envelope(bytes, size, ROM_MAGIC, POPWORD_SPOT_ROM_VERSION, ROM_SECTIONS);
    if (status != POPWORD_OK) {
        return status;
    }
    self->version = bytes[ROM_VERSION];
    if (self->version == POPWORD_ROM_VERSION || self->version == CONVERTED_VERSION) {
        return self->version == CONVERTED_VERSION ? POPWORD_ERROR_FORMAT_3 : POPWORD_ERROR_VERSION;
    }
    status = find_sections(bytes, self->sections);
    if (status != POPWORD_OK) {
        return status;
    }
    popword_clear(spotter, sizeof *spotter);
    if (!view(&spotter->rom, bytes, self->sections) || !names_valid(&spotter->rom) ||
        !settings_valid(&spotter->rom, self->sections + SETTINGS)) {
        return POPWORD_ERROR_MALFORMED;
    }
    spotter->settings = self->sections[SETTINGS].content;
    spotter->features.settings = spotter->search.settings = spotter->settings;
    spotter->features.image = bytes;
    spotter->search.words = &spotter->engine;
    spotter->encoder.weights = self->sections[WEIGHTS].content;
    spotter->encoder.weight_bytes = self->sections[WEIGHTS].size;
    self->memory = (uint8_t *)memory;
    self->capacity = memory_bytes;
    self->used =
        3; /* whatever the memory's alignment is, so that a host can tell a device's need */
    return POPWORD_OK;
}

uint8_t *popword_spot_allot(popword_spot_loader *self, uint32_t bytes) {
    uint32_t at = self->used - 3 + (uint32_t)(-(uintptr_t)self->memory & 3);
    self->used += (bytes + 3) & ~3U;
    return self->used <= self->capacity ? self->memory + at : self->memory;
}

static bool lies_within(const popword_spot_encoder *encoder, uint32_t offset, uint32_t bytes) {
    return offset <= encoder->weight_bytes && bytes <= encoder->weight_bytes - offset;
}

/* The layers work in the filterbank's block, which is idle between two frames, if that is enough.
 */
bool popword_spot_place_encoder(popword_spot_loader *self, popword_spotter *spotter,
                                uint32_t branch_bytes, uint32_t widest_input) {
    popword_spot_encoder *encoder = &spotter->encoder;
    uint32_t units = encoder->units;
    uint32_t inputs = (uint32_t)encoder->span * encoder->inputs;
    uint32_t outputs = (uint32_t)encoder->stride * encoder->outputs;
    if (units % WEIGHED_UNITS || units - 1 >= POPWORD_SPOT_MOST_WIDTH ||
        !lies_within(encoder, encoder->first_offset, dense_bytes(inputs, units)) ||
        !lies_within(encoder, encoder->last_offset, dense_bytes(units, outputs))) {
        return false;
    }
    uint32_t history = 0;
    for (unsigned at = 0; at < encoder->block_count; at++) {
        const popword_spot_block *block = encoder->blocks + at;
        if (block->dilation - 1U >= MOST_DILATION || block->shift > 7 ||
            !lies_within(encoder, block->offset, block_bytes(units))) {
            return false;
        }
        history += 2 * block->dilation * units;
    }
    uint32_t scratch = scratch_bytes(max_u32(max_u32(units, inputs), widest_input));
    spotter->kernels.scratch = scratch > sizeof spotter->engine.filterbank.block
                                   ? (void *)popword_spot_allot(self, scratch)
                                   : spotter->engine.filterbank.block;
    encoder->history = popword_spot_allot(self, history);
    encoder->trunk = popword_spot_allot(self, units);
    encoder->branch = popword_spot_allot(self, max_u32(units, branch_bytes));
    spotter->frame.embedding = encoder->embeddings = popword_spot_allot(self, outputs);
    spotter->frame.outputs = encoder->outputs;
    return true;
}

popword_status popword_spot_end_loading(const popword_spot_loader *self, popword_spotter *spotter) {
    spotter->memory_bytes = self->used;
    if (self->used > self->capacity) {
        return POPWORD_ERROR_FULL;
    }
    popword_spot_decision *decision = &spotter->decision;
    spotter->kernels.filter = popword_filter_frame;
    spotter->kernels.dense = popword_spot_dense;
    spotter->kernels.depthwise = popword_spot_depthwise;
    popword_init(&spotter->engine, &spotter->rom);
    spotter->engine.tail_step = spotter->search.phrases ? TAIL_STEP : 0;
    decision->opening_frames = (uint16_t)read_u16(spotter->settings + SPOT_OPEN_FRAMES);
    popword_fill(decision->sensitivities, POPWORD_DEFAULT_SENSITIVITY, POPWORD_MAX_WORDS);
    popword_copy(decision->sensitivities, spotter->settings + SPOT_SENSITIVITIES,
                 spotter->rom.word_count);
    popword_spot_restart(spotter);
    return POPWORD_OK;
}
