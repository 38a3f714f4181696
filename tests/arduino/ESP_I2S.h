// I2SClass as version 3 of the ESP32 core has it.
#pragma once
#include "i2s_dma.h"

static_assert(ESP_ARDUINO_VERSION_MAJOR >= 3, "version 2 has no such header");

enum i2s_mode_t { I2S_MODE_STD, I2S_MODE_TDM, I2S_MODE_PDM_TX, I2S_MODE_PDM_RX };
enum i2s_data_bit_width_t { I2S_DATA_BIT_WIDTH_16BIT = 16, I2S_DATA_BIT_WIDTH_32BIT = 32 };
enum i2s_slot_mode_t { I2S_SLOT_MODE_MONO = 1, I2S_SLOT_MODE_STEREO = 2 };

class I2SClass {
  public:
    void setPins(int8_t bclk, int8_t ws, int8_t dout, int8_t din = -1, int8_t mclk = -1) {
        receiving = bclk >= 0 && ws >= 0 && dout < 0 && din >= 0 && mclk < 0;
    }
    void setPinsPdmRx(int8_t clk, int8_t din0) {
        receiving = is_pdm = clk >= 0 && din0 >= 0;
    }
    bool begin(i2s_mode_t mode, uint32_t rate, i2s_data_bit_width_t bits_cfg, i2s_slot_mode_t ch) {
        bool fits = is_pdm ? mode == I2S_MODE_PDM_RX && bits_cfg == 16 && ch == 1
                           : mode == I2S_MODE_STD && bits_cfg == 32 && ch == 2;
        return receiving && rate == 16000 && fits;
    }
    size_t readBytes(char *buffer, size_t size) {
        return read_dma(buffer, size);
    }

  private:
    bool receiving = false;
};
