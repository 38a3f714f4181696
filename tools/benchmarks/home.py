"""Home Assistant's English sentences for a home of 40 names: real clips, and synthetic ones."""

import json
import tempfile
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import home_assistant_intents
from hassil import Intents, merge_dict, recognize

from popword import Recognizer, Utterance, build, read_audio
from popword.audio.reading import Samples
from tools.benchmarks.conditions import measuring
from tools.benchmarks.voices import VOICES, synthetic
from tools.measuring import print_table

# The names of the real clips are among these.
_NAMES = {
    "light": "Bed Light, Standing Light, desk lamp, floor lamp, garage light, porch light, "
    "LED strip, reading lamp, night light, hall light, mirror light, chandelier",
    "switch": "heater, kettle, coffee machine, EV charger, printer, fountain, radio, dishwasher",
    "fan": "ceiling fan, bathroom fan, air purifier",
    "cover": "Garage Door, Sliding Door, blinds, curtains, awning",
    "lock": "Front Door, back door, side gate",
    "media_player": "TV, speaker",
    "climate": "EcoBee",
    "weather": "New York",
    "script": "Party Time",
    "scene": "Mood Lighting, movie night",
    "sensor": "Outdoor Humidity",
    "todo": "Shopping List",
}
_AREAS = "Kitchen, Office, bedroom, living room, bathroom, garden"
_SAID = (
    "turn on the desk lamp; turn off the heater; turn on the garage light; turn off the kettle; "
    "unlock the front door; lock the back door; open the garage door; close the curtains; "
    "turn on the LED strip; turn off the EV charger; turn off the lights in the bedroom; "
    "set a timer for twenty five minutes; set a timer for two hours; cancel the timer; "
    "what time is it; turn on the ceiling fan"
)
_NEAR = (
    "don't unlock the front door; unlock the front door tomorrow morning; never open the garage "
    "door; turn off the heater in ten minutes; open the garden door; turn on the table lamp; "
    "did you lock the back door; I forgot to turn off the kettle; don't turn on the desk lamp; "
    "close the curtains at sunset; unlock the car door; why did you cancel the timer; "
    "turn off the water; who turned on the ceiling fan; lock the bike; "
    "turn off the heater and turn on the desk lamp"
)


def _home() -> dict[str, Any]:
    names = [
        {"in": name, "out": name, "context": {"domain": domain}}
        for domain, own in _NAMES.items()
        for name in own.split(", ")
    ]
    lists = {"name": names, "area": _AREAS.split(", "), "floor": ["upstairs", "downstairs"]}
    return {"lists": {name: {"values": values} for name, values in lists.items()}}


def _meaning(text: str, intents: Intents) -> tuple[str, dict[str, Any]] | None:
    if not (parsed := recognize(text, intents)):
        return None
    return parsed.intent.name, {name: each.value for name, each in parsed.entities.items()}


def _verdict(text: str, heard: Sequence[Utterance], intents: Intents) -> str:
    """hassil tells what the true text means, and what each transcript does."""
    meant = _meaning(text, intents)
    answers = [_meaning(each.text or "", intents) for each in heard]
    return "refused" if not heard else "right" if meant and answers == [meant] else "wrong"


def main() -> None:
    sentences = Path(home_assistant_intents.__path__[0], "speech_to_phrase", "en.json")
    merge_dict(content := json.loads(sentences.read_text()), _home())
    intents, rows = Intents.from_dict(content), []
    real = [(each.stem, read_audio(each).samples) for each in measuring("home")]
    kinds: dict[str, list[tuple[str, Samples]]] = {
        "Real, in the grammar": [each for each in real if _meaning(each[0], intents)],
        "Real, not in it": [each for each in real if not _meaning(each[0], intents)],
    }
    for kind, texts in ("Synthetic, in the grammar", _SAID), ("Synthetic near misses", _NEAR):
        ways = zip(texts.split("; ") * len(VOICES), cycle(VOICES))
        kinds[kind] = [(text, synthetic(text, voice)) for text, voice in ways]
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder, "home.json")).write_text(json.dumps(_home()))
        roms = [build(grammar=[sentences, home], size=size).rom for size in ("large", "medium")]
    for kind, clips in kinds.items():
        found = (
            [_verdict(text, Recognizer(rom).recognize(audio), intents) for text, audio in clips]
            for rom in roms
        )
        counts = (
            " / ".join(str(own.count(v)) for v in ("right", "refused", "wrong")) for own in found
        )
        rows.append([kind, *counts])
    print_table("Clips that are right / refused / wrong", ("", "large", "medium"), rows)


if __name__ == "__main__":
    main()
