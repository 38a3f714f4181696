/* Encodes a stream once, so that its frames can be matched many times. */
#include <string.h>

#include "kernels.h"

enum { ROW_LEVEL = 2 };

size_t popword_spot_row_bytes(const popword_spotter *spotter) {
    return POPWORD_SPOT_ROW_HEAD + (spotter->phrases ? spotter->encoder.outputs : 0U);
}

static uint8_t *write_row(const popword_spotter *spotter, uint8_t *row) {
    size_t size = popword_spot_row_bytes(spotter);
    row[0] = (uint8_t)spotter->code;
    row[1] = (uint8_t)(spotter->code >> 8);
    row[ROW_LEVEL] = spotter->level;
    memcpy(row + POPWORD_SPOT_ROW_HEAD, spotter->encoder.embedding, size - POPWORD_SPOT_ROW_HEAD);
    return row + size;
}

static const uint8_t *read_row(popword_spotter *spotter, const uint8_t *row) {
    size_t size = popword_spot_row_bytes(spotter);
    uint32_t code = read_u16(row);
    spotter->code = (uint16_t)(code == POPWORD_SPOT_GATED ? code : code & CODE_MASK);
    spotter->level = row[ROW_LEVEL];
    spotter->encoder.has_direction = false;
    memcpy(spotter->encoder.embedding, row + POPWORD_SPOT_ROW_HEAD, size - POPWORD_SPOT_ROW_HEAD);
    return row + size;
}

size_t popword_spot_record(popword_spotter *spotter, const int16_t *samples, size_t count,
                           uint8_t *rows) {
    size_t frames = 0;
    while (count) {
        if (popword_spot_encode(spotter, &samples, &count)) {
            rows = write_row(spotter, rows);
            frames++;
        }
    }
    return frames;
}

void popword_spot_record_energies(popword_spotter *spotter, const uint32_t *energies, size_t frames,
                                  uint8_t *rows) {
    for (; frames; frames--, energies += 2 * POPWORD_BANDS) {
        popword_spot_encode_frame(spotter, energies, energies + POPWORD_BANDS);
        rows = write_row(spotter, rows);
    }
}

void popword_spot_record_end(popword_spotter *spotter, uint8_t *rows) {
    while (popword_spot_drain(spotter)) {
        rows = write_row(spotter, rows);
    }
}

size_t popword_spot_replay(popword_spotter *spotter, const uint8_t *rows, size_t *frames,
                           popword_result *results) {
    size_t found = 0;
    size_t used = 0;
    for (; used < *frames && !(found && spotter->sentences); used++) {
        spotter->engine.endpointer.frame += 2;
        rows = read_row(spotter, rows);
        found += popword_spot_match(spotter, results + found);
    }
    *frames = used;
    return found;
}

static popword_spot_walk walk_to(const popword_spotter *spotter, size_t index) {
    popword_spot_walk walk = {0};
    while (popword_spot_next_phrase(spotter, &walk)) {
        if (!index--) {
            return walk;
        }
    }
    walk.phrase = NULL;
    return walk;
}

const uint8_t *popword_spot_phrase(const popword_spotter *spotter, size_t index,
                                   const uint8_t **layer) {
    popword_spot_walk walk = walk_to(spotter, index);
    *layer = walk.layer;
    return walk.phrase;
}

void popword_spot_replay_phrase(popword_spotter *spotter, size_t index, const uint8_t *rows,
                                size_t frames, uint8_t *distances, uint8_t *lengths) {
    popword_spot_walk walk = walk_to(spotter, index);
    const uint8_t *phrase = walk.phrase;
    popword_spot_restart(spotter);
    for (size_t at = 0; phrase && at < frames; at++) {
        rows = read_row(spotter, rows);
        distances[at] = POPWORD_SPOT_FAR;
        lengths[at] = 0;
        if (spotter->code != POPWORD_SPOT_GATED) {
            spotter->coded++;
            popword_spot_note_level(spotter);
            popword_path ended;
            popword_spot_follow(spotter, &walk, &ended);
            unsigned length = (uint16_t)(spotter->coded + 1 - ended.start);
            if (ended.evidence != NO_EVIDENCE) {
                unsigned cost = popword_spot_cost_before(spotter, phrase[RECORD_WORD], length);
                distances[at] =
                    (uint8_t)popword_spot_distance(phrase, ended.evidence - (int32_t)cost);
            }
            lengths[at] = (uint8_t)min_u32(length, UINT8_MAX);
        }
    }
}
