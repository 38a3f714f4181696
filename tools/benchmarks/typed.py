"""ROMs from typed words, on real voices that no encoder has heard, at the default thresholds."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from popword import Recognizer, Rom, Utterance, build, evaluate
from popword.building.streaming.encoders import Size
from popword.scoring.streams import pair_up
from popword.work import map_threads
from tools.benchmarks import conditions
from tools.benchmarks.conditions import NEGATIVES, PARTS, Scene, hours_of
from tools.benchmarks.hearing import encoded_negatives, encoded_scene, heard_by, hits, hits_of
from tools.benchmarks.near_phrases import print_near_phrases
from tools.benchmarks.scenes import ARABIC, ENGLISH, PHRASES, SCENES
from tools.benchmarks.sizes import asked_sizes
from tools.corpora import corpora
from tools.measuring import print_columns, print_table

STRICT = 0.1  # false wakes an hour


@cache
def typed_rom(size: Size, commands: bool = False, rate: float | None = None) -> Rom:
    return build(wake=PHRASES, say=ENGLISH * commands, size=size, false_wakes_per_hour=rate).rom


def _after_wakes(heard: Sequence[Utterance]) -> float:
    """The share of the wakes that a command follows."""
    wakes = np.array([each.word in PHRASES for each in heard])
    return 100 * float(np.mean(np.append(~wakes[1:], False)[wakes]))


def command_figures(rom: Rom, name: str) -> tuple[float, float, float]:
    """Of all phrases with their commands, and of those that woke: right, and other commands."""
    scene = Scene.named(name, with_commands=True)
    heard, spare = pair_up(scene.labels, Recognizer(rom).recognize(scene.samples))
    woke, right = np.reshape(heard, (-1, 2)).T
    wrong = sum(each.word in ENGLISH for each in spare)
    return 100 * np.mean(woke & right), 100 * np.mean(right[woke]), 100 * wrong / woke.sum()


def joined(values: Iterable[float]) -> str:
    return " / ".join(f"{each:.1f}" for each in values)


def size_figures(size: Size) -> dict[str, object]:
    roms = typed_rom(size), typed_rom(size, rate=STRICT), typed_rom(size, commands=True)
    scenes = list(map(Scene.named, SCENES))
    heard = map_threads(lambda name: heard_by(roms, encoded_scene(size, name)), SCENES)
    commands = map_threads(lambda name: command_figures(roms[2], name), SCENES[:3])

    pairs = list(zip(scenes, heard, strict=True))
    figures: dict[str, object] = {
        "Hits, %": joined([hits(scene, own[0]) for scene, own in pairs]),
        f"... at {STRICT} false wakes an hour": joined(
            [hits(scene, own[1]) for scene, own in pairs]
        ),
        "Wake and command both right, %": joined([each[0] for each in commands]),
        "The right command after a wake, %": joined([each[1] for each in commands]),
        "Other commands for 100 wakes": joined([each[2] for each in commands]),
        "With no command said, one follows, %": joined([_after_wakes(own[2]) for own in heard]),
    }
    false = map_threads(lambda kind: heard_by(roms[:2], encoded_negatives(size, kind)), NEGATIVES)
    for kind, found in zip(NEGATIVES, false, strict=True):
        hours = hours_of(kind)
        rates = (f"{len(each) / hours / len(PHRASES):.2f}" for each in found)
        figures[f"False wakes an hour a phrase: {kind}, {hours:.1f} h"] = "{} ({})".format(*rates)
    return figures


def heard_in_parts(rom: Rom) -> dict[str, list[Utterance]]:
    quiet = Scene.named("quiet")
    return {
        name: Recognizer(rom).recognize(conditions.in_part(quiet, *shares).samples)
        for name, shares in PARTS.items()
    }


def print_conditions(rom: Rom, in_parts: Mapping[str, Sequence[Utterance]]) -> None:
    quiet = Scene.named("quiet")
    rooms = {path.stem: conditions.in_room(quiet, path) for path in conditions.measuring("rooms")}
    cases = {f"{name}, direct sound at {db:.0f} dB": room for name, (room, db) in rooms.items()}
    cases["Under music, 10 dB down"] = conditions.under_music(quiet, 10)
    cases |= {f"At {db} dBFS": conditions.at_level(quiet, db) for db in (-10, -66, -70)}
    cases |= {f"At tempo {tempo}": conditions.at_tempo(quiet, tempo) for tempo in (0.65, 1.4)}
    figures = map_threads(lambda scene: hits_of(rom, scene), list(cases.values()))
    rows = [*zip(cases, figures, strict=True)]
    rows += [(name, hits(quiet, heard)) for name, heard in in_parts.items()]
    print_table("The quiet scene, changed", ["", "Wakes, %"], rows)


def print_each_phrase(rom: Rom, in_parts: Mapping[str, Sequence[Utterance]]) -> None:
    scenes = {name: Scene.named(name) for name in SCENES}
    heard = {name: heard_by([rom], encoded_scene("large", name))[0] for name in SCENES}
    false = {kind: heard_by([rom], encoded_negatives("large", kind))[0] for kind in NEGATIVES}

    def figures(phrase: str) -> dict[str, object]:
        own: dict[str, object] = {
            "Hits, %": joined(hits(scenes[name], heard[name], phrase) for name in SCENES)
        }
        for kind, wakes in false.items():
            rate = sum(each.word == phrase for each in wakes) / hours_of(kind)
            own[f"False wakes an hour: {kind}"] = f"{rate:.2f}"
        return own

    print_columns("Each phrase: " + " / ".join(SCENES), PHRASES, list(map(figures, PHRASES)))
    cases = heard["quiet"], *in_parts.values()
    print_near_phrases({p: [hits(scenes["quiet"], each, p) for each in cases] for p in PHRASES})


def print_always_open() -> None:
    rows = []
    for name, words, language in ("commands", ENGLISH, "en-us"), ("arabic", ARABIC, "ar"):
        rom, test = build(say=words, language=language).rom, corpora() / name / "test.csv"
        result = evaluate(rom, test, test.with_name("test-unknown.csv"))
        rates = result.accuracy, result.correct_accepts, result.false_accepts_by_word["_unknown_"]
        (heard,) = heard_by([rom], encoded_negatives("large", "English"))
        hourly = len(heard) / hours_of("English")
        rows.append([name, *(100 * each.value for each in rates), hourly])
    heading = "", "Nearest, %", "Accepted, %", "Unknown words accepted, %", "An hour in read speech"
    print_table("With no wake phrase", heading, rows)


def main() -> None:
    sizes = asked_sizes()
    columns = list(map(size_figures, sizes))
    print_columns("Typed phrases: " + " / ".join(SCENES), sizes, columns)
    if "large" in sizes:
        in_parts = heard_in_parts(rom := typed_rom("large"))
        print_conditions(rom, in_parts)
        print_each_phrase(rom, in_parts)
        print_always_open()


if __name__ == "__main__":
    main()
