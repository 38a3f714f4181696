"""A microphone for ESPHome's host platform, which has none. It hears standard input."""

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.components import audio, microphone
from esphome.const import CONF_ID

Recording = cg.esphome_ns.namespace("recording").class_(
    "Recording", microphone.Microphone, cg.Component
)

# `microphone` loads `audio`, which is for the ESP32 alone, but needs only its plain C++.
audio.CONFIG_SCHEMA, audio.AUTO_LOAD, audio.to_code = cv.Schema({}), [], None


def _limits(config):
    audio.set_stream_limits(32, 32, 2, 2, 16000, 16000)(config)
    return config


CONFIG_SCHEMA = cv.All(
    microphone.MICROPHONE_SCHEMA.extend({cv.GenerateID(): cv.declare_id(Recording)}), _limits
)


async def to_code(config):
    recording = cg.new_Pvariable(config[CONF_ID])
    await cg.register_component(recording, config)
    await microphone.register_microphone(recording, config)
