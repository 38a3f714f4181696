/* From each frame's distances to words: which words listen, and when a dip in a distance is a word.
 *
 * Of the words under their thresholds, the one that ranks highest is the candidate. It is heard
 * once it has not improved for a few frames. A wake phrase outranks any command. */
#include "spot_stages.h"

enum { WAKE_RANK = 1 << 20, LONGEST_WAIT = 100 };

bool popword_spot_is_wake(const popword_spotter *spotter, unsigned word) {
    if (word < spotter->rom.word_count || word >= POPWORD_NO_WORD) {
        return word < spotter->settings[SPOT_WAKE_COUNT];
    }
    const uint8_t *record = popword_spot_enrolled_phrase(spotter, word);
    return record && record[RECORD_WAKE];
}

/* Keeps only those paths of the words from `first_word` on that began within the last frames. */
static void restart_paths(popword_spotter *spotter, unsigned first_word, unsigned frames) {
    (spotter->phrases ? popword_spot_restart_phrases
                      : popword_spot_restart_templates)(spotter, first_word, frames);
}

void popword_spot_clear_paths(popword_spotter *spotter, unsigned first_word) {
    restart_paths(spotter, first_word, 0);
}

int32_t popword_spot_margin(const popword_spotter *spotter, unsigned word, uint32_t threshold,
                            uint32_t distance) {
    uint32_t percent = min_u32(
        max_u32(spotter->sensitivities[word] + (uint32_t)spotter->engine.sensitivity, 50), 150);
    return (int32_t)(threshold * percent) - (int32_t)distance * 100;
}

bool popword_spot_consider(popword_spotter *spotter, const popword_spot_find *find) {
    popword_result *candidate = &spotter->engine.result;
    unsigned word = find->record[RECORD_WORD];
    uint32_t threshold = read_u16(find->record + RECORD_THRESHOLD);
    int32_t rank = find->rank + WAKE_RANK * popword_spot_is_wake(spotter, word);
    if (popword_spot_margin(spotter, word, threshold, find->distance) < 0) {
        return false;
    }
    if (candidate->word == POPWORD_NO_WORD) {
        spotter->runner_up_margin = spotter->margin = -WAKE_RANK;
    }
    if (word != candidate->word) {
        spotter->runner_up_margin =
            max_int(spotter->runner_up_margin, min_int(rank, spotter->margin));
    }
    if (rank <= spotter->margin) {
        return false;
    }
    uint32_t now = spotter->engine.endpointer.frame;
    candidate->end = now - min_u32(now, 2 * (find->frames_ago + spotter->settings[SPOT_LAG]));
    candidate->start = candidate->end - min_u32(candidate->end, find->length);
    candidate->word = candidate->nearest = (uint8_t)word;
    candidate->distance = (uint16_t)find->distance;
    candidate->threshold = (uint16_t)threshold;
    spotter->margin = rank;
    spotter->waited_frames = (uint8_t)find->frames_ago;
    return true;
}

void popword_spot_open_commands(popword_spotter *spotter) {
    if (!spotter->open_frames && !spotter->matching_commands) {
        popword_spot_clear_paths(spotter, first_command(spotter));
    }
    spotter->open_frames = spotter->opening_frames;
    spotter->wake_level = 0;
}

void popword_spot_close_commands(popword_spotter *spotter) {
    spotter->open_frames = 0;
    if (!popword_spot_is_wake(spotter, spotter->engine.result.word)) {
        spotter->engine.result.word = POPWORD_NO_WORD;
    }
}

void popword_spot_set_open_frames(popword_spotter *spotter, unsigned frames) {
    spotter->opening_frames = (uint16_t)min_u32(frames, POPWORD_SPOT_ALWAYS_OPEN);
}

bool popword_spot_commands_open(const popword_spotter *spotter) {
    return spotter->open_frames != 0;
}

/* Returns whether the candidate must wait for a longer phrase. */
static bool match_frame(popword_spotter *spotter) {
    popword_result *candidate = &spotter->engine.result;
    if (spotter->matched_bytes != spotter->engine.enrolled_bytes) {
        spotter->matched_bytes = spotter->engine.enrolled_bytes;
        popword_spot_clear_paths(spotter, 0);
        candidate->word = POPWORD_NO_WORD;
    }
    if (!is_active(spotter, candidate->word)) {
        candidate->word = POPWORD_NO_WORD;
    }
    spotter->distance_sum = 0;
    spotter->waited_frames = (uint8_t)min_u32(spotter->waited_frames + 1U, UINT8_MAX);
    if (spotter->code == POPWORD_SPOT_GATED) {
        return false;
    }
    spotter->coded++;
    if (spotter->phrases) {
        return popword_spot_match_phrases(spotter) && spotter->waited_frames < LONGEST_WAIT;
    }
    popword_spot_match_templates(spotter);
    return false;
}

/* A wrong command is worse than none, so one that another word fits almost as well is dropped. */
static bool command_holds(popword_spotter *spotter, popword_result *result) {
    if (spotter->sentences && !popword_spot_sentence_holds(spotter, result)) {
        return false;
    }
    if (!spotter->candidate_phrase) {
        return true;
    }
    int32_t evidence = spotter->margin - (int32_t)popword_spot_cost_after(spotter);
    result->distance = (uint16_t)popword_spot_distance(spotter->candidate_phrase, evidence);
    return spotter->margin - spotter->runner_up_margin >= spotter->rules[RULE_LEAST_LEAD] &&
           popword_spot_margin(spotter, result->word, result->threshold, result->distance) >= 0;
}

bool popword_spot_match(popword_spotter *spotter, popword_result *result) {
    const uint8_t *settings = spotter->settings;
    popword_result *candidate = &spotter->engine.result;
    bool held = match_frame(spotter);
    if (spotter->sentences) {
        popword_spot_forget_sentence(spotter);
        held |= popword_spot_await_sentence(spotter) && spotter->level != LAST_FRAME_LEVEL;
    }
    if (spotter->open_frames && spotter->open_frames != POPWORD_SPOT_ALWAYS_OPEN) {
        spotter->open_frames--;
    }
    bool wake = popword_spot_is_wake(spotter, candidate->word);
    unsigned waited = spotter->waited_frames;
    if (candidate->word == POPWORD_NO_WORD || held ||
        waited < settings[wake ? SPOT_WAKE_WAIT : SPOT_COMMAND_WAIT]) {
        return false;
    }
    popword_copy(result, candidate, sizeof *result);
    candidate->word = POPWORD_NO_WORD;
    bool heard = wake || !spotter->phrases || command_holds(spotter, result);
    if (spotter->sentences && !spotter->candidate_phrase) {
        candidate->distance = heard ? result->distance : UINT16_MAX; /* enrolling asks for it */
    }
    if (wake) {
        popword_spot_open_commands(spotter);
        spotter->wake_level = spotter->candidate_level;
    }
    if (heard && spotter->phrases) {
        popword_spot_forget_levels(spotter, waited);
    }
    /* The next command may have begun while this word was awaited. */
    restart_paths(spotter, wake ? 0 : first_command(spotter), waited);
    return heard;
}

void popword_spot_set_sensitivity(popword_spotter *spotter, unsigned word, unsigned sensitivity) {
    uint8_t value = (uint8_t)min_u32(sensitivity, POPWORD_MAX_SENSITIVITY);
    if (word == POPWORD_ALL_WORDS) {
        popword_fill(spotter->sensitivities, value, POPWORD_MAX_WORDS);
    } else if (word < POPWORD_MAX_WORDS) {
        spotter->sensitivities[word] = value;
    }
}
