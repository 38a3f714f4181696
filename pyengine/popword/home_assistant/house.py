"""What of a house can be spoken of: the part that is exposed to Assist."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Entry = Mapping[str, Any]


class Name(NamedTuple):
    """One way to call an entity."""

    text: str
    domain: str
    device_class: str


@dataclass(frozen=True)
class House:
    """`areas` and `floors` have their names and aliases. `triggers` are automations' sentences."""

    language: str
    names: tuple[Name, ...] = ()
    areas: tuple[str, ...] = ()
    floors: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()


class Registries(NamedTuple):
    """Home Assistant's replies. `entities` has only those that are exposed, by their ids."""

    entities: Mapping[str, Entry | None]
    states: Sequence[Entry]
    devices: Sequence[Entry]
    areas: Sequence[Entry]
    floors: Sequence[Entry]


def _plain(text: object) -> str:
    return re.sub(r"[\s\x00-\x1f\ud800-\udfff]+", " ", str(text)).strip()


def _own_name(state: Entry, entry: Entry | None, devices: Mapping[str | None, Entry]) -> str:
    """As Assist has it: the names that the registry links, from the outermost device on."""
    if not entry or "next_name_part" not in entry:
        return state["attributes"].get("friendly_name") or state["entity_id"].partition(".")[
            2
        ].replace("_", " ")
    device = devices.get(entry["device_id"], {}) if entry["next_name_part"] == "device" else {}
    linked = device.get("next_name_part") == "parent_device"
    owners = devices.get(device.get("parent_device_id"), {}) if linked else {}, device
    parts = [each.get("name_by_user") or each.get("name") for each in owners]
    own = entry["original_name"] if entry["name"] is None else entry["name"]
    return " ".join(filter(None, [*parts, own]))


def _names(known: Registries, devices: Mapping[str | None, Entry]) -> Iterable[Name]:
    """An alias of None stands for the entity's own name, which its owner may also have removed.

    Earlier versions of Home Assistant have no such alias, and always take that name.
    """
    aliases = {key: entry["aliases"] for key, entry in known.entities.items() if entry}
    own_always = not any(None in each for each in aliases.values())
    for state in known.states:
        if (key := state["entity_id"]) in known.entities:
            domain, own = key.partition(".")[0], _own_name(state, known.entities[key], devices)
            for text in [*aliases.get(key, [None]), *[None] * own_always]:
                kind = state["attributes"].get("device_class") or ""
                yield Name(_plain(own if text is None else text), domain, str(kind))


def _area_of(entity: Entry, devices: Mapping[str | None, Entry]) -> str | None:
    device = devices.get(entity["device_id"], {})
    parent = devices.get(device.get("parent_device_id"), {})
    return entity["area_id"] or device.get("area_id") or parent.get("area_id")


def _called(places: Iterable[Entry]) -> tuple[str, ...]:
    return tuple(sorted({_plain(t) for each in places for t in (each["name"], *each["aliases"])}))


def house_of(language: str, known: Registries, triggers: Iterable[str]) -> House:
    """An area or a floor with nothing exposed in it stays out."""
    devices = {each["id"]: each for each in known.devices}
    used = {_area_of(each, devices) for each in known.entities.values() if each}
    areas = [each for each in known.areas if each["area_id"] in used]
    floors = [f for f in known.floors if f["floor_id"] in {each["floor_id"] for each in areas}]
    names = tuple(sorted(set(_names(known, devices))))
    return House(
        language, names, _called(areas), _called(floors), tuple(sorted(set(map(_plain, triggers))))
    )
