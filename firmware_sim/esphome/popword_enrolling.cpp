#define POPWORD_INSIDE
#include "popword_enrolling.h"

#include <algorithm>
#include <utility>

#include "esphome/core/helpers.h"
#include "popword_spot.h"

namespace esphome::popword {

static const char *const NAME = "own phrase";
static constexpr unsigned MOST_REFUSALS = 3;
static constexpr size_t CLICK = POPWORD_SAMPLE_RATE / 3, PATIENCE = 15 * POPWORD_SAMPLE_RATE;

std::vector<uint8_t> Shelf::load() {
    std::vector<uint8_t> slots;
    for (uint32_t at = 0; at < 2 * PIECES; at++) {
        Piece piece{};
        pieces_.push_back(global_preferences->make_preference<Piece>(fnv1_hash("popword") + at));
        pieces_.back().load(&piece);
        slots.insert(slots.end(), piece.begin(), piece.end());
    }
    return slots;
}

bool Shelf::save(unsigned slot, const std::vector<uint8_t> &bytes) {
    bool saved = true;
    for (size_t at = 0; at < bytes.size(); at += sizeof(Piece)) {
        Piece piece{};
        std::copy_n(bytes.begin() + at, std::min(sizeof(Piece), bytes.size() - at), piece.begin());
        saved &= pieces_[slot * PIECES + at / sizeof(Piece)].save(&piece);
    }
    return global_preferences->sync() && saved;
}

int Teacher::restore_() {
    const uint8_t *slots[] = {slots_.data(), slots_.data() + Shelf::SLOT_BYTES};
    popword_enrolment_remove(&spotter_->engine, POPWORD_ALL_WORDS);
    return popword_spot_restore(spotter_, slots, Shelf::SLOT_BYTES);
}

Lesson Teacher::attach(popword_spotter *spotter, std::vector<uint8_t> slots) {
    buffer_.resize(POPWORD_SPOT_BUFFER_BYTES(0, 0, 0) + Shelf::SLOT_BYTES * 4 / 3);
    popword_spot_attach(spotter_ = spotter, buffer_.data(), buffer_.size());
    slots_ = std::move(slots);
    restore_();
    return {spotter->engine.unrestored       ? "The saved phrase does not fit this ROM."
            : spotter->engine.enrolled_bytes ? "Your phrase is enrolled."
                                             : "No phrase is enrolled."};
}

// The earlier phrase stays saved until the new one is whole.
Lesson Teacher::begin() {
    popword_enrolment_remove(&spotter_->engine, POPWORD_ALL_WORDS);
    wanted_ = POPWORD_SPOT_WAKE_TAKES;
    refusals_ = waited_ = 0;
    return {"Say your wake phrase three times, with pauses."};
}

void Teacher::finish_() {
    wanted_ = 0;
    if (spotter_->decision.opening_frames != POPWORD_SPOT_ALWAYS_OPEN) {
        popword_spot_close_commands(spotter_);
    }
}

Lesson Teacher::cancel(const char *message) {
    restore_();
    finish_();
    return {message};
}

Lesson Teacher::save_(const char *message) {
    const uint8_t *slots[] = {slots_.data(), slots_.data() + Shelf::SLOT_BYTES};
    Lesson lesson{message};
    size_t bytes =
        popword_enrolment_save(&spotter_->engine, slots, Shelf::SLOT_BYTES, &lesson.slot);
    if (!bytes) {
        return cancel("It cannot be saved, so nothing was changed.");
    }
    lesson.bytes.assign(buffer_.begin(), buffer_.begin() + bytes);
    std::copy_n(buffer_.begin(), bytes, slots_.begin() + lesson.slot * Shelf::SLOT_BYTES);
    finish_();
    return lesson;
}

Lesson Teacher::forget() {
    popword_enrolment_remove(&spotter_->engine, POPWORD_ALL_WORDS);
    return save_("No phrase is enrolled.");
}

static const char *advice(popword_status status) {
    switch (status) {
    case POPWORD_REFUSED_QUIET:
        return "That was too quiet. Again, please.";
    case POPWORD_REFUSED_CLIPPED:
        return "That was too loud. Again, please.";
    case POPWORD_REFUSED_UNLIKE:
        return "That was unlike the first take. Again, please.";
    case POPWORD_REFUSED_CLASH:
        return "That is too like another word. Choose another phrase.";
    case POPWORD_REFUSED_SHORT:
    case POPWORD_REFUSED_COMMON:
        return "That is too short or too plain. Choose a longer phrase.";
    default:
        return "That was not heard whole. Again, please.";
    }
}

Lesson Teacher::take_() {
    waited_ = 0;
    if (popword_status status = popword_spot_enrol_wake(spotter_, NAME); status != POPWORD_OK) {
        return ++refusals_ == MOST_REFUSALS
                   ? cancel("Three takes were refused, so nothing was changed.")
                   : Lesson{advice(status)};
    }
    wanted_--;
    return wanted_ ? Lesson{wanted_ == 1 ? "Good. Once more." : "Good. Twice more."}
                   : save_("Your phrase is enrolled.");
}

Lesson Teacher::follow(size_t samples) {
    if (!spotter_) {
        return {};
    }
    bool taken = std::exchange(takes_, spotter_->takes) != spotter_->takes;
    if (!wanted_) {
        return {};
    }
    popword_spot_open_commands(spotter_); // so that a take that is one of them is refused
    waited_ += samples;
    return taken && waited_ > CLICK ? take_()
           : waited_ > PATIENCE     ? cancel("Nothing was said, so nothing was changed.")
                                    : Lesson{};
}

} // namespace esphome::popword
