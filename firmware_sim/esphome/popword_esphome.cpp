#define POPWORD_INSIDE // ESPHome includes every header everywhere, so the engine's hide
#include "popword_esphome.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "esphome/core/helpers.h"
#include "esphome/core/log.h"
#include "popword_image.h"
#include "popword_listener.h"

#ifdef USE_ESP32
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>
#else
#include <thread>
#endif

#ifndef POPWORD_MEMORY_BYTES
#define POPWORD_MEMORY_BYTES 1 // a ROM for words between pauses needs none
#endif

namespace esphome::popword {

static const char *const TAG = "popword";
static constexpr size_t BUFFERED_SAMPLES = 4096;
static constexpr size_t SPARE_RAM = 128 << 10; // for Wi-Fi and the API, which start later

static listener ears;
static uint8_t memory[POPWORD_MEMORY_BYTES];

static const Slot *find(const Slots &slots, const std::string &name) {
    auto found = std::find_if(slots.begin(), slots.end(),
                              [&name](const Slot &slot) { return slot.name == name; });
    return found == slots.end() ? nullptr : &*found;
}

bool Slots::has(const std::string &name) const {
    return find(*this, name);
}

std::string Slots::text(const std::string &name) const {
    const Slot *slot = find(*this, name);
    return slot ? slot->text : "";
}

float Slots::number(const std::string &name, float otherwise) const {
    const Slot *slot = find(*this, name);
    return slot && !slot->is_text ? slot->number : otherwise;
}

static std::string quoted(const std::string &text) {
    std::string out = "\"";
    for (unsigned char each : text) {
        char escape[7];
        snprintf(escape, sizeof escape, "\\u%04x", each);
        out += each < ' ' || each == '"' || each == '\\' ? escape : std::string(1, each);
    }
    return out + '"';
}

std::string Slots::json() const {
    std::string out;
    for (const Slot &slot : *this) {
        out += (out.empty() ? "" : ", ") + quoted(slot.name) + ": ";
        out += slot.is_text ? quoted(slot.text) : slot.text;
    }
    return "{" + out + "}";
}

// A sentence's slots and words last only until the engine's next call.
static Heard copy_of(const popword_result &result) {
    unsigned number = std::min<unsigned>(result.word, ears.spotter.rom.word_count); // or enrolled
    Heard heard{number, popword_word_name(&ears.spotter.engine, result.word), {}, {}};
    popword_slot slot;
    for (unsigned at = 0; ears.spotting && popword_spot_slot(&ears.spotter, at, &slot); at++) {
        float value = float(slot.number) + float(slot.thousandths) / 1000;
        heard.slots.push_back({slot.name, slot.text, value, slot.is_text});
    }
    popword_sentence_word word;
    for (unsigned at = 0; ears.spotting && popword_spot_sentence_word(&ears.spotter, at, &word);
         at++) {
        heard.sentence.append(word.spaced ? " " : "").append(word.text);
    }
    return heard;
}

// The encoder is read whole 25 times a second, and is more than the flash's cache holds.
static void move_encoder_to_ram() {
    using Allocator = RAMAllocator<uint8_t>;
    size_t bytes = ears.spotter.encoder.weight_bytes;
    Allocator inside(Allocator::ALLOC_INTERNAL), outside(Allocator::ALLOC_EXTERNAL);
    uint8_t *room =
        inside.get_free_heap_size() >= bytes + SPARE_RAM ? inside.allocate(bytes) : nullptr;
    if (room || (room = outside.allocate(bytes))) {
        popword_spot_cache_encoder(&ears.spotter, room, bytes);
    }
}

#ifdef USE_OTA_STATE_LISTENER
struct UpdateListener : ota::OTAGlobalStateListener {
    explicit UpdateListener(Popword *parent) : parent(parent) {}
    void on_ota_global_state(ota::OTAState state, float, uint8_t, ota::OTAComponent *) override {
        parent->pause(state != ota::OTA_ERROR && state != ota::OTA_ABORT);
    }
    Popword *parent;
};
#endif

void Popword::setup() {
    if (!listener_open(&ears, popword_image, sizeof popword_image, memory, sizeof memory)) {
        mark_failed(LOG_STR("The ROM is damaged"));
        return;
    }
    if (ears.spotting) {
        move_encoder_to_ram();
    }
    if (status_) {
        report_(teacher_.attach(&ears.spotter, shelf_.load()));
    }
#ifdef USE_OTA_STATE_LISTENER
    ota::get_global_ota_callback()->add_global_state_listener(new UpdateListener(this));
#endif
    audio_.reserve(BUFFERED_SAMPLES);
    if (!start_task_()) {
        mark_failed(LOG_STR("There is no memory for the task"));
        return;
    }
    source_->add_data_callback([this](const std::vector<uint8_t> &bytes) { take_audio_(bytes); });
}

bool Popword::start_task_() {
    auto run = [](void *self) { static_cast<Popword *>(self)->recognize_forever_(); };
#ifdef USE_ESP32
    // The main loop's priority, so that a chip that is too slow loses audio and nothing else.
    constexpr unsigned STACK_BYTES = 4096, PRIORITY = 1;
    return xTaskCreate(run, "popword", STACK_BYTES, this, PRIORITY, nullptr) == pdPASS;
#else
    std::thread(run, this).detach();
    return true;
#endif
}

void Popword::dump_config() {
    ESP_LOGCONFIG(TAG,
                  "popword: a ROM of %u bytes, with these words:", unsigned(sizeof popword_image));
    for (unsigned word = 0; word < ears.spotter.rom.word_count; word++) {
        ESP_LOGCONFIG(TAG, "  %s", popword_word_name(&ears.spotter.engine, word));
    }
}

void Popword::take_audio_(const std::vector<uint8_t> &bytes) {
    std::lock_guard lock(mutex_);
    if (!running_ || paused_) {
        return;
    }
    size_t held = audio_.size(), given = bytes.size() / sizeof(int16_t);
    size_t taken = std::min(given, BUFFERED_SAMPLES - held);
    lost_ |= taken < given;
    audio_.resize(held + taken);
    std::memcpy(audio_.data() + held, bytes.data(), taken * sizeof(int16_t));
    audio_came_.notify_one();
}

void Popword::report_(Lesson lesson) {
    if (lesson.message) {
        std::lock_guard lock(mutex_);
        lessons_.push_back(std::move(lesson));
    }
}

void Popword::carry_out_(const Requests &requests) {
    popword_spotter *spotter = &ears.spotter;
    popword_result dropped;
    if (requests.new_stream && ears.spotting) {
        while (popword_spot_flush(spotter, &dropped)) {
        }
    } else if (requests.new_stream) {
        popword_init(&spotter->engine, &spotter->rom);
    }
    popword_set_sensitivity(&spotter->engine,
                            requests.sensitivity.value_or(POPWORD_DEFAULT_SENSITIVITY));
    if (ears.spotting && requests.commands == Commands::OPEN) {
        popword_spot_open_commands(spotter);
    } else if (ears.spotting && requests.commands == Commands::CLOSE) {
        popword_spot_close_commands(spotter);
    }
    if (requests.new_stream && teacher_.is_teaching()) {
        report_(teacher_.cancel("It was stopped, so nothing was changed."));
    }
    if (requests.enrolling != Enrolling::AS_IT_IS) {
        report_(requests.enrolling == Enrolling::BEGIN ? teacher_.begin() : teacher_.forget());
    }
}

void Popword::recognize_forever_() {
    std::vector<int16_t> block;
    block.reserve(BUFFERED_SAMPLES);
    for (std::unique_lock lock(mutex_);;) {
        audio_came_.wait(lock, [this] { return !audio_.empty(); });
        block.swap(audio_);
        audio_.clear();
        Requests requests = std::exchange(requests_, Requests{requests_.sensitivity});
        lock.unlock();

        carry_out_(requests);
        std::vector<Heard> found;
        const int16_t *samples = block.data();
        size_t count = block.size();
        for (popword_result result; listener_hear(&ears, &samples, &count, &result);) {
            if (result.word != POPWORD_NO_WORD && !teacher_.is_teaching()) {
                found.push_back(copy_of(result));
            }
        }
        report_(teacher_.follow(block.size()));

        lock.lock();
        if (!requests_.new_stream) { // or it was stopped meanwhile
            heard_.insert(heard_.end(), found.begin(), found.end());
        }
    }
}

// Not in start and stop, which a restored switch calls before the microphone is set up.
void Popword::hold_or_free_microphone_() {
    if (running_ && !holds_microphone_) {
        source_->start();
        holds_microphone_ = true;
    } else if (!running_ && holds_microphone_ && source_->is_running()) {
        source_->stop(); // which an I2S microphone ignores until it has started
        holds_microphone_ = false;
    }
}

void Popword::loop() {
    hold_or_free_microphone_();
    std::unique_lock lock(mutex_);
    std::vector<Heard> found = std::exchange(heard_, {});
    std::vector<Lesson> lessons = std::exchange(lessons_, {});
    bool lost = std::exchange(lost_, false);
    lock.unlock();
    if (lost) {
        ESP_LOGW(TAG, "Audio was lost. If that goes on, build the ROM with a smaller --size.");
    }
    for (const Lesson &lesson : lessons) {
        bool kept = lesson.bytes.empty() || shelf_.save(lesson.slot, lesson.bytes);
        status_->publish_state(kept ? lesson.message
                                    : "The flash is full, so a restart will undo that.");
    }
    for (const Heard &heard : found) {
        if (!running_) { // an automation has just stopped it
            return;
        }
        ESP_LOGD(TAG, "Heard '%s'", heard.name.c_str());
        for (auto [word, trigger] : triggers_) {
            if (word == heard.word) {
                trigger->hear(heard);
            }
        }
    }
}

void Popword::start() {
    running_ = true;
}

void Popword::stop() {
    running_ = false;
    std::lock_guard lock(mutex_);
    audio_.clear();
    heard_.clear();
    bool forgets = requests_.enrolling == Enrolling::FORGET;
    requests_ = {requests_.sensitivity, Commands::AS_THEY_ARE, true,
                 forgets ? Enrolling::FORGET : Enrolling::AS_IT_IS};
}

void Popword::open_commands() {
    std::lock_guard lock(mutex_);
    requests_.commands = Commands::OPEN;
}

void Popword::close_commands() {
    std::lock_guard lock(mutex_);
    requests_.commands = Commands::CLOSE;
}

void Popword::enrol() {
    std::lock_guard lock(mutex_);
    if (running_) {
        requests_.enrolling = Enrolling::BEGIN;
    } else {
        lessons_.push_back({"It is not listening, so it cannot enrol."});
    }
}

void Popword::forget() {
    std::lock_guard lock(mutex_);
    requests_.enrolling = Enrolling::FORGET;
    if (!running_) {
        lessons_.push_back({"It will be forgotten when listening starts again."});
    }
}

void Popword::set_sensitivity(unsigned sensitivity) {
    std::lock_guard lock(mutex_);
    requests_.sensitivity = sensitivity;
}

void Sensitivity::setup() {
    stored_ = make_entity_preference<float>();
    float value = initial_;
    stored_.load(&value);
    parent_->set_sensitivity(unsigned(value));
    publish_state(value);
}

void Sensitivity::control(float value) {
    stored_.save(&value);
    parent_->set_sensitivity(unsigned(value));
    publish_state(value);
}

} // namespace esphome::popword
