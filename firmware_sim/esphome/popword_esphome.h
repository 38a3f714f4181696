// The ESPHome component. Audio comes in on the microphone's task, a task of our own recognizes it,
// and the main loop runs the automations.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "esphome/components/button/button.h"
#include "esphome/components/microphone/microphone_source.h"
#include "esphome/components/number/number.h"
#include "esphome/components/text_sensor/text_sensor.h"
#include "esphome/core/automation.h"
#include "esphome/core/component.h"
#include "esphome/core/defines.h"
#include "esphome/core/preferences.h"
#include "popword_enrolling.h"
#ifdef USE_OTA_STATE_LISTENER
#include "esphome/components/ota/ota_backend.h"
#endif

namespace esphome::popword {

struct Slot {
    std::string name, text;
    float number;
    bool is_text;
};

// A sentence's slots. One that it lacks reads as "", and as the number that you give.
class Slots : public std::vector<Slot> {
  public:
    bool has(const std::string &name) const;
    std::string text(const std::string &name) const;
    float number(const std::string &name, float otherwise = 0) const;
    std::string json() const;
};

struct Heard {
    unsigned word;
    std::string name, sentence;
    Slots slots;
};

struct Listening {
    virtual void hear(const Heard &heard) = 0;
};

struct WordTrigger : Trigger<std::string>, Listening {
    void hear(const Heard &heard) override {
        trigger(heard.name);
    }
};

struct IntentTrigger : Trigger<std::string, Slots, std::string>, Listening {
    void hear(const Heard &heard) override {
        trigger(heard.name, heard.slots, heard.sentence);
    }
};

class Popword : public Component {
  public:
    explicit Popword(microphone::MicrophoneSource *source) : source_(source) {}
    void add_trigger(unsigned word, Listening *trigger) {
        triggers_.emplace_back(word, trigger);
    }

    void allow_enrolling(text_sensor::TextSensor *status) {
        status_ = status;
    }

    void setup() override;
    void loop() override;
    void dump_config() override;
    float get_setup_priority() const override {
        return setup_priority::PROCESSOR; // after the microphone, and with no wait for the network
    }

    void start();
    void stop();
    bool is_running() const {
        return running_;
    }
    void open_commands();
    void close_commands();
    void set_sensitivity(unsigned sensitivity);
    void enrol();
    void forget();
    // While firmware is written, reading the flash would stall both.
    void pause(bool paused) {
        paused_ = paused;
    }

  protected:
    enum class Commands : uint8_t { AS_THEY_ARE, OPEN, CLOSE };
    enum class Enrolling : uint8_t { AS_IT_IS, BEGIN, FORGET };
    // What the main loop wants of the engine, which only our task touches.
    struct Requests {
        std::optional<unsigned> sensitivity;
        Commands commands = Commands::AS_THEY_ARE;
        bool new_stream = false;
        Enrolling enrolling = Enrolling::AS_IT_IS;
    };

    bool start_task_();
    void hold_or_free_microphone_();
    void take_audio_(const std::vector<uint8_t> &bytes);
    void recognize_forever_();
    void carry_out_(const Requests &requests);
    void report_(Lesson lesson);

    microphone::MicrophoneSource *source_;
    std::vector<std::pair<unsigned, Listening *>> triggers_;
    std::atomic<bool> running_ = true, paused_ = false;
    bool holds_microphone_ = false;
    text_sensor::TextSensor *status_ = nullptr;
    Shelf shelf_;
    Teacher teacher_;

    std::mutex mutex_; // guards the rest
    std::condition_variable audio_came_;
    std::vector<int16_t> audio_;
    std::vector<Heard> heard_;
    std::vector<Lesson> lessons_;
    Requests requests_;
    bool lost_ = false;
};

class EnrolButton : public button::Button {
  public:
    EnrolButton(Popword *parent, bool forgets) : parent_(parent), forgets_(forgets) {}

  protected:
    void press_action() override {
        forgets_ ? parent_->forget() : parent_->enrol();
    }

    Popword *parent_;
    bool forgets_;
};

class Sensitivity : public number::Number, public Component {
  public:
    Sensitivity(Popword *parent, float initial) : parent_(parent), initial_(initial) {}
    void setup() override;

  protected:
    void control(float value) override;

    Popword *parent_;
    float initial_;
    ESPPreferenceObject stored_;
};

} // namespace esphome::popword
