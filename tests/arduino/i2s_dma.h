// What both of the ESP32's drivers do: reading blocks, there are six DMA buffers of 240 frames, and
// the oldest is dropped when five are unread. I2S has 32 bits a slot, and static in the unconnected
// right one. PDM has one slot of 16 bits.
#pragma once
#include <deque>

#include "Arduino.h"

#define HAS_DRIVER

static bool is_pdm;
static std::deque<uint8_t> filling, queued;

template <typename Slot> void push_slot(Slot slot) {
    filling.insert(filling.end(), (uint8_t *)&slot, (uint8_t *)(&slot + 1));
}

void pass_samples(long count) {
    const size_t buffer_bytes = 240 * (is_pdm ? 2 : 8);
    while (count--) {
        if (is_pdm) {
            push_slot(next_sample());
        } else {
            push_slot<int32_t>(next_sample() * 16384);
            push_slot((int32_t)mrand48());
        }
        if (filling.size() == buffer_bytes) {
            if (queued.size() > 4 * buffer_bytes) {
                queued.erase(queued.begin(), queued.begin() + buffer_bytes);
            }
            queued.insert(queued.end(), filling.begin(), filling.end());
            filling.clear();
        }
    }
}

inline size_t read_dma(void *buffer, size_t size) {
    for (size_t at = 0; at < size; at++) {
        while (queued.empty()) {
            pass_samples(1);
        }
        ((uint8_t *)buffer)[at] = queued.front();
        queued.pop_front();
    }
    return size;
}
