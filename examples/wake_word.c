/* A wake word that opens the commands for a few seconds. Reads 16 kHz mono int16 audio:
 *
 *     wake_word ROM WAKE_WORD < audio.raw */
#include <stdio.h>

#include "popword.h"

enum { OPEN_FRAMES = 300 };

static void listen_only_for(popword_engine *engine, unsigned word) {
    popword_set_active(engine, POPWORD_ALL_WORDS, false);
    popword_set_active(engine, word, true);
}

int main(int count, char **arguments) {
    static uint8_t image[1 << 16];
    static popword_rom rom;
    static popword_engine engine;
    FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
    size_t size = file ? fread(image, 1, sizeof image, file) : 0;
    if (!file || fclose(file) || popword_rom_open(&rom, image, size) != POPWORD_OK) {
        return 1;
    }
    popword_init(&engine, &rom);
    unsigned wake_word = popword_find_word(&engine, arguments[2]);
    if (wake_word == POPWORD_NO_WORD) {
        return 1;
    }
    listen_only_for(&engine, wake_word);

    int16_t frame[POPWORD_FRAME_SAMPLES];
    unsigned frames_left = 0;
    while (fread(frame, sizeof frame, 1, stdin)) {
        popword_result result;
        popword_listen(&engine, frame, POPWORD_FRAME_SAMPLES); /* whole frames are always used up */
        if (popword_decide(&engine, &result) && result.word != POPWORD_NO_WORD) {
            if (result.word == wake_word) {
                popword_set_active(&engine, POPWORD_ALL_WORDS, true);
                frames_left = OPEN_FRAMES;
            } else {
                puts(popword_word_name(&engine, result.word));
            }
        }
        if (frames_left && !--frames_left) {
            listen_only_for(&engine, wake_word);
        }
    }
    return 0;
}
