/* From each frame's bits to words: which templates listen, and when a dip in a distance is a word.
 *
 * The word furthest under its threshold is the candidate, and is heard once it has not improved for
 * a few frames. A wake phrase outranks any command. */
#include "spot_stages.h"

static uint8_t *paths_of(popword_spotter *spotter, unsigned index) {
    if (index >= spotter->rom.template_count) {
        index -= spotter->rom.template_count;
        return spotter->enrolled_paths ? spotter->enrolled_paths + index * POPWORD_SPOT_PATH_BYTES
                                       : NULL;
    }
    return index < BORROWED_PATHS
               ? (uint8_t *)spotter->engine.endpointer.rows + index * POPWORD_SPOT_PATH_BYTES
               : spotter->paths + (index - BORROWED_PATHS) * POPWORD_SPOT_PATH_BYTES;
}

void popword_spot_forget(uint8_t *paths) {
    popword_fill(paths, POPWORD_SPOT_FAR, POPWORD_SPOT_PATH_BYTES);
    paths[0] = 0;
}

void popword_spot_clear_paths(popword_spotter *spotter, unsigned first_word) {
    uint32_t cursor = 0;
    const uint8_t *record = NULL;
    for (unsigned i = 0; (record = popword_next_record(&spotter->engine, &cursor)) != NULL; i++) {
        uint8_t *paths = paths_of(spotter, i);
        if (paths && record[RECORD_WORD] >= first_word) {
            popword_spot_forget(paths);
        }
    }
    spotter->matched_bytes = spotter->engine.enrolled_bytes;
}

bool popword_spot_is_wake(const popword_spotter *spotter, unsigned word) {
    return word < spotter->settings[SPOT_WAKE_COUNT];
}

static void consider(popword_spotter *spotter, const uint8_t *record, uint32_t distance,
                     unsigned frames_ago) {
    /* 30 frames at each pace, in frames of 10 ms. */
    static const uint8_t lengths[16] = {60,  64,  69,  74,  80,  87,  96,  107,
                                        120, 137, 160, 192, 240, 240, 240, 240};
    popword_result *candidate = &spotter->engine.result;
    unsigned word = record[RECORD_WORD];
    uint32_t threshold = read_u16(record + RECORD_THRESHOLD);
    uint32_t percent = min_u32(
        max_u32(spotter->sensitivities[word] + (uint32_t)spotter->engine.sensitivity, 50), 150);
    int32_t margin = (int32_t)(threshold * percent) - (int32_t)distance * 100;
    if (margin < 0) {
        return;
    }
    margin = (int32_t)min_u32((uint32_t)margin >> 2, 0x3FFF) +
             0x4000 * popword_spot_is_wake(spotter, word);
    if (candidate->word == POPWORD_NO_WORD || margin > spotter->margin) {
        uint32_t now = spotter->engine.endpointer.frame;
        uint32_t end = now - min_u32(now, 2 * (frames_ago + spotter->settings[SPOT_LAG]));
        candidate->end = end;
        candidate->start = end - min_u32(end, lengths[pace_of(record + RECORD_BITS)]);
        candidate->word = candidate->nearest = (uint8_t)word;
        candidate->distance = (uint16_t)distance;
        candidate->threshold = (uint16_t)threshold;
        spotter->margin = (int16_t)margin;
        spotter->waited_frames = (uint8_t)frames_ago;
    }
}

/* Runs one of the recent frames through the templates of the words from `first_word` on. */
static void match_frame(popword_spotter *spotter, unsigned frames_ago, unsigned first_word) {
    uint32_t coded = spotter->coded - 1 - frames_ago;
    unsigned code = read_u16(recent_frame(spotter, coded));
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
        if (paths && spotter->engine.inactive[word >> 3] >> (word & 7) & 1) {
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

void popword_spot_open_commands(popword_spotter *spotter) {
    if (!spotter->open_frames) {
        popword_spot_clear_paths(spotter, spotter->settings[SPOT_WAKE_COUNT]);
    }
    spotter->open_frames = (uint16_t)read_u16(spotter->settings + SPOT_OPEN_FRAMES);
}

bool popword_spot_commands_open(const popword_spotter *spotter) {
    return spotter->open_frames != 0;
}

bool popword_spot_match(popword_spotter *spotter, popword_result *result) {
    const uint8_t *settings = spotter->settings;
    popword_result *candidate = &spotter->engine.result;
    if (spotter->matched_bytes != spotter->engine.enrolled_bytes) {
        popword_spot_clear_paths(spotter, settings[SPOT_WAKE_COUNT]);
    }
    spotter->distance_sum = 0;
    spotter->waited_frames++;
    if (spotter->code != POPWORD_SPOT_GATED) {
        uint8_t *recent = recent_frame(spotter, spotter->coded++);
        recent[0] = (uint8_t)spotter->code;
        recent[1] = (uint8_t)(spotter->code >> 8);
        match_frame(spotter, 0, 0);
    }
    spotter->open_frames = (uint16_t)(spotter->open_frames - (spotter->open_frames != 0));
    bool wake = popword_spot_is_wake(spotter, candidate->word);
    unsigned waited = spotter->waited_frames;
    if (candidate->word == POPWORD_NO_WORD ||
        waited < settings[wake ? SPOT_WAKE_WAIT : SPOT_COMMAND_WAIT]) {
        return false;
    }
    popword_copy(result, candidate, sizeof *result);
    candidate->word = POPWORD_NO_WORD;
    popword_spot_clear_paths(spotter, wake ? 0 : settings[SPOT_WAKE_COUNT]);
    if (wake) {
        popword_spot_open_commands(spotter);
    }
    /* A command may have begun while this word was awaited. */
    for (waited = min_u32(waited, spotter->coded); waited--;) {
        match_frame(spotter, waited, settings[SPOT_WAKE_COUNT]);
    }
    return true;
}

void popword_spot_set_sensitivity(popword_spotter *spotter, unsigned word, unsigned sensitivity) {
    uint8_t value = (uint8_t)min_u32(sensitivity, POPWORD_MAX_SENSITIVITY);
    if (word == POPWORD_ALL_WORDS) {
        popword_fill(spotter->sensitivities, value, POPWORD_MAX_WORDS);
    } else if (word < POPWORD_MAX_WORDS) {
        spotter->sensitivities[word] = value;
    }
}
