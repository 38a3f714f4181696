/* Runs frames through the 420-bit templates of format 2, the ROM's and the enrolled ones. */
#include "spot_stages.h"

static uint8_t *paths_of(popword_spotter *spotter, unsigned index) {
    if (index < spotter->rom.template_count) {
        return spotter->paths + index * POPWORD_SPOT_PATH_BYTES;
    }
    index -= spotter->rom.template_count;
    return spotter->enrolled_paths ? spotter->enrolled_paths + index * POPWORD_SPOT_PATH_BYTES
                                   : NULL;
}

void popword_spot_forget(uint8_t *paths) {
    popword_fill(paths, POPWORD_SPOT_FAR, POPWORD_SPOT_PATH_BYTES);
    paths[0] = 0;
}

/* A template ranks by how far it is under its threshold. */
static void consider(popword_spotter *spotter, const uint8_t *record, uint32_t distance,
                     unsigned frames_ago) {
    /* 30 frames at each pace, in frames of 10 ms. */
    static const uint8_t lengths[16] = {60,  64,  69,  74,  80,  87,  96,  107,
                                        120, 137, 160, 192, 240, 240, 240, 240};
    int32_t margin = popword_spot_margin(spotter, record[RECORD_WORD],
                                         read_u16(record + RECORD_THRESHOLD), distance);
    if (margin >= 0) {
        popword_spot_find find = {record, distance, frames_ago,
                                  lengths[pace_of(record + RECORD_BITS)],
                                  min_int(margin >> 2, 0x3FFF)};
        popword_spot_consider(spotter, &find);
    }
}

/* Runs one of the recent frames through the templates of the words from `first_word` on. */
static void match_recent(popword_spotter *spotter, unsigned frames_ago, unsigned first_word) {
    uint32_t coded = spotter->coded - 1 - frames_ago;
    unsigned code = read_u16(recent_code(spotter, coded));
    unsigned words = spotter->open_frames ? POPWORD_MAX_WORDS : spotter->settings[SPOT_WAKE_COUNT];
    uint32_t cursor = 0;
    const uint8_t *record = NULL;
    for (unsigned i = 0; (record = popword_next_record(&spotter->engine, &cursor)) != NULL; i++) {
        unsigned word = record[RECORD_WORD];
        if (word < first_word || word >= words ||
            !takes_frame(pace_of(record + RECORD_BITS), coded)) {
            continue;
        }
        uint8_t *paths = paths_of(spotter, i);
        if (paths && !is_active(spotter, word)) {
            popword_spot_forget(paths);
        } else if (paths) {
            uint32_t distance = spotter->kernels.advance(paths, record + RECORD_BITS, code,
                                                         spotter->settings[SPOT_STEP_COST]);
            spotter->distance_sum = (uint16_t)(spotter->distance_sum + distance);
            if (distance < POPWORD_SPOT_FAR) {
                consider(spotter, record, distance + record[RECORD_HANDICAP], frames_ago);
            }
        }
    }
}

void popword_spot_match_templates(popword_spotter *spotter) {
    uint8_t *recent = recent_code(spotter, spotter->coded - 1);
    recent[0] = (uint8_t)spotter->code;
    recent[1] = (uint8_t)(spotter->code >> 8);
    match_recent(spotter, 0, 0);
}

/* These paths do not know where they began, so the last frames are matched again. */
void popword_spot_restart_templates(popword_spotter *spotter, unsigned first_word,
                                    unsigned frames) {
    uint32_t cursor = 0;
    const uint8_t *record = NULL;
    for (unsigned i = 0; (record = popword_next_record(&spotter->engine, &cursor)) != NULL; i++) {
        uint8_t *paths = paths_of(spotter, i);
        if (paths && record[RECORD_WORD] >= first_word) {
            popword_spot_forget(paths);
        }
    }
    for (frames = min_u32(frames, spotter->coded); frames--;) {
        match_recent(spotter, frames, spotter->settings[SPOT_WAKE_COUNT]);
    }
}
