"""Home Assistant's English sentences for a home of 40 names: real clips, and synthetic ones."""

import time
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

from hassil import Intents, recognize

from popword import Recognizer, Utterance, build, read_audio
from popword.audio.reading import Samples
from popword.home_assistant.house import House, Name
from popword.home_assistant.sentences import sentences_of
from tools.benchmarks.conditions import measuring
from tools.benchmarks.sentences import SENTENCE_SIZES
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
SAID = (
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


def house(copies: int = 1) -> House:
    """With more copies, each name is also that of a place, as in "attic heater"."""
    places = ["", "attic ", "cellar ", "studio ", "shed "][:copies]
    names = (
        Name(place + name, domain, "")
        for place in places
        for domain, own in _NAMES.items()
        for name in own.split(", ")
    )
    return House("en", tuple(names), tuple(_AREAS.split(", ")), ("upstairs", "downstairs"))


def _meaning(text: str, intents: Intents) -> tuple[str, dict[str, Any]] | None:
    if not (parsed := recognize(text, intents, intent_context={"area": "Office"})):
        return None
    return parsed.intent.name, {name: each.value for name, each in parsed.entities.items()}


def _verdict(text: str, heard: Sequence[Utterance], intents: Intents) -> str:
    """hassil tells what the true text means, and what each transcript does."""
    meant = _meaning(text, intents)
    answers = [_meaning(each.text or "", intents) for each in heard]
    return "refused" if not heard else "right" if meant and answers == [meant] else "wrong"


def main() -> None:
    intents, rows = Intents.from_dict(sentences_of(house()).content), []
    real = [(each.stem, read_audio(each).samples) for each in measuring("home")]
    kinds: dict[str, list[tuple[str, Samples]]] = {
        "Real, in the grammar": [each for each in real if _meaning(each[0], intents)],
        "Real, not in it": [each for each in real if not _meaning(each[0], intents)],
    }
    for kind, texts in ("Synthetic, in the grammar", SAID), ("Synthetic near misses", _NEAR):
        ways = zip(texts.split("; ") * len(VOICES), cycle(VOICES))
        kinds[kind] = [(text, synthetic(text, voice)) for text, voice in ways]
    roms = [build(home_assistant=house(), size=size).rom for size in SENTENCE_SIZES]
    for kind, clips in kinds.items():
        found = (
            [_verdict(text, Recognizer(rom).recognize(audio), intents) for text, audio in clips]
            for rom in roms
        )
        counts = (
            " / ".join(str(own.count(v)) for v in ("right", "refused", "wrong")) for own in found
        )
        rows.append([kind, *counts])
    print_table("Clips that are right / refused / wrong", ("", *SENTENCE_SIZES), rows)
    builds = []
    for copies, whole in product((1, 5), (False, True)):
        start = time.perf_counter()
        rom = build(home_assistant=house(copies), all_sentences=whole, wake="hey house").rom
        name = f"{len(house(copies).names)} names" + ", `--all-sentences`" * whole
        builds.append(
            [name, time.perf_counter() - start, f"{len(rom.image):,}", f"{rom.memory_bytes:,}"]
        )
    print_table("Building a house", ("", "Seconds", "ROM, bytes", "Memory, bytes"), builds)


if __name__ == "__main__":
    main()
