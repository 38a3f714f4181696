/* Linear time normalisation, and the logarithm of each cell over the word's mean.
 *
 * Scaling and overflow: a row is 30 units long and a frame `count` units, so a cell is `count`
 * times a mean energy: at most 2^28. The factor cancels in the logarithm, and nothing divides. */
#include "../stages.h"

void popword_make_pattern(const uint8_t *rom, const uint8_t *rows, unsigned count,
                          uint8_t *pattern) {
    uint32_t total = 0; /* at most 64 x 14 x 2^22 */
    for (unsigned i = 0; i < count * POPWORD_BANDS; i++) {
        total += popword_linear(rows[i]);
    }
    uint32_t mean_64th = (total >> 14) * 18 + ((total & 0x3FFF) * 18 >> 14); /* total / 14 / 64 */
    uint32_t floor = (mean_64th * rom[ROM_PATTERN_FLOOR_Q10] >> 4) + 1;
    uint32_t floor_log = popword_log2_q4(floor);

    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        unsigned at = band;
        uint32_t left_of_row = POPWORD_PATTERN_FRAMES;
        for (unsigned frame = 0; frame < POPWORD_PATTERN_FRAMES; frame++) {
            uint32_t cell = floor;
            for (uint32_t needed = count; needed;) {
                uint32_t taken = min_u32(needed, left_of_row);
                cell += taken * popword_expand(rows[at]);
                needed -= taken;
                left_of_row -= taken;
                if (!left_of_row) {
                    at += POPWORD_BANDS;
                    left_of_row = POPWORD_PATTERN_FRAMES;
                }
            }
            pattern[frame * POPWORD_BANDS + band] =
                (uint8_t)min_u32(popword_log2_q4(cell) - floor_log, 255);
        }
    }
}
