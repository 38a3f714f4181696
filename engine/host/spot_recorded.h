/* The rows in which popword_host.h keeps a stream's frames. */
#ifndef POPWORD_SPOT_RECORDED_H
#define POPWORD_SPOT_RECORDED_H

#include "kernels.h"

enum { RECORDED_LEVEL = 2, RECORDED_NOISE };

static inline bool is_coded(const uint8_t *row) {
    return read_u16(row) != POPWORD_SPOT_GATED;
}

/* Makes the row the next frame. The frame's embedding then points into the row. */
static inline void read_row(popword_spot_frame *frame, const uint8_t *row) {
    frame->code = (uint16_t)(is_coded(row) ? read_u16(row) & CODE_MASK : POPWORD_SPOT_GATED);
    frame->level = row[RECORDED_LEVEL];
    frame->noise = row[RECORDED_NOISE];
    frame->embedding = row + POPWORD_SPOT_ROW_HEAD;
    frame->has_direction = false;
    frame->count++;
    frame->coded += is_coded(row);
}

#endif
