/* Runs frames through the phrases of format 3. A phrase ranks by its evidence, so of two that fit,
 * the one that explains more of the sound wins. */
#include "spot_stages.h"

enum { LEAST_WAKE_RIVAL = 64 };
enum { OVERLAP_FRAMES = 2 }; /* that a word may share with the one before it */

static unsigned frames_of(const popword_spotter *spotter, const popword_path *path) {
    return (uint16_t)(spotter->coded + 1 - path->start);
}

/* A restored record is checked here, at each use, since any call may have restored it. */
static bool holds_phrase(const popword_spotter *spotter, const uint8_t *record) {
    return record[PHRASE_STATES] <= POPWORD_SPOT_TAKE_ROWS &&
           record[PHRASE_PARTS] <= RECORD_TAKES - PHRASE_LENGTHS && parts_add_up(record) &&
           record[RECORD_TAIL] * (uint32_t)TAIL_STEP >=
               dense_bytes(spotter->encoder.outputs, phrase_units(record));
}

uint8_t *popword_spot_enrolled_phrase(const popword_spotter *spotter, unsigned word) {
    const popword_engine *engine = &spotter->engine;
    for (uint32_t at = 0; spotter->phrases && at < engine->enrolled_bytes;) {
        uint8_t *record = engine->enrolment + ENROLMENT_RECORDS + at;
        if (record[RECORD_WORD] == word && holds_phrase(spotter, record)) {
            return record;
        }
        at += popword_record_bytes(engine, record);
    }
    return NULL;
}

/* A word that this ROM has as the other kind keeps its takes, which wait for a ROM that fits. */
static bool listens(const popword_spotter *spotter, const uint8_t *record) {
    bool wake = record[RECORD_WAKE] != 0;
    return holds_phrase(spotter, record) &&
           wake == popword_spot_is_wake(spotter, record[RECORD_WORD]) &&
           (!wake || record[RECORD_TAKES] >= POPWORD_SPOT_WAKE_TAKES);
}

bool popword_spot_next_phrase(const popword_spotter *spotter, popword_spot_walk *walk) {
    if (!walk->phrase) {
        walk->phrase = spotter->phrases;
        walk->paths = (popword_path *)(void *)spotter->paths;
        walk->cursor = 0;
    } else {
        walk->paths += walk->phrase[PHRASE_STATES];
        walk->phrase = walk->cursor ? spotter->phrases_end
                                    : next_phrase(walk->phrase, spotter->encoder.outputs);
    }
    if (walk->phrase != spotter->phrases_end) {
        walk->layer = phrase_layer(walk->phrase);
        walk->by_direction = walk->phrase[PHRASE_BY_DIRECTION] != 0;
        return true;
    }
    if (!walk->cursor) {
        walk->paths = (popword_path *)(void *)spotter->enrolled_paths;
    }
    while (walk->paths &&
           (walk->phrase = popword_next_record(&spotter->engine, &walk->cursor)) != NULL) {
        if (listens(spotter, walk->phrase)) {
            walk->layer =
                walk->phrase + RECORD_BYTES + popword_name_bytes(walk->phrase + RECORD_BYTES);
            return walk->by_direction = true;
        }
    }
    return false;
}

void popword_spot_restart_phrases(popword_spotter *spotter, unsigned first_word, unsigned frames) {
    popword_spot_walk walk;
    if (spotter->sentences) {
        popword_spot_restart_sentences(spotter);
        if (!spotter->candidate_phrase) { /* its words have just gone */
            spotter->engine.result.word = POPWORD_NO_WORD;
        }
    }
    for (walk.phrase = NULL; popword_spot_next_phrase(spotter, &walk);) {
        if (first_word && popword_spot_is_wake(spotter, walk.phrase[RECORD_WORD])) {
            continue;
        }
        popword_path *path = walk.paths;
        for (unsigned left = walk.phrase[PHRASE_STATES]; left; left--, path++) {
            if (!frames || frames_of(spotter, path) > frames + OVERLAP_FRAMES) {
                path->evidence = path->base = NO_EVIDENCE;
                path->start = 0;
            }
        }
    }
}

void popword_spot_note_candidate(popword_spotter *spotter, const uint8_t *phrase, unsigned frames,
                                 int32_t evidence) {
    spotter->candidate_phrase = phrase;
    spotter->candidate_level = (uint8_t)popword_spot_peak_level(spotter, frames);
    spotter->candidate_frames = (uint8_t)min_u32(frames, UINT8_MAX);
    spotter->candidate_evidence = (int16_t)evidence;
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
        popword_spot_note_candidate(spotter, phrase, frames, ended->evidence);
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
    /* A command may begin while the wake phrase is still awaited. */
    bool commands =
        spotter->open_frames || popword_spot_is_wake(spotter, spotter->engine.result.word);
    if (commands && !spotter->matching_commands) {
        popword_spot_restart_phrases(spotter, first_command(spotter), 0);
    }
    spotter->matching_commands = commands;
    popword_spot_note_level(spotter);
    bool held = false;
    popword_spot_walk walk;
    for (walk.phrase = NULL; popword_spot_next_phrase(spotter, &walk);) {
        unsigned word = walk.phrase[RECORD_WORD];
        if (!is_active(spotter, word)) {
            for (unsigned state = 0; state < walk.phrase[PHRASE_STATES]; state++) {
                walk.paths[state].evidence = NO_EVIDENCE;
            }
        } else if (commands || popword_spot_is_wake(spotter, word)) {
            popword_path ended;
            popword_spot_follow(spotter, &walk, &ended);
            consider(spotter, walk.phrase, &ended);
            held |= rivals(spotter, walk.phrase, walk.paths);
        }
    }
    if (commands && spotter->sentences) {
        popword_spot_decode(spotter);
    }
    return held;
}
