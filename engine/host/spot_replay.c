/* Encodes a stream once, so that its frames can be matched many times. */
#include <string.h>

#include "spot_recorded.h"

size_t popword_spot_row_bytes(const popword_spotter *spotter) {
    return POPWORD_SPOT_ROW_HEAD + (spotter->search.phrases ? spotter->encoder.outputs : 0U);
}

static uint8_t *write_row(const popword_spotter *spotter, uint8_t *row) {
    size_t size = popword_spot_row_bytes(spotter);
    write_u16(row, spotter->frame.code);
    row[RECORDED_LEVEL] = spotter->frame.level;
    row[RECORDED_NOISE] = spotter->frame.noise;
    memcpy(row + POPWORD_SPOT_ROW_HEAD, spotter->frame.embedding, size - POPWORD_SPOT_ROW_HEAD);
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

size_t popword_spot_record_end(popword_spotter *spotter, uint8_t *rows) {
    size_t frames = 0;
    for (; popword_spot_drain(spotter); frames++) {
        rows = write_row(spotter, rows);
    }
    return frames;
}

void popword_spot_record_energies(popword_spotter *spotter, const uint32_t *energies,
                                  const int64_t *starts, size_t streams, uint8_t *rows) {
    for (; streams; streams--, starts++) {
        popword_spot_restart(spotter);
        for (int64_t at = starts[0]; at < starts[1]; at++) {
            const uint32_t *first = energies + at * 2 * POPWORD_BANDS;
            popword_spot_push(&spotter->features, first, first + POPWORD_BANDS);
            while (popword_spot_encode_queued(spotter, at + 1 == starts[1])) {
                rows = write_row(spotter, rows);
            }
        }
    }
}

void popword_spot_take_rows(popword_spotter *spotter, const uint8_t *rows, size_t frames) {
    popword_spot_frame frame = spotter->frame;
    frame.count = UINT32_MAX;
    for (size_t at = 0; at < frames; at++) {
        read_row(&frame, rows + at * popword_spot_row_bytes(spotter));
        popword_spot_follow_take(&spotter->take, &frame);
    }
    spotter->take.word = POPWORD_NO_WORD;
    spotter->take.level = popword_spot_cut_take(&spotter->take, &frame, 0, 2 * (uint32_t)frames);
    spotter->engine.utterance.floor = spotter->engine.utterance.clipped_frames = 0;
}

size_t popword_spot_replay(popword_spotter *spotter, const uint8_t *rows, size_t *frames,
                           popword_result *results) {
    size_t found = 0;
    size_t used = 0;
    for (; used < *frames && !(found && spotter->sentences); used++) {
        read_row(&spotter->frame, rows + used * popword_spot_row_bytes(spotter));
        found += spotter->match(spotter, results + found);
    }
    spotter->frame.embedding = spotter->encoder.embeddings;
    *frames = used;
    return found;
}

bool popword_spot_phrase_at(const popword_spotter *spotter, size_t index,
                            popword_spot_phrase *phrase) {
    popword_spot_walk walk = {0};
    while (popword_spot_next_phrase(&spotter->search, &walk)) {
        if (!index--) {
            *phrase = walk.phrase;
            return true;
        }
    }
    return false;
}
