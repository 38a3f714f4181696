/* Batch forms of the engine's stages, for the offline tools. Never built for a device. */
#ifndef POPWORD_HOST_H
#define POPWORD_HOST_H

#include "popword.h"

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

/* Starts a new stream in `fork` with the settings and the takes of `engine`. `fork` has the same
 * ROM and, if `engine` has an enrolment buffer, one that is as large. */
void popword_fork(popword_engine *fork, const popword_engine *engine);

/* As popword_enrol, for an utterance that another engine with the same ROM decided. */
popword_status popword_enrol_heard(popword_engine *engine, const char *name, const uint16_t *bits,
                                   uint32_t level, uint32_t floor, uint8_t clipped_frames);

#endif
