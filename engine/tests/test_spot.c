#include "../src/streaming/format2/spot_format2.h"
#include "fixtures.h"
#include "popword_host.h"

enum { FRAMES = 400, TEMPLATES = 16, MEMORY = 4096 };

static popword_spotter spotter;
static uint8_t memory[MEMORY];

static void open_spotter(void) {
    CHECK(popword_spot_open(&spotter, spotting_image, sizeof spotting_image, memory, MEMORY) ==
          POPWORD_OK);
}

static void each_call_opens_its_own_format(void) {
    popword_rom other;
    CHECK(popword_rom_open(&other, spotting_image, sizeof spotting_image) == POPWORD_ERROR_VERSION);
    CHECK(popword_spot_open(&spotter, rom_image, sizeof rom_image, memory, MEMORY) ==
          POPWORD_ERROR_VERSION);
    open_spotter();
    size_t needed = popword_spot_memory_bytes(&spotter);
    CHECK(popword_spot_open(&spotter, spotting_image, sizeof spotting_image, memory, needed - 1) ==
          POPWORD_ERROR_FULL);
}

static void randomise(uint8_t *bytes, size_t count) {
    while (count--) {
        bytes[count] = (uint8_t)random_below(256);
    }
}

static void vector_layers_agree_with_the_plain_ones(void) {
    static uint8_t layer[(POPWORD_SPOT_MOST_WIDTH + HEAD_BYTES) * POPWORD_SPOT_MOST_WIDTH + 8];
    static uint32_t scratch[2 * POPWORD_SPOT_MOST_WIDTH];
    open_spotter();
    popword_spot_use_kernel(&spotter, popword_best_kernel());
    for (unsigned turn = 0; turn < 600; turn++) {
        uint8_t in[3][POPWORD_SPOT_MOST_WIDTH];
        uint8_t out[2][POPWORD_SPOT_MOST_WIDTH];
        uint8_t earliest[POPWORD_SPOT_MOST_WIDTH];
        unsigned units = 8 + 8 * (turn % 24);
        unsigned inputs = 1 + random_below(POPWORD_SPOT_MOST_WIDTH);
        randomise(layer, sizeof layer);
        randomise((uint8_t *)in, sizeof in);
        randomise(out[0], sizeof out[0]);
        for (unsigned unit = 0; unit < units; unit++) {
            layer[inputs * units + HEAD_BYTES * unit + 1] = 0; /* a large bias would saturate */
            in[0][random_below(inputs)] = 0;
        }
        popword_copy(out[1], out[0], sizeof out[0]);
        popword_spot_dense(layer, in[0], inputs, out[0], units, scratch);
        spotter.kernels.dense(layer, in[0], inputs, out[1], units, scratch);
        CHECK(!memcmp(out[0], out[1], sizeof out[0]));
        popword_copy(earliest, in[2], sizeof earliest);
        popword_spot_depthwise(layer, in[0], in[1], earliest, out[0], units);
        spotter.kernels.depthwise(layer, in[0], in[1], in[2], out[1], units);
        CHECK(!memcmp(out[0], out[1], sizeof out[0]) && !memcmp(earliest, in[2], sizeof earliest));
    }
}

static void vector_filters_agree_with_the_plain_ones(void) {
    static popword_filterbank banks[2];
    uint8_t bands[POPWORD_BANDS * BAND_BYTES];
    open_spotter();
    popword_spot_use_kernel(&spotter, popword_best_kernel());
    for (unsigned turn = 0; turn < 300; turn++) {
        unsigned halvings = random_below(POPWORD_RATES);
        randomise(bands, sizeof bands);
        for (unsigned band = 0; band < POPWORD_BANDS; band++) {
            halvings -= random_below(1 + turn % 9) ? 0 : random_below(halvings + 1);
            bands[band * BAND_BYTES + BAND_HALVINGS] = (uint8_t)halvings;
        }
        randomise((uint8_t *)banks, sizeof *banks);
        banks[0].started = true;
        memcpy(banks + 1, banks, sizeof *banks);
        popword_filter_frame(banks, bands);
        spotter.kernels.filter(banks + 1, bands);
        CHECK(!memcmp(banks, banks + 1, offsetof(popword_filterbank, block)));
    }
}

static void vector_matching_agrees_with_the_plain_one(void) {
    static uint8_t packed[TEMPLATES * POPWORD_TEMPLATE_BYTES + 4];
    static uint8_t distances[2][TEMPLATES * FRAMES];
    uint16_t codes[FRAMES];
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        codes[frame] = (uint16_t)random_below(1 << POPWORD_BANDS);
    }
    for (unsigned i = 0; i < TEMPLATES; i++) {
        popword_pack(codes + 20 * i, packed + i * POPWORD_TEMPLATE_BYTES);
        packed[(i + 1) * POPWORD_TEMPLATE_BYTES - 1] |= (uint8_t)(i << 4);
    }
    for (unsigned step = 0; step < 256; step += 1 + step) {
        popword_batch_spot(POPWORD_KERNEL_PORTABLE, codes, FRAMES, packed, TEMPLATES, step,
                           distances[0]);
        popword_batch_spot(popword_best_kernel(), codes, FRAMES, packed, TEMPLATES, step,
                           distances[1]);
        CHECK(!memcmp(distances[0], distances[1], sizeof distances[0]));
        CHECK(distances[0][POPWORD_PATTERN_FRAMES - 1] == 0);
    }
}

static unsigned spot(const int16_t *clip, size_t chunk, popword_result *last) {
    unsigned found = 0;
    for (size_t at = 0; at < CLIP_SAMPLES; at += chunk) {
        const int16_t *samples = clip + at;
        size_t count = CLIP_SAMPLES - at < chunk ? CLIP_SAMPLES - at : chunk;
        while (popword_spot(&spotter, &samples, &count, last)) {
            found++;
        }
    }
    while (popword_spot_flush(&spotter, last)) {
        found++;
    }
    return found;
}

static void an_enrolled_command_is_heard_only_while_commands_are_open(void) {
    static uint8_t buffer[POPWORD_SPOT_ENROLMENT_BYTES(1, 5)];
    const int16_t *clip = clip_of(0, 8000);
    popword_result first = {0};
    open_spotter();
    CHECK(popword_spot_attach(&spotter, buffer, sizeof buffer) == POPWORD_OK);
    CHECK(popword_spot_enrol(&spotter, "glide") == POPWORD_REFUSED_NO_TAKE);
    CHECK(spot(clip, CLIP_SAMPLES, &first) == 0 && spotter.takes == 1);
    CHECK(popword_spot_enrol(&spotter, popword_word_name(&spotter.engine, 0)) ==
          POPWORD_REFUSED_WAKE);
    CHECK(popword_spot_enrol(&spotter, "glide") == POPWORD_OK);
    CHECK(spot(clip, CLIP_SAMPLES, &first) == 0);
    popword_spot_open_commands(&spotter);
    CHECK(spot(clip, CLIP_SAMPLES, &first) == 1);
    CHECK(first.word == popword_find_word(&spotter.engine, "glide"));
    for (size_t chunk = 1; chunk < 700; chunk += 53) {
        popword_result again = {0};
        popword_spot_open_commands(&spotter);
        CHECK(spot(clip, chunk, &again) == 1);
        CHECK(again.end == first.end && again.distance == first.distance);
    }
}

void run_tests(void) {
    each_call_opens_its_own_format();
    vector_layers_agree_with_the_plain_ones();
    vector_filters_agree_with_the_plain_ones();
    vector_matching_agrees_with_the_plain_one();
    an_enrolled_command_is_heard_only_while_commands_are_open();
}
