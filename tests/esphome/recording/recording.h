// Stereo of 32 bits, as an I2S microphone gives, in real time and on a thread of its own.
#pragma once
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "esphome/components/microphone/microphone.h"
#include "esphome/core/component.h"

namespace esphome::recording {

class Recording : public microphone::Microphone, public Component {
  public:
    Recording() {
        audio_stream_info_ = audio::AudioStreamInfo(32, 2, 16000);
    }
    void setup() override {
        std::thread([this] { play_(); }).detach();
        set_up_ = true;
    }
    void start() override {
        if (!set_up_) {
            abort(); // as an I2S microphone would
        }
        state_ = microphone::STATE_RUNNING;
    }
    void stop() override {
        state_ = microphone::STATE_STOPPED;
    }

  private:
    void play_() {
        std::this_thread::sleep_for(std::chrono::milliseconds(200)); // for the others' set-up
        std::vector<uint8_t> block(256 * 8);
        while (fread(block.data(), block.size(), 1, stdin)) {
            data_callbacks_.call(block);
            std::this_thread::sleep_for(std::chrono::milliseconds(16));
        }
        raise(SIGTERM);
    }
    bool set_up_ = false;
};

} // namespace esphome::recording
