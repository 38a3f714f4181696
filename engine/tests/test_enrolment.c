#include "fixtures.h"

enum { BYTES = POPWORD_ENROLMENT_BYTES(4, 4) };

static popword_engine engine;
static popword_result results[8];
static uint8_t buffer[BYTES];
static uint8_t flash[2][BYTES];
static const uint8_t *const slots[2] = {flash[0], flash[1]};

static popword_status enrol(const char *name, unsigned word, int32_t amplitude) {
    CHECK(hear(&engine, clip_of(word, amplitude), CLIP_SAMPLES, 160, results) == 1);
    return popword_enrol(&engine, name);
}

static unsigned takes_of(const char *name) {
    return popword_enrolled(&engine, popword_find_word(&engine, name));
}

static void start_afresh(void) {
    popword_init(&engine, &rom);
    CHECK(popword_enrolment_attach(&engine, buffer, sizeof buffer) == POPWORD_OK);
}

static void takes_are_added_listed_recognized_and_removed(void) {
    start_afresh();
    CHECK(enrol("up", 0, 8000) == POPWORD_OK && enrol("down", 1, 8000) == POPWORD_OK);
    CHECK(enrol("up", 0, 3000) == POPWORD_OK && enrol("stop", 2, 8000) == POPWORD_OK);
    CHECK(takes_of("up") == 2 && takes_of("down") == 1 && popword_enrolled(&engine, 4) == 1);
    CHECK(enrol("more", 5, 8000) == POPWORD_ERROR_FULL);
    popword_enrolment_remove(&engine, popword_find_word(&engine, "up"));
    CHECK(!popword_word_name(&engine, 5) && !strcmp(popword_word_name(&engine, 6), "down"));
    hear(&engine, clip_of(1, 5000), CLIP_SAMPLES, 160, results);
    CHECK(results->word == 6);
}

static void refusals_say_why(void) {
    start_afresh();
    CHECK(popword_enrol(&engine, "up") == POPWORD_REFUSED_NO_TAKE);
    CHECK(enrol("up", 2, 10) == POPWORD_REFUSED_QUIET);
    CHECK(enrol("up", 2, 60000) == POPWORD_REFUSED_CLIPPED);
    CHECK(enrol("up", 0, 8000) == POPWORD_OK);
    CHECK(popword_enrol(&engine, "up") == POPWORD_REFUSED_NO_TAKE);
    CHECK(enrol("up", 0, 4000) == POPWORD_OK);
    CHECK(enrol("up", 1, 8000) == POPWORD_REFUSED_UNLIKE);
    CHECK(enrol("also", 0, 8000) == POPWORD_REFUSED_CLASH);
    CHECK(takes_of("up") == 2 && takes_of("also") == 0);
}

/* Flash is erased before it is written; EEPROM is not. Either may stop at any byte. */
static void cut_a_save_at_every_byte(bool erasing, unsigned old_takes) {
    static uint8_t sealed[BYTES];
    unsigned target = 0;
    size_t size = popword_enrolment_save(&engine, slots, BYTES, &target);
    popword_copy(sealed, buffer, size);
    for (size_t i = 0; erasing && i < BYTES; i++) {
        flash[target][i] = 0xFF;
        CHECK(popword_enrolment_restore(&engine, slots, BYTES) == POPWORD_OK &&
              takes_of("up") == old_takes);
    }
    for (size_t i = 0; i < size; i++) {
        flash[target][i] = sealed[i];
        CHECK(popword_enrolment_restore(&engine, slots, BYTES) == POPWORD_OK);
        CHECK(takes_of("up") == old_takes + !memcmp(flash[target], sealed, size));
    }
}

static void save(void) {
    unsigned target = 0;
    size_t size = popword_enrolment_save(&engine, slots, BYTES, &target);
    popword_copy(flash[target], buffer, size);
}

static void a_power_loss_leaves_the_old_state_or_the_new(void) {
    start_afresh();
    CHECK(popword_enrolment_restore(&engine, slots, BYTES) == POPWORD_ERROR_MAGIC);
    popword_copy(flash[0], "POPE\xFF\xFF", 6); /* the very first save was cut short */
    CHECK(popword_enrolment_restore(&engine, slots, BYTES) != POPWORD_OK && !engine.unrestored);
    for (unsigned saves = 0; saves < 65534; saves++) { /* so that the sequence number wraps below */
        save();
    }
    for (unsigned takes = 0; takes < 4; takes++) {
        CHECK(enrol("up", 0, 8000) == POPWORD_OK);
        cut_a_save_at_every_byte(takes % 2, takes);
    }
}

static void a_failed_restore_keeps_the_stored_takes_until_they_are_given_up(void) {
    popword_rom other = rom;
    other.fingerprint++;
    for (unsigned too_small = 0; too_small < 2; too_small++) {
        unsigned target = 0;
        popword_init(&engine, too_small ? &rom : &other);
        popword_enrolment_attach(&engine, buffer, POPWORD_ENROLMENT_BYTES(1, 2));
        CHECK(popword_enrolment_restore(&engine, slots, BYTES) ==
              (too_small ? POPWORD_ERROR_FULL : POPWORD_ERROR_MISMATCH));
        CHECK(enrol("up", 0, 8000) == POPWORD_OK);
        CHECK(popword_enrolment_save(&engine, slots, BYTES, &target) == 0);
        popword_enrolment_remove(&engine, POPWORD_ALL_WORDS);
        CHECK(popword_enrolment_save(&engine, slots, BYTES, &target) != 0);
    }
}

static void removing_in_mid_decision_starts_it_again(void) {
    start_afresh();
    CHECK(enrol("a", 0, 8000) == POPWORD_OK && enrol("down", 1, 8000) == POPWORD_OK);
    popword_listen(&engine, clip_of(0, 8000), CLIP_SAMPLES);
    while (engine.result.nearest != 5) {
        popword_decide_step(&engine, results);
    }
    popword_enrolment_remove(&engine, 5);
    CHECK(popword_decide(&engine, results) && results->nearest != 5);
}

static void a_misspelt_word_changes_nothing(void) {
    start_afresh();
    CHECK(enrol("up", 0, 8000) == POPWORD_OK);
    popword_enrolment_remove(&engine, popword_find_word(&engine, "typo"));
    popword_set_active(&engine, popword_find_word(&engine, "typo"), false);
    hear(&engine, clip_of(0, 5000), CLIP_SAMPLES, 160, results);
    CHECK(takes_of("up") == 1 && results->word == 5);
    popword_set_active(&engine, POPWORD_ALL_WORDS, false);
    popword_set_active(&engine, popword_find_word(&engine, "typo"), true);
    hear(&engine, clip_of(0, 5000), CLIP_SAMPLES, 160, results);
    CHECK(results->nearest == POPWORD_NO_WORD);
    popword_enrolment_remove(&engine, POPWORD_ALL_WORDS);
    CHECK(takes_of("up") == 0);
}

static void a_new_word_starts_active_whatever_its_number_was(void) {
    start_afresh();
    CHECK(enrol("up", 0, 8000) == POPWORD_OK);
    popword_set_active(&engine, 5, false);
    CHECK(enrol("up", 0, 4000) == POPWORD_OK);
    hear(&engine, clip_of(0, 5000), CLIP_SAMPLES, 160, results);
    CHECK(results->nearest != 5);
    popword_enrolment_remove(&engine, 5);
    CHECK(enrol("down", 1, 8000) == POPWORD_OK);
    hear(&engine, clip_of(1, 5000), CLIP_SAMPLES, 160, results);
    CHECK(results->word == 5);
}

void run_tests(void) {
    takes_are_added_listed_recognized_and_removed();
    refusals_say_why();
    a_power_loss_leaves_the_old_state_or_the_new();
    a_failed_restore_keeps_the_stored_takes_until_they_are_given_up();
    removing_in_mid_decision_starts_it_again();
    a_misspelt_word_changes_nothing();
    a_new_word_starts_active_whatever_its_number_was();
}
