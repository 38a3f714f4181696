#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static popword_engine engine;
    static uint8_t buffer[300];
    popword_rom rom;
    popword_rom_open(&rom, data, size);
    uint8_t *image = resealed(data, size);
    if (popword_rom_open(&rom, image, size) == POPWORD_OK) {
        popword_init(&engine, &rom);
        popword_enrolment_attach(&engine, buffer, sizeof buffer);
        exercise(&engine, data, size);
    }
    free(image);
    return 0;
}
