// The I2S driver of ESP-IDF 4.4, which version 2 of the ESP32 core has.
#pragma once
#include "../i2s_dma.h"

enum { ESP_OK, ESP_ERR_INVALID_ARG = 0x102, I2S_PIN_NO_CHANGE = -1 };
static const uint32_t portMAX_DELAY = 0xFFFFFFFF;
enum i2s_port_t { I2S_NUM_0 };
enum i2s_mode_t { I2S_MODE_MASTER = 1, I2S_MODE_RX = 8, I2S_MODE_PDM = 64 };
enum i2s_bits_per_sample_t { I2S_BITS_PER_SAMPLE_16BIT = 16, I2S_BITS_PER_SAMPLE_32BIT = 32 };
enum i2s_channel_fmt_t { I2S_CHANNEL_FMT_RIGHT_LEFT, I2S_CHANNEL_FMT_ONLY_LEFT = 4 };
enum i2s_comm_format_t { I2S_COMM_FORMAT_STAND_I2S = 1 };

struct i2s_config_t {
    i2s_mode_t mode;
    uint32_t sample_rate;
    i2s_bits_per_sample_t bits_per_sample;
    i2s_channel_fmt_t channel_format;
    i2s_comm_format_t communication_format;
    int dma_buf_count, dma_buf_len;
};

struct i2s_pin_config_t {
    int mck_io_num, bck_io_num, ws_io_num, data_out_num, data_in_num;
};

inline int i2s_driver_install(i2s_port_t, const i2s_config_t *given, int, void *) {
    is_pdm = given->mode & I2S_MODE_PDM;
    bool fits = (given->mode & ~I2S_MODE_PDM) == (I2S_MODE_MASTER | I2S_MODE_RX) &&
                given->sample_rate == 16000 && given->bits_per_sample == (is_pdm ? 16 : 32) &&
                (given->channel_format == I2S_CHANNEL_FMT_ONLY_LEFT) == is_pdm &&
                given->communication_format && given->dma_buf_count == 6 &&
                given->dma_buf_len == 240;
    return fits ? ESP_OK : ESP_ERR_INVALID_ARG;
}

// A PDM microphone's clock is on the word select pin.
inline int i2s_set_pin(i2s_port_t, const i2s_pin_config_t *pins) {
    bool fits = pins->mck_io_num < 0 && pins->data_out_num < 0 && pins->ws_io_num >= 0 &&
                pins->data_in_num >= 0 && (pins->bck_io_num < 0) == is_pdm;
    return fits ? ESP_OK : ESP_ERR_INVALID_ARG;
}

inline int i2s_read(i2s_port_t, void *buffer, size_t size, size_t *done, uint32_t) {
    *done = read_dma(buffer, size);
    return ESP_OK;
}
