#include "fixtures.h"

static void crc_has_the_standard_check_value(void) {
    CHECK(popword_crc32(0, "123456789", 9) == 0xCBF43926U);
    CHECK(popword_crc32(popword_crc32(0, "1234", 4), "56789", 5) == 0xCBF43926U);
}

static void compression_keeps_every_energy_within_a_sixteenth(void) {
    for (uint32_t energy = 0; energy <= POPWORD_MAX_ENERGY; energy += 1 + energy / 999) {
        uint32_t back = popword_expand(popword_compress(energy));
        CHECK(16 * (max_u32(back, energy) - min_u32(back, energy)) <= energy);
    }
}

static void logarithm_is_within_one_step(void) {
    const double step = 1.0442737824274138; /* the 16th root of 2 */
    double exact = 1024;
    for (uint32_t steps = 160; steps < 500; steps++) {
        CHECK(popword_log2_q4((uint32_t)exact) + 1 - steps <= 2);
        exact *= step;
    }
    CHECK(popword_log2_q4(1) == 0 && popword_log2_q4(2) == 16);
}

void run_tests(void) {
    crc_has_the_standard_check_value();
    compression_keeps_every_energy_within_a_sixteenth();
    logarithm_is_within_one_step();
}
