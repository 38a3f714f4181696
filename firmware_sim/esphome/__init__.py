"""popword as an ESPHome component. `popword export` writes this folder, and replaces it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome import automation
from esphome.components import button, microphone, number, ota, text_sensor
from esphome.const import (
    CONF_ID,
    CONF_INITIAL_VALUE,
    CONF_MICROPHONE,
    CONF_SENSITIVITY,
    CONF_TRIGGER_ID,
    ENTITY_CATEGORY_CONFIG,
    PLATFORM_ESP32,
    PLATFORM_HOST,
)
from esphome.types import ConfigType

AUTO_LOAD = ["button", "number", "text_sensor"]
DEPENDENCIES = ["microphone"]

_NAMESPACE = cg.esphome_ns.namespace("popword")
_Popword = _NAMESPACE.class_("Popword", cg.Component)
_Sensitivity = _NAMESPACE.class_("Sensitivity", number.Number, cg.Component)
_EnrolButton = _NAMESPACE.class_("EnrolButton", button.Button)
_Slots = _NAMESPACE.class_("Slots")

# For each kind of word: its trigger, the trigger's class, and its variables. The first names it.
_TRIGGERS = {
    "wake": ("on_wake", "WordTrigger", [(cg.std_string, "wake_word")]),
    "command": ("on_command", "WordTrigger", [(cg.std_string, "command")]),
    "intent": (
        "on_intent",
        "IntentTrigger",
        [(cg.std_string, "intent"), (_Slots, "slots"), (cg.std_string, "sentence")],
    ),
}


def _rom() -> dict[str, Any]:
    """Read each time, since ESPHome's dashboard keeps this module while exports come and go."""
    return json.loads(Path(__file__).with_name("words.json").read_bytes())


def _numbers_of(kind: str) -> dict[str, int]:
    return {word["name"]: at for at, word in enumerate(_rom()["words"]) if word["kind"] == kind}


def _one_of(kind: str) -> Callable[[object], str]:
    def validate(value: object) -> str:
        if not (names := _numbers_of(kind)):
            raise cv.Invalid(f"The ROM has nothing for {_TRIGGERS[kind][0]}")
        return cv.one_of(*names, string=True)(value)

    return validate


def _trigger_schema(kind: str) -> object:
    _, class_name, variables = _TRIGGERS[kind]
    trigger = _NAMESPACE.class_(class_name, automation.Trigger.template(*(t for t, _ in variables)))
    return automation.validate_automation(
        {
            cv.GenerateID(CONF_TRIGGER_ID): cv.declare_id(trigger),
            cv.Optional(variables[0][1]): _one_of(kind),
        }
    )


def _can_enrol(config: ConfigType) -> ConfigType:
    if not _rom()["enrols"]:
        raise cv.Invalid("Only a ROM with an encoder can enrol a wake phrase")
    return config


def _button(icon: str) -> cv.Schema:
    return button.button_schema(_EnrolButton, icon=icon, entity_category=ENTITY_CATEGORY_CONFIG)


_ENROLMENT_SCHEMA = cv.Schema(
    {
        cv.Required("button"): _button("mdi:account-voice"),
        cv.Optional("forget_button"): _button("mdi:account-voice-off"),
        cv.Required("status"): text_sensor.text_sensor_schema(icon="mdi:message-text"),
    }
)
CONFIG_SCHEMA = cv.All(
    cv.Schema(
        {
            cv.GenerateID(): cv.declare_id(_Popword),
            cv.Optional(CONF_MICROPHONE, default={}): microphone.microphone_source_schema(),
            cv.Optional(CONF_SENSITIVITY): number.number_schema(
                _Sensitivity, icon="mdi:ear-hearing", entity_category=ENTITY_CATEGORY_CONFIG
            )
            .extend({cv.Optional(CONF_INITIAL_VALUE, default=50): cv.int_range(0, 100)})
            .extend(cv.COMPONENT_SCHEMA),
            cv.Optional("enrolment"): cv.All(_ENROLMENT_SCHEMA, _can_enrol),
            **{cv.Optional(key): _trigger_schema(kind) for kind, (key, _, _) in _TRIGGERS.items()},
        }
    ).extend(cv.COMPONENT_SCHEMA),
    cv.only_on([PLATFORM_ESP32, PLATFORM_HOST]),
)
FINAL_VALIDATE_SCHEMA = cv.Schema(
    {
        cv.Required(CONF_MICROPHONE): microphone.final_validate_microphone_source_schema(
            "popword", 16000
        )
    },
    extra=cv.ALLOW_EXTRA,
)

_PARENT = automation.maybe_simple_id({cv.GenerateID(): cv.use_id(_Popword)})
for _name in "start", "stop", "open_commands", "close_commands":
    automation.register_apply_action(
        f"popword.{_name}", _PARENT, automation.ApplyCall(f"{_name}()")
    )
automation.register_apply_condition("popword.is_running", _PARENT, "is_running()")


async def to_code(config: ConfigType) -> None:
    source = await microphone.microphone_source_to_code(config[CONF_MICROPHONE])
    parent = cg.new_Pvariable(config[CONF_ID], source)
    await cg.register_component(parent, config)
    if own := config.get(CONF_SENSITIVITY):
        entity = await number.new_number(
            own, parent, own[CONF_INITIAL_VALUE], min_value=0, max_value=100, step=1
        )
        await cg.register_component(entity, own)
    ota.request_ota_state_listeners()
    if own := config.get("enrolment"):
        cg.add(parent.allow_enrolling(await text_sensor.new_text_sensor(own["status"])))
        for key in filter(own.get, ["button", "forget_button"]):
            await button.new_button(own[key], parent, key == "forget_button")
    for kind, (key, _, variables) in _TRIGGERS.items():
        numbers = _numbers_of(kind)
        if kind == "wake" and "enrolment" in config:
            numbers[""] = len(_rom()["words"])  # the number after the ROM's own
        for each in config.get(key, []):
            only = each.get(variables[0][1])
            trigger = cg.new_Pvariable(each[CONF_TRIGGER_ID])
            for word in numbers.values() if only is None else [numbers[only]]:
                cg.add(parent.add_trigger(word, trigger))
            await automation.build_automation(trigger, variables, each)
