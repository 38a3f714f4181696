/* An embedding's direction, which enrolled phrases are made of and matched with.
 *
 * Scaling and overflow: a direction has the length DIRECTION_LENGTH around POPWORD_ZONE_ZERO. The
 * sums that are normalised stay below 2^11. */
#include "spot_stages.h"

uint32_t popword_spot_divide(uint32_t dividend, uint32_t divisor) {
    uint32_t quotient = 0;
    for (unsigned bit = dividend >> 12 < divisor ? 12 : 32; bit--;) { /* most quotients are small */
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient |= (uint32_t)1 << bit;
        }
    }
    return quotient;
}

void popword_spot_blend(const uint8_t *first, int weight, const uint8_t *second, unsigned count,
                        uint8_t *out) {
    int16_t sums[POPWORD_SPOT_MOST_OUTPUTS];
    uint32_t squares = 1;
    for (unsigned i = 0; i < count; i++) {
        sums[i] = (int16_t)(weight * first[i] + second[i] - (weight + 1) * POPWORD_ZONE_ZERO);
        squares += (uint32_t)(sums[i] * sums[i]);
    }
    uint32_t length = 0;
    for (uint32_t bit = 1U << 14; bit; bit >>= 1) {
        length |= (length | bit) * (length | bit) <= squares ? bit : 0;
    }
    int32_t gain_q12 = (int32_t)popword_spot_divide(DIRECTION_LENGTH << 12, length);
    for (unsigned i = 0; i < count; i++) {
        out[i] = clamp_byte(((sums[i] * gain_q12 + 2048) >> 12) + POPWORD_ZONE_ZERO);
    }
}

const uint8_t *popword_spot_direction(popword_spot_frame *frame) {
    if (!frame->has_direction) {
        popword_spot_blend(frame->embedding, 0, frame->embedding, frame->outputs, frame->direction);
        frame->has_direction = true;
    }
    return frame->direction;
}
