// Enrols the owner's own wake phrase, and keeps it among ESPHome's preferences.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "esphome/core/preferences.h"

struct popword_spotter;

namespace esphome::popword {

// Two slots, as the engine has them, so that a power cut leaves the phrase from before or after.
// Only the main loop may touch preferences.
class Shelf {
  public:
    using Piece = std::array<uint8_t, 240>; // the most that every platform stores at once
    static constexpr size_t PIECES = 11, SLOT_BYTES = PIECES * sizeof(Piece);

    std::vector<uint8_t> load();
    bool save(unsigned slot, const std::vector<uint8_t> &bytes);

  protected:
    std::vector<ESPPreferenceObject> pieces_;
};

// What a call has come to: a message for the owner, if any, and a slot's bytes to save, if any.
struct Lesson {
    const char *message = nullptr;
    unsigned slot = 0;
    std::vector<uint8_t> bytes;
};

// Only the task that has the engine may call it.
class Teacher {
  public:
    Lesson attach(popword_spotter *spotter, std::vector<uint8_t> slots);
    Lesson begin();
    Lesson forget();
    Lesson follow(size_t samples); // after each block of audio
    Lesson cancel(const char *message);
    bool is_teaching() const {
        return wanted_ != 0;
    }

  protected:
    Lesson take_();
    Lesson save_(const char *message);
    void finish_();
    int restore_();

    popword_spotter *spotter_ = nullptr;
    std::vector<uint8_t> buffer_, slots_;
    unsigned wanted_ = 0, refusals_ = 0;
    size_t waited_ = 0;
    uint8_t takes_ = 0;
};

} // namespace esphome::popword
