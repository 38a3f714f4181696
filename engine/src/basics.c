/* What a C library would give us, and the two number formats. Hot loops here and in the other
 * stages test at their end: optimising for size, GCC would otherwise jump twice a turn. */
#include "stages.h"

void popword_fill(void *memory, uint8_t value, size_t size) {
    while (size) {
        ((uint8_t *)memory)[--size] = value;
        POPWORD_SETTLE(size);
    }
}

void popword_clear(void *memory, size_t size) {
    popword_fill(memory, 0, size);
}

void popword_copy(void *to, const void *from, size_t size) {
    size_t i = 0;
    if (size) {
        do {
            ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
        } while (++i != size);
    }
}

uint32_t popword_read_u32(const uint8_t *bytes) {
    return read_u32(bytes);
}

POPWORD_INLINE uint32_t crc_of_byte(uint32_t crc) {
    for (int bit = 0; bit < 8; bit++) {
        crc = crc >> 1 ^ (0xEDB88320U & (0U - (crc & 1)));
    }
    return crc;
}

#if UINTPTR_MAX > UINT32_MAX
/* A host opens a ROM for each clip or client, and has stack to spare for tables. */
static uint32_t crc_of_words(uint32_t crc, const uint8_t *bytes, size_t words) {
    uint32_t tables[4][256];
    for (uint32_t at = 0; at < 4 * 256; at++) {
        tables[at >> 8][at & 255] = crc_of_byte(at < 256 ? at : tables[(at >> 8) - 1][at & 255]);
    }
    for (; words; words--, bytes += 4) {
        crc ^= read_u32(bytes);
        crc = tables[3][crc & 255] ^ tables[2][crc >> 8 & 255] ^ tables[1][crc >> 16 & 255] ^
              tables[0][crc >> 24];
    }
    return crc;
}
#endif

uint32_t popword_crc32(uint32_t crc, const void *data, size_t size) {
    size_t i = 0;
    crc = ~crc;
#if UINTPTR_MAX > UINT32_MAX
    if (size > 2048) {
        crc = crc_of_words(crc, (const uint8_t *)data, size / 4);
        i = size / 4 * 4;
    }
#endif
    for (; i < size; i++) {
        crc = crc_of_byte(crc ^ ((const uint8_t *)data)[i]);
    }
    return ~crc;
}

/* floor(log2(value)), for value > 0. */
#if defined(__GNUC__) && (defined(__ARM_FEATURE_CLZ) || defined(__x86_64__))
#define top_bit(value) (31U - (uint32_t)__builtin_clz(value))
#else
static uint32_t top_bit(uint32_t value) {
    uint32_t bit = 0;
    for (; value > 0xF; value >>= 4) {
        bit += 4;
    }
    return bit + (0xFFFFAA50U >> (2 * value) & 3);
}
#endif

uint8_t popword_compress(uint32_t energy) {
    if (energy < 16) {
        return (uint8_t)energy;
    }
    uint32_t shift = top_bit(energy) - 3;
    /* A mantissa that rounds up to 16 carries into the exponent. */
    return (uint8_t)(8 * shift + (((energy >> (shift - 1)) + 1) >> 1));
}

uint32_t popword_log2_q4(uint32_t value) {
    /* round(16 log2(1 + (i + 0.5) / 32)) */
    static const uint8_t fraction[32] = {0,  1,  2,  2,  3,  4,  4,  5,  5,  6,  7,
                                         7,  8,  8,  9,  9,  10, 10, 11, 11, 11, 12,
                                         12, 13, 13, 14, 14, 14, 15, 15, 15, 16};
    uint32_t exponent = top_bit(value);
    return 16 * exponent + fraction[value << (31 - exponent) >> 26 & 31];
}
