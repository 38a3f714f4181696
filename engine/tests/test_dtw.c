#include "fixtures.h"
#include "popword_host.h"

enum { FRAMES = POPWORD_PATTERN_FRAMES, COUNT = 101 };

static uint16_t templates[COUNT][FRAMES];

/* Shifted, noisy copies of one template, so that the best paths leave the diagonal. */
static void make_templates(void) {
    uint16_t base[FRAMES + 10];
    for (unsigned frame = 0; frame < FRAMES + 10; frame++) {
        base[frame] = (uint16_t)random_below(1 << POPWORD_BANDS);
    }
    for (unsigned i = 0; i < COUNT; i++) {
        for (unsigned frame = 0; frame < FRAMES; frame++) {
            templates[i][frame] = (uint16_t)(base[frame + i % 11] ^ random_below(1U << i % 15));
        }
    }
}

static void packing_loses_nothing(void) {
    for (unsigned i = 0; i < COUNT; i++) {
        uint8_t packed[POPWORD_TEMPLATE_BYTES];
        uint16_t frames[FRAMES];
        popword_pack(templates[i], packed);
        popword_unpack(packed, frames);
        CHECK(!memcmp(frames, templates[i], sizeof frames));
    }
}

static void abandoning_never_changes_an_answer(void) {
    for (unsigned pair = 0; pair < COUNT * COUNT; pair++) {
        const uint16_t *a = templates[pair / COUNT];
        const uint16_t *b = templates[pair % COUNT];
        uint32_t step = random_below(5);
        uint32_t skip = random_below(9);
        uint32_t exact = popword_dtw(a, b, step, skip, POPWORD_NO_DISTANCE);
        uint32_t bound = random_below(exact + 1);
        CHECK(popword_dtw(a, b, step, skip, exact + 1) == exact);
        CHECK(popword_dtw(a, b, step, skip, bound) >= bound);
    }
}

static void the_simd_kernel_agrees_with_the_portable_one(void) {
    static const unsigned costs[4][2] = {{0, 0}, {2, 5}, {255, 1}, {255, 255}};
    static uint16_t portable[COUNT * COUNT];
    static uint16_t fastest[COUNT * COUNT];
    const uint16_t *all = (const uint16_t *)templates;
#ifdef __aarch64__
    CHECK(popword_best_kernel() == POPWORD_KERNEL_NEON);
#endif
    for (unsigned i = 0; i < 4; i++) {
        popword_batch_dtw(POPWORD_KERNEL_PORTABLE, all, COUNT, all, COUNT, costs[i][0], costs[i][1],
                          portable);
        popword_batch_dtw(popword_best_kernel(), all, COUNT, all, COUNT, costs[i][0], costs[i][1],
                          fastest);
        CHECK(!memcmp(portable, fastest, sizeof portable) && portable[COUNT - 1]);
        /* Few rows take another way through the kernel. */
        popword_clear(fastest, sizeof fastest);
        popword_batch_dtw(popword_best_kernel(), all, 5, all, COUNT, costs[i][0], costs[i][1],
                          fastest);
        CHECK(!memcmp(portable, fastest, sizeof *portable * 5 * COUNT));
    }
}

void run_tests(void) {
    make_templates();
    packing_loses_nothing();
    abandoning_never_changes_an_answer();
    the_simd_kernel_agrees_with_the_portable_one();
}
