// Stereo of 32 bits, as an I2S microphone gives, in real time and on a thread of its own.
#pragma once
#include <csignal>
#include <cstdio>
#include <thread>

#include "esphome/components/microphone/microphone.h"

namespace esphome::recording {

class Recording : public microphone::Microphone {
  public:
    Recording() {
        audio_stream_info_ = audio::AudioStreamInfo(32, 2, 16000);
    }
    void start() override {
        state_ = microphone::STATE_RUNNING;
        if (!std::exchange(playing_, true)) {
            std::thread([this] { play_(); }).detach();
        }
    }
    void stop() override {
        state_ = microphone::STATE_STOPPED;
    }

  private:
    void play_() {
        std::vector<uint8_t> block(256 * 8);
        while (fread(block.data(), block.size(), 1, stdin)) {
            data_callbacks_.call(block);
            std::this_thread::sleep_for(std::chrono::milliseconds(16));
        }
        raise(SIGTERM);
    }
    bool playing_ = false;
};

} // namespace esphome::recording
