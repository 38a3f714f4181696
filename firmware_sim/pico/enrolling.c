/* One press of the button enrols a wake phrase, two enrol a command, and a long one forgets all.
 * The LED is lit while a take is wanted, goes out for one that counts, and flickers for a refusal.
 *
 * The takes are saved once there are three, over the older of two slots, so a power cut at any
 * moment leaves either the words from before or those from after. */
#include "pico.h"

enum { TAKES = POPWORD_SPOT_WAKE_TAKES, MOST_REFUSALS = 3 };
/* In blocks of 16 ms. */
enum { SETTLING = 3, DOUBLE_PRESS = 40, LONG_PRESS = 190, SIGNAL = 40, PATIENCE = 940 };

extern const uint8_t slots_start[];

static popword_spotter *spotter;
static const uint8_t *slots[2];
static char name[] = "command 1";
static unsigned held, released, presses, wanted, refusals, waited, signal;
static bool wake, refused;
static uint8_t takes_before;

static popword_status restore(void) {
    popword_enrolment_remove(&spotter->engine, POPWORD_ALL_WORDS);
    return popword_spot_restore(spotter, slots, SLOT_BYTES);
}

void start_enrolling(popword_spotter *own, uint8_t *buffer, size_t bytes) {
    if (own->search.phrases &&
        popword_spot_attach(own, buffer, bytes < ENROLLING_BYTES ? bytes : ENROLLING_BYTES) ==
            POPWORD_OK) {
        spotter = own;
        slots[0] = slots_start;
        slots[1] = slots_start + SLOT_BYTES;
        if (restore() != POPWORD_OK && own->engine.unrestored) {
            print_line("# The saved words do not fit this ROM. Hold the button to forget them.");
        }
    } else if (own->search.phrases) {
        print_line("# This ROM leaves no RAM to enrol words in.");
    }
}

bool is_enrolling(void) {
    return wanted || signal;
}

static void finish(const char *message, bool failed) {
    print_line(message);
    wanted = 0;
    refused = failed;
    signal = 2 * SIGNAL;
    popword_spot_close_commands(spotter);
    if (spotter->decision.opening_frames == POPWORD_SPOT_ALWAYS_OPEN) {
        popword_spot_open_commands(spotter);
    }
}

static void give_up(const char *message) {
    restore();
    finish(message, true);
}

static void save(const char *message) {
    unsigned target = 0;
    size_t bytes = popword_enrolment_save(&spotter->engine, slots, SLOT_BYTES, &target);
    if (!bytes) {
        give_up("# It cannot be saved.");
        return;
    }
    write_flash(slots[target], spotter->engine.enrolment, (uint32_t)bytes);
    while (bytes--) {
        if (((const volatile uint8_t *)slots[target])[bytes] != spotter->engine.enrolment[bytes]) {
            give_up("# The flash did not take it.");
            return;
        }
    }
    finish(message, false);
}

static const char *word_name(void) {
    return wake ? "own phrase" : name;
}

static void begin(void) {
    popword_engine *engine = &spotter->engine;
    if (engine->unrestored) {
        finish("# Hold the button first, to forget the words of the other ROM.", true);
        return;
    }
    wake = presses == 1;
    char *digit = name + sizeof name - 2;
    for (*digit = '1'; *digit < '9' && popword_find_word(engine, name) != POPWORD_NO_WORD;) {
        ++*digit;
    }
    if (!wake && popword_find_word(engine, name) != POPWORD_NO_WORD) {
        finish("# There are nine commands already. Hold the button to forget them.", true);
        return;
    }
    popword_enrolment_remove(engine, popword_find_word(engine, word_name()));
    print_line(wake ? "# Say your wake phrase three times." : "# Say your command three times.");
    wanted = TAKES;
    refusals = waited = signal = 0;
}

static const char *reason(popword_status status) {
    static const char *const reasons[] = {
        "too quiet",      "too loud",  "unlike the other takes",  "too like another word",
        "no wake phrase", "too short", "too like ordinary speech"};
    return status < POPWORD_REFUSED_QUIET ? "no room" : reasons[status - POPWORD_REFUSED_QUIET];
}

static void take(void) {
    popword_status status =
        (wake ? popword_spot_enrol_wake : popword_spot_enrol)(spotter, word_name());
    waited = 0;
    signal = SIGNAL;
    refused = status != POPWORD_OK;
    if (refused) {
        print("# Refused: ");
        print_line(reason(status));
    }
    if (refused && ++refusals == MOST_REFUSALS) {
        give_up("# Nothing was changed. Press the button to try again.");
    } else if (!refused && --wanted) {
        print_line("# Good. Once more.");
    } else if (!refused) {
        save("# Saved.");
    }
}

static void follow_button(void) {
    bool down = is_pressed(ENROL_BUTTON);
    released = down ? 0 : released + 1;
    held += down;
    if (held == LONG_PRESS && down) {
        popword_enrolment_remove(&spotter->engine, POPWORD_ALL_WORDS);
        save("# All enrolled words are forgotten.");
        presses = 0;
    } else if (released == SETTLING) {
        presses += held >= SETTLING && held < LONG_PRESS && !wanted;
        held = 0;
    } else if (released == DOUBLE_PRESS && presses) {
        begin();
        presses = 0;
    }
}

bool follow_enrolling(void) {
    if (!spotter) {
        return false;
    }
    follow_button();
    if (wanted) {
        popword_spot_open_commands(spotter); /* so that a take that is one of them is refused */
        if (spotter->takes != takes_before && waited > SIGNAL / 2) { /* not the button's click */
            take();
        } else if (++waited == PATIENCE) {
            give_up("# Nothing was said, so nothing was changed.");
        }
    }
    takes_before = spotter->takes;
    signal -= signal > 0;
    if (is_enrolling()) {
        set_pin(LED_PIN, signal ? refused && signal & 4 : true);
    }
    return is_enrolling();
}
