#include "support.h"

static popword_rom rom;

/* Two words, fixed zones, no templates, and filters that pass everything. */
static void open_a_small_rom(void) {
    uint8_t image[ROM_ZONES + 12] = {'P', 'O', 'P', 'W', POPWORD_ROM_VERSION, 0, 2};
    for (unsigned band = 0; band < POPWORD_BANDS; band++) {
        image[ROM_BANDS + band * BAND_BYTES + BAND_GAIN] = 1;
        image[ROM_BANDS + band * BAND_BYTES + BAND_HALVINGS] = 4;
    }
    image[ROM_ENROL_SPREAD + 1] = image[ROM_SUSTAIN_FRAMES] = image[ROM_HANG_FRAMES] = 4;
    popword_copy(image + ROM_ZONES, "a\0stop", 7);
    if (popword_rom_open(&rom, resealed(image, sizeof image), sizeof image) != POPWORD_OK) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static popword_engine engine;
    static uint8_t buffer[1000];
    if (size < 20) {
        return 0;
    }
    if (!rom.image) {
        open_a_small_rom();
    }
    popword_init(&engine, &rom);
    popword_enrolment_attach(&engine, buffer, sizeof buffer);
    uint8_t *saved = resealed(data, size);
    put_u32(saved + ENROLMENT_FINGERPRINT, rom.fingerprint);
    put_u32(saved + size - 4, popword_crc32(0, saved, size - 4));
    const uint8_t *slots[2] = {data, saved};
    if (popword_enrolment_restore(&engine, slots, size) == POPWORD_OK) {
        exercise(&engine, data, size);
        popword_enrolment_remove(&engine, data[size - 2]);
        unsigned target = 0;
        size_t sealed = popword_enrolment_save(&engine, slots, size, &target);
        slots[0] = slots[1] = resealed(buffer, sealed);
        if (sealed && popword_enrolment_restore(&engine, slots, sealed) != POPWORD_OK) {
            abort();
        }
        free((void *)slots[0]);
    }
    free(saved);
    return 0;
}
