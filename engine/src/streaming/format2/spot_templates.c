/* Runs frames through the 420-bit templates of format 2, the ROM's and the enrolled ones. Of the
 * words under their thresholds the best is heard, once it has not improved for a few frames. */
#include "spot_format2.h"

POPWORD_NOINLINE static uint8_t *paths_of(const popword_spotter *spotter, unsigned index) {
    const popword_spot_templates *self = &spotter->templates;
    if (index < spotter->rom.template_count) {
        return self->paths + index * POPWORD_SPOT_PATH_BYTES;
    }
    index -= spotter->rom.template_count;
    return self->enrolled_paths ? self->enrolled_paths + index * POPWORD_SPOT_PATH_BYTES : NULL;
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
    popword_spot_decision *decision = &spotter->decision;
    popword_result found;
    popword_spot_describe(&found, record[RECORD_WORD], spotter->frame.count,
                          frames_ago + spotter->settings[SPOT_LAG],
                          lengths[pace_of(record + RECORD_BITS)]);
    found.distance = (uint16_t)distance;
    found.threshold = (uint16_t)read_u16(record + RECORD_THRESHOLD);
    int32_t margin = popword_spot_margin(decision, &spotter->engine, &found);
    bool wake = found.word < spotter->settings[SPOT_WAKE_COUNT];
    if (margin >= 0 && popword_spot_rank(decision, &found, wake, min_int(margin >> 2, 0x3FFF))) {
        decision->candidate.waited = (uint8_t)frames_ago;
    }
}

/* Runs one of the recent frames through the templates of the words from `first_word` on. */
static void match_recent(popword_spotter *spotter, unsigned frames_ago, unsigned first_word) {
    uint32_t coded = spotter->frame.coded - 1 - frames_ago;
    unsigned code = read_u16(recent_code(&spotter->templates, coded));
    unsigned words =
        spotter->decision.open_frames ? POPWORD_MAX_WORDS : spotter->settings[SPOT_WAKE_COUNT];
    uint32_t cursor = 0;
    const uint8_t *record = NULL;
    for (unsigned i = 0; (record = popword_next_record(&spotter->engine, &cursor)) != NULL; i++) {
        unsigned word = record[RECORD_WORD];
        if (word < first_word || word >= words ||
            !takes_frame(pace_of(record + RECORD_BITS), coded)) {
            continue;
        }
        uint8_t *paths = paths_of(spotter, i);
        if (paths && !is_active(&spotter->engine, word)) {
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

/* These paths do not know where they began, so the last `frames` are matched again. */
static void restart(popword_spotter *spotter, unsigned first_word, unsigned frames) {
    uint32_t cursor = 0;
    const uint8_t *record = NULL;
    for (unsigned i = 0; (record = popword_next_record(&spotter->engine, &cursor)) != NULL; i++) {
        uint8_t *paths = paths_of(spotter, i);
        if (paths && record[RECORD_WORD] >= first_word) {
            popword_spot_forget(paths);
        }
    }
    for (frames = min_u32(frames, spotter->frame.coded); frames--;) {
        match_recent(spotter, frames, spotter->settings[SPOT_WAKE_COUNT]);
    }
}

bool popword_spot_match_templates(popword_spotter *spotter, popword_result *result) {
    popword_spot_decision *decision = &spotter->decision;
    const uint8_t *settings = spotter->settings;
    if (spotter->matched_bytes != spotter->engine.enrolled_bytes) {
        spotter->matched_bytes = spotter->engine.enrolled_bytes;
        decision->best.word = POPWORD_NO_WORD;
        restart(spotter, 0, 0);
    }
    if (decision->reopened) {
        decision->reopened = false;
        restart(spotter, settings[SPOT_WAKE_COUNT], 0);
    }
    popword_spot_tick(decision, &spotter->engine);
    spotter->distance_sum = 0;
    if (spotter->frame.code != POPWORD_SPOT_GATED) {
        write_u16(recent_code(&spotter->templates, spotter->frame.coded - 1), spotter->frame.code);
        match_recent(spotter, 0, 0);
    }
    popword_spot_count_down(decision);
    bool wake = decision->candidate.phrase.wake;
    unsigned waited = decision->candidate.waited;
    if (decision->best.word == POPWORD_NO_WORD ||
        waited < settings[wake ? SPOT_WAKE_WAIT : SPOT_COMMAND_WAIT]) {
        return false;
    }
    popword_copy(result, &decision->best, sizeof *result);
    decision->best.word = POPWORD_NO_WORD;
    if (wake) {
        decision->open_frames = decision->opening_frames;
    }
    /* The next command may have begun while this word was awaited. */
    restart(spotter, wake ? 0 : settings[SPOT_WAKE_COUNT], waited);
    return true;
}
