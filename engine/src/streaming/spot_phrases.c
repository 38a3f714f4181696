/* Runs frames through the phrases of format 3. A phrase ranks by its evidence, so of two that fit,
 * the one that explains more of the sound wins. */
#include "spot_stages.h"

enum { LEAST_WAKE_RIVAL = 64 };
enum { OVERLAP_FRAMES = 2 }; /* that a word may share with the one before it */

static unsigned frames_of(const popword_spotter *spotter, const popword_path *path) {
    return (uint16_t)(spotter->coded + 1 - path->start);
}

void popword_spot_restart_phrases(popword_spotter *spotter, unsigned first_word, unsigned frames) {
    popword_path *path = (popword_path *)(void *)spotter->paths;
    for (const uint8_t *phrase = spotter->phrases; phrase != spotter->phrases_end;
         phrase = next_phrase(phrase, spotter->encoder.outputs)) {
        for (unsigned left = phrase[PHRASE_STATES]; left; left--, path++) {
            if (phrase[RECORD_WORD] >= first_word &&
                (!frames || frames_of(spotter, path) > frames + OVERLAP_FRAMES)) {
                path->evidence = path->base = NO_EVIDENCE;
                path->start = 0;
            }
        }
    }
}

static void consider(popword_spotter *spotter, const uint8_t *phrase, const popword_path *ended) {
    unsigned word = phrase[RECORD_WORD];
    unsigned distance = popword_spot_distance(phrase, ended->evidence);
    spotter->distance_sum = (uint16_t)(spotter->distance_sum + distance);
    if (distance == POPWORD_SPOT_FAR ||
        popword_spot_margin(spotter, word, read_u16(phrase + RECORD_THRESHOLD), distance) < 0) {
        return;
    }
    unsigned frames = frames_of(spotter, ended);
    int32_t evidence = ended->evidence - (int32_t)popword_spot_cost_before(spotter, word, frames);
    popword_spot_find find = {phrase, popword_spot_distance(phrase, evidence), 0, 2 * frames,
                              evidence};
    if (popword_spot_consider(spotter, &find)) {
        spotter->candidate_phrase = phrase;
        spotter->candidate_level = (uint8_t)popword_spot_peak_level(spotter, frames);
        spotter->candidate_frames = (uint8_t)min_u32(frames, UINT8_MAX);
        spotter->candidate_evidence = ended->evidence;
    }
}

/* Whether the phrase is under way, began before the candidate's middle, and is doing as well. */
static bool rivals(const popword_spotter *spotter, const uint8_t *phrase,
                   const popword_path *path) {
    unsigned candidate = spotter->engine.result.word;
    if (candidate == POPWORD_NO_WORD || candidate == phrase[RECORD_WORD] ||
        popword_spot_is_wake(spotter, candidate) >
            popword_spot_is_wake(spotter, phrase[RECORD_WORD])) {
        return false;
    }
    int32_t least = spotter->candidate_evidence - spotter->rules[RULE_RIVAL_RANGE];
    if (popword_spot_is_wake(spotter, phrase[RECORD_WORD]) >
        popword_spot_is_wake(spotter, candidate)) {
        least = LEAST_WAKE_RIVAL; /* the two kinds count their evidence differently */
    }
    unsigned reach = spotter->waited_frames + spotter->candidate_frames / 2U;
    for (unsigned left = phrase[PHRASE_STATES] - 1U; left; left--, path++) {
        if (path->evidence >= least && frames_of(spotter, path) > reach) {
            return true;
        }
    }
    return false;
}

bool popword_spot_match_phrases(popword_spotter *spotter) {
    unsigned wakes = spotter->settings[SPOT_WAKE_COUNT];
    /* A command may begin while the wake phrase is still awaited. */
    bool commands = spotter->open_frames || spotter->engine.result.word < wakes;
    if (commands && !spotter->matching_commands) {
        popword_spot_restart_phrases(spotter, wakes, 0);
    }
    spotter->matching_commands = commands;
    popword_spot_note_level(spotter);
    bool held = false;
    popword_path *paths = (popword_path *)(void *)spotter->paths;
    for (const uint8_t *phrase = spotter->phrases; phrase != spotter->phrases_end;
         paths += phrase[PHRASE_STATES], phrase = next_phrase(phrase, spotter->encoder.outputs)) {
        if (!is_active(spotter, phrase[RECORD_WORD])) {
            for (unsigned state = 0; state < phrase[PHRASE_STATES]; state++) {
                paths[state].evidence = NO_EVIDENCE;
            }
        } else if (commands || phrase[RECORD_WORD] < wakes) {
            popword_path ended = popword_spot_follow(spotter, phrase, paths);
            consider(spotter, phrase, &ended);
            held |= rivals(spotter, phrase, paths);
        }
    }
    return held;
}
