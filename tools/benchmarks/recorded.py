"""ROMs of format 4 from recordings, on the scenes and at the default thresholds."""

from dataclasses import replace

import numpy as np

from popword import Recognizer, Rom, evaluate
from popword.building.streaming.encoders import SIZES, Size
from popword.work import map_threads
from tools.benchmarks import conditions
from tools.benchmarks.conditions import Scene
from tools.benchmarks.hearing import hits_of
from tools.benchmarks.scenes import PHRASES, SCENES, joined_list
from tools.benchmarks.typed import command_figures, joined
from tools.corpora import corpora
from tools.measuring import built_from, print_columns


def unspelled(size: Size) -> Rom:
    """Built under names that tell nothing of their sound, so that the phrases are not typed too."""
    names = dict(zip(PHRASES, "qxzj", strict=True))
    options = "--size", size, *(part for name in names.values() for part in ("--wake", name))
    rom, _ = built_from(f"unspelled-{size}", joined_list(["wake"], names), *options)
    phrases = {name: phrase for phrase, name in names.items()}
    return replace(rom, words=tuple(phrases[each] for each in rom.words))


def size_figures(size: Size) -> dict[str, object]:
    options = "--size", size, *(part for phrase in PHRASES for part in ("--wake", phrase))
    rom, cost = built_from(f"wake-{size}", joined_list(["wake"]), *options)
    both, _ = built_from(f"wake-and-commands-{size}", joined_list(["wake", "commands"]), *options)
    commands = map_threads(lambda name: command_figures(both, name), SCENES[:3])

    def false_wakes(kind: str) -> str:
        wakes = Recognizer(rom).recognize(conditions.negatives(kind))
        return f"{len(wakes) / conditions.hours_of(kind) / len(PHRASES):.2f}"

    def nearest(name: str) -> float:
        own, _ = built_from(f"{name}-{size}", corpora() / name / "train.csv", "--size", size)
        return 100 * evaluate(own, corpora() / name / "test.csv").accuracy.value

    alone = unspelled(size)
    rates = map_threads(false_wakes, conditions.NEGATIVES)
    return {
        "Hits, %": joined(map_threads(lambda name: hits_of(rom, Scene.named(name)), SCENES)),
        "... under names that do not spell them": joined(
            map_threads(lambda name: hits_of(alone, Scene.named(name)), SCENES)
        ),
        "The right command after a wake, %": joined(np.array(commands)[:, 1]),
        "Other commands for 100 wakes": joined(np.array(commands)[:, 2]),
        **{
            f"False wakes an hour a phrase: {kind}": rate
            for kind, rate in zip(conditions.NEGATIVES, rates, strict=True)
        },
        "With no wake phrase, the nearest word: commands, %": nearest("commands"),
        "... arabic, %": nearest("arabic"),
        "ROM with four phrases, bytes": f"{len(rom.image):,}",
        "Its build from 1,004 takes, s": round(cost.seconds),
    }


def main() -> None:
    columns = list(map(size_figures, SIZES))
    print_columns("Recorded phrases: " + " / ".join(SCENES), SIZES, columns)


if __name__ == "__main__":
    main()
