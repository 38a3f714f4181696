/* Validates a ROM of format 2 or 3 and shares out the memory, so that no later stage has to check.
 */
#include "../rom_checks.h"
#include "spot_stages.h"

enum { SETTINGS, ZONES, NAMES, TEMPLATES, PHRASES, GRAMMAR, KINDS };

typedef struct {
    const uint8_t *content;
    uint32_t size;
} section;

/* In bytes, apart from `states`, which are those of the longest phrase. */
typedef struct {
    uint32_t history, paths, recent, states, grammar;
} needs;

static popword_status find_sections(const uint8_t *image, section found[KINDS]) {
    static const uint8_t tags[] = "SPOTZONENAMETMPLPHRSGRAM";
    uint32_t end = popword_read_u32(image + ROM_SIZE) - ROM_CRC_BYTES;
    popword_clear(found, KINDS * sizeof *found);
    for (uint32_t at = ROM_SECTIONS; at != end;) {
        const uint8_t *start = image + at;
        at += SECTION_CONTENT;
        if (at > end || popword_read_u32(start + SECTION_SIZE) > end - at) {
            return POPWORD_ERROR_MALFORMED;
        }
        unsigned kind = 0;
        while (kind < KINDS && popword_read_u32(start) != popword_read_u32(tags + 4 * kind)) {
            kind++;
        }
        uint32_t size = popword_read_u32(start + SECTION_SIZE);
        if (kind < KINDS) {
            found[kind].content = image + at;
            found[kind].size = size;
        } else if (!(*start & SECTION_OPTIONAL)) {
            return POPWORD_ERROR_VERSION;
        }
        at += size;
    }
    return POPWORD_OK;
}

static bool view(popword_rom *rom, const uint8_t *image, const section found[KINDS]) {
    rom->image = image;
    rom->size = popword_read_u32(image + ROM_SIZE);
    rom->word_count = image[ROM_WORD_COUNT];
    rom->template_count = (uint16_t)read_u16(image + ROM_TEMPLATE_COUNT);
    rom->names = found[NAMES].content;
    rom->templates = found[TEMPLATES].content ? found[TEMPLATES].content : image;
    uint32_t filters = popword_crc32(0, image + ROM_PREEMPHASIS_Q8, ROM_ZONES - ROM_PREEMPHASIS_Q8);
    rom->fingerprint = popword_crc32(filters, found[ZONES].content, found[ZONES].size);
    return rom->names && found[TEMPLATES].size == rom->template_count * (uint32_t)RECORD_BYTES &&
           popword_rom_valid(rom, rom->templates + found[TEMPLATES].size,
                             rom->names + found[NAMES].size);
}

static bool settings_valid(const popword_rom *rom, const section *found) {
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

static bool phrase_valid(const popword_spotter *spotter, const uint8_t *phrase) {
    uint32_t left = (uint32_t)(spotter->phrases_end - phrase);
    if (left < PHRASE_LENGTHS || phrase[RECORD_WORD] >= spotter->rom.word_count ||
        phrase[PHRASE_STATES] > POPWORD_SPOT_MOST_UNITS ||
        left - PHRASE_LENGTHS <
            phrase[PHRASE_PARTS] + dense_bytes(spotter->encoder.outputs, phrase_units(phrase))) {
        return false;
    }
    return parts_add_up(phrase);
}

static bool take_phrases(popword_spotter *spotter, const section *found, needs *needed) {
    uint32_t rules_bytes = RULE_PAUSE_UNIT + dense_bytes(spotter->encoder.outputs, 1);
    if (found->size < rules_bytes || spotter->rom.template_count) {
        return false;
    }
    spotter->rules = found->content;
    spotter->phrases = found->content + rules_bytes;
    spotter->phrases_end = found->content + found->size;
    needed->recent = RECENT_FRAMES;
    needed->states = POPWORD_SPOT_TAKE_ROWS;
    for (const uint8_t *phrase = spotter->phrases; phrase != spotter->phrases_end;
         phrase = next_phrase(phrase, spotter->encoder.outputs)) {
        if (!phrase_valid(spotter, phrase)) {
            return false;
        }
        needed->paths += phrase[PHRASE_STATES] * (uint32_t)sizeof(popword_path);
        needed->states = max_u32(needed->states, phrase_units(phrase));
    }
    return true;
}

static bool take_templates(const popword_spotter *spotter, const section *found, needs *needed) {
    needed->paths = spotter->rom.template_count * (uint32_t)POPWORD_SPOT_PATH_BYTES;
    needed->recent = RECENT_FRAMES * CODE_BYTES;
    return found->content && spotter->encoder.outputs == BIT_OUTPUTS;
}

/* The layers work in the filterbank's block, which is idle between two frames, if that is enough.
 */
static bool share_memory(popword_spotter *spotter, const needs *needed, uint8_t *memory,
                         size_t memory_bytes) {
    popword_spot_encoder *encoder = &spotter->encoder;
    uint32_t units = spotter->zones[SPOT_UNITS];
    uint32_t embedding = encoder->halves * encoder->outputs; /* with its direction in format 3 */
    uint32_t scratch = scratch_bytes(max_u32(units, POPWORD_SPOT_SPAN * frame_inputs(spotter)));
    scratch *= scratch > sizeof spotter->engine.filterbank.block;
    spotter->memory_bytes = 3 + scratch + needed->paths + needed->history + units + embedding +
                            needed->recent + max_u32(units, needed->states) + needed->grammar;
    if (memory_bytes < spotter->memory_bytes) {
        return false;
    }
    memory += -(uintptr_t)memory & 3;
    encoder->scratch = scratch ? (void *)memory : spotter->engine.filterbank.block;
    spotter->paths = memory + scratch;
    encoder->history = spotter->paths + needed->paths;
    encoder->trunk = encoder->history + needed->history;
    encoder->embedding = encoder->trunk + units;
    spotter->recent = encoder->embedding + embedding;
    spotter->gains = encoder->branch = spotter->recent + needed->recent; /* never both at once */
    return true;
}

size_t popword_spot_memory_bytes(const popword_spotter *spotter) {
    return spotter->memory_bytes;
}

size_t popword_spot_cache_encoder(popword_spotter *spotter, void *memory, size_t memory_bytes) {
    if (memory_bytes < spotter->zones_bytes) {
        return 0;
    }
    popword_copy(memory, spotter->zones, spotter->zones_bytes);
    spotter->zones = (const uint8_t *)memory;
    return spotter->zones_bytes;
}

popword_status popword_spot_open(popword_spotter *spotter, const void *image, size_t size,
                                 void *memory, size_t memory_bytes) {
    const uint8_t *bytes = (const uint8_t *)image;
    section found[KINDS];
    popword_status status =
        popword_check_envelope(bytes, size, ROM_MAGIC, POPWORD_SPOT_ROM_VERSION, ROM_SECTIONS);
    if (status == POPWORD_OK) {
        bool tagged = bytes[ROM_VERSION] != POPWORD_ROM_VERSION;
        status = tagged ? find_sections(bytes, found) : POPWORD_ERROR_VERSION;
    }
    if (status != POPWORD_OK) {
        return status;
    }
    popword_clear(spotter, sizeof *spotter);
    spotter->settings = found[SETTINGS].content;
    spotter->zones = found[ZONES].content;
    spotter->zones_bytes = found[ZONES].size;
    spotter->encoder.halves = (uint8_t)(bytes[ROM_VERSION] - 1);
    needs needed;
    needed.paths = needed.states = needed.grammar = 0;
    needed.history = popword_spot_check_zones(spotter, found[ZONES].size);
    if (!needed.history || !view(&spotter->rom, bytes, found) || !names_valid(&spotter->rom) ||
        !settings_valid(&spotter->rom, found + SETTINGS) ||
        !(spotter->encoder.halves == 2 ? take_phrases(spotter, found + PHRASES, &needed)
                                       : take_templates(spotter, found + TEMPLATES, &needed))) {
        return POPWORD_ERROR_MALFORMED;
    }
    const section *grammar = found + GRAMMAR;
    if (grammar->content) {
        needed.grammar = popword_spot_check_grammar(spotter, grammar->content, grammar->size);
        if (!needed.grammar || !spotter->phrases) {
            return POPWORD_ERROR_MALFORMED;
        }
    }
    if (!share_memory(spotter, &needed, (uint8_t *)memory, memory_bytes)) {
        return POPWORD_ERROR_FULL;
    }
    if (needed.grammar) {
        popword_spot_place_grammar(spotter, grammar->content, grammar->size,
                                   (uint8_t *)memory + spotter->memory_bytes - needed.grammar);
    }
    spotter->kernels.filter = popword_filter_frame;
    spotter->kernels.dense = popword_spot_dense;
    spotter->kernels.depthwise = popword_spot_depthwise;
    spotter->kernels.advance = popword_spot_advance;
    spotter->opening_frames = (uint16_t)read_u16(spotter->settings + SPOT_OPEN_FRAMES);
    popword_init(&spotter->engine, &spotter->rom);
    spotter->engine.tail_step = spotter->phrases ? TAIL_STEP : 0;
    popword_fill(spotter->sensitivities, POPWORD_DEFAULT_SENSITIVITY, POPWORD_MAX_WORDS);
    popword_copy(spotter->sensitivities, spotter->settings + SPOT_SENSITIVITIES,
                 spotter->rom.word_count);
    popword_spot_restart(spotter);
    return POPWORD_OK;
}
