/* Batch forms of the engine's stages, for the offline tools. Never built for a device. */
#ifndef POPWORD_HOST_H
#define POPWORD_HOST_H

#include "popword_spot.h"

#define POPWORD_PATH_CELLS 60

typedef enum { POPWORD_KERNEL_PORTABLE, POPWORD_KERNEL_AVX2, POPWORD_KERNEL_NEON } popword_kernel;

/* The fastest kernel that this processor runs. */
popword_kernel popword_best_kernel(void);

/* Writes the distance of a[i] and b[j] to out[i * b_count + j]. Each has 30 frames below 2^14.
 * `kernel` is the portable one or the best; they agree bit for bit. */
void popword_batch_dtw(popword_kernel kernel, const uint16_t *a, size_t a_count, const uint16_t *b,
                       size_t b_count, unsigned step_cost, unsigned skip_cost, uint16_t *out);

/* For each pair (index into a, index into b), a best path from its end backwards, as 60 cells of
 * (frame of a, frame of b, weight). Cells past the path's start have weight 0. */
void popword_batch_paths(const uint16_t *a, const uint16_t *b, const int32_t *pairs, size_t count,
                         unsigned step_cost, unsigned skip_cost, uint8_t *paths);

/* Patterns to 30 frames of bits each. */
void popword_batch_bits(const popword_rom *rom, const popword_pattern *patterns, size_t count,
                        uint16_t *bits);

/* Patterns to what learned zones read of them: 30 frames of POPWORD_ZONE_INPUTS bytes each. */
void popword_batch_inputs(const popword_pattern *patterns, size_t count, unsigned mean_q8,
                          uint8_t *inputs);

/* The utterances in streams of 14 energies for every 20 ms. A stream begins at each of `starts`,
 * which rise from 0 and end with the number of rows. Writes each one's pattern, and its first row,
 * end, level and din to `places`. Returns how many there are, at most `capacity`. */
size_t popword_batch_sounds(const uint8_t *image, const uint32_t *energies, const int64_t *starts,
                            size_t streams, size_t capacity, int64_t *places,
                            popword_pattern *patterns);

/* Starts a new stream in `fork` with the settings and the takes of `engine`. `fork` has the same
 * ROM and, if `engine` has an enrolment buffer, one that is as large. */
void popword_fork(popword_engine *fork, const popword_engine *engine);

/* As popword_enrol, for an utterance that another engine with the same ROM decided. */
popword_status popword_enrol_heard(popword_engine *engine, const char *name, const uint16_t *bits,
                                   uint32_t level, uint32_t floor, uint8_t clipped_frames);

/* ---- Spotting. Frames are 20 ms, and `packed` templates have 4 spare bytes after them. ---- */

void popword_spot_use_kernel(popword_spotter *spotter, popword_kernel kernel);

void popword_spot_fork(popword_spotter *fork, const popword_spotter *spotter);

/* Makes a take that another spotter with the same encoder kept the one to enrol. */
void popword_spot_set_take(popword_spotter *spotter, const uint16_t *bits, uint32_t level,
                           uint32_t floor, uint8_t clipped_frames, uint8_t pace,
                           const uint8_t *directions, size_t bytes, uint8_t word);

/* The 14 energies of each whole frame in `samples`, or with 2 `halves`, those of each of its
 * halves. `bank` starts as zeros. */
void popword_batch_energies(popword_filterbank *bank, const uint8_t *image, const int16_t *samples,
                            size_t frames, unsigned halves, uint32_t *energies);

/* The zones' inputs for each frame's energies. A stream begins at each of `starts`, which rise
 * from 0 and end with the number of frames. */
void popword_batch_normalise(const uint32_t *energies, unsigned halves, const int64_t *starts,
                             size_t streams, uint8_t *inputs);

/* Each template's distance at each frame, to out[template * frames + frame]. It is
 * POPWORD_SPOT_FAR at the frames that its pace skips. */
void popword_batch_spot(popword_kernel kernel, const uint16_t *codes, size_t frames,
                        const uint8_t *packed, size_t templates, unsigned step_cost, uint8_t *out);

/* A recorded frame is a row of bytes: its `code`, `level` and `noise`, and in format 4 its
 * embedding. */
#define POPWORD_SPOT_ROW_HEAD 4
size_t popword_spot_row_bytes(const popword_spotter *spotter);

/* Runs a stream as popword_spot does, but writes each frame's row and matches nothing. Returns
 * how many there were: up to POPWORD_SPOT_MOST_LOOK_BACK more than the frames in `samples`. */
size_t popword_spot_record(popword_spotter *spotter, const int16_t *samples, size_t count,
                           uint8_t *rows);

/* Writes the rows that popword_spot_flush would match, and returns how many: up to that many more
 * than POPWORD_SPOT_DRAINED_FRAMES. */
size_t popword_spot_record_end(popword_spotter *spotter, uint8_t *rows);

/* A row for each frame, from the energies of its two halves. A stream begins at each of `starts`,
 * which rise from 0 and end with the number of frames. */
void popword_spot_record_energies(popword_spotter *spotter, const uint32_t *energies,
                                  const int64_t *starts, size_t streams, uint8_t *rows);

/* Makes these rows the take to enrol, in a spotter with an enrolment buffer. */
void popword_spot_take_rows(popword_spotter *spotter, const uint8_t *rows, size_t frames);

/* Matches such rows, in a ROM with a grammar only up to the first word, and sets `*frames` to how
 * many it used. Returns how many words were heard, which is at most that. */
size_t popword_spot_replay(popword_spotter *spotter, const uint8_t *rows, size_t *frames,
                           popword_result *results);

/* For training templates. `scores` has a row of `states` for each frame of some windows, which
 * begin at `starts` and end with the number of frames. Writes the state that the best path through
 * each window has at each frame, or -1 outside it. A path stays, or moves on by one state or two.
 * Returns false if there is no memory. */
bool popword_batch_align(const float *scores, size_t states, const int64_t *starts, size_t windows,
                         float stay_cost, float step_cost, int16_t *path);

/* One of the phrases that listen, the enrolled ones last. Returns false past them. */
bool popword_spot_phrase_at(const popword_spotter *spotter, size_t index,
                            popword_spot_phrase *phrase);

/* A candidate that the verifier has judged. `end` is the row after its last. */
typedef struct {
    uint32_t end;
    uint16_t frames;
    int16_t evidence;
    uint16_t distance, level;
} popword_spot_finding;

/* How one phrase is searched for. It is laid out as in a ROM, and need not be the spotter's. */
typedef struct {
    const uint8_t *phrase;
    size_t phrase_bytes;
    bool wake;
    int8_t least_gain; /* in place of the ROM's rule */
} popword_spot_query;

/* Searches rows for the phrase, and has the verifier judge each candidate as if it were alone.
 * Returns how many it wrote, at most `capacity`, or -1 for a malformed phrase or want of memory. */
int64_t popword_spot_examine(const popword_spotter *spotter, const popword_spot_query *query,
                             const uint8_t *rows, size_t frames, popword_spot_finding *findings,
                             size_t capacity);

/* What the verifier reads of such findings: for each its summary, and then each sound's row with
 * its states' mean embeddings. Returns false where popword_spot_examine gives -1. */
#define POPWORD_SPOT_SUMMARY_INPUTS 23
#define POPWORD_SPOT_ROW_INPUTS 27
bool popword_spot_measure(const popword_spotter *spotter, const popword_spot_query *query,
                          const uint8_t *rows, size_t frames, const popword_spot_finding *findings,
                          size_t count, uint8_t *numbers);

/* Replays rows until a sentence is refused, and sets `frames` to those that it used. For each word,
 * the last first, it writes its number of sounds, its summary and its sounds' rows. Returns the
 * bytes, which are 0 if a word could not be measured, or if `capacity` is too small. */
#define POPWORD_SPOT_WORD_INPUTS 45
#define POPWORD_SPOT_ANY_SOUNDS 40
size_t popword_spot_measure_refusal(popword_spotter *spotter, const uint8_t *rows, size_t *frames,
                                    uint8_t *numbers, size_t capacity);

#endif
