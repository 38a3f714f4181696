"""Speech that is nearly a sentence of the grammar: real sentences, and tens against teens."""

import argparse
import csv
import json
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from popword import Recognizer, Rom, build, read_audio
from popword.building.streaming.encoders import Size
from tools.benchmarks.sentences import SENTENCE_SIZES
from tools.benchmarks.voices import VOICES, synthetic
from tools.corpora import corpora
from tools.measuring import print_table

KINDS = "exact", "more before", "more after", "more inside", "another word", "cut off"
_TUNED_CLIPS, _SENTENCES_A_GRAMMAR = 100, 20
_NUMBERS = dict(
    zip(
        "thirteen fourteen fifteen sixteen seventeen eighteen nineteen "  # noqa: SIM905
        "thirty forty fifty sixty seventy eighty ninety".split(),
        [*range(13, 20), *range(30, 100, 10)],
        strict=True,
    )
)
_NUMBERED = {"minutes": "set a timer for {} minutes", "percent": "dim the lamp to {} percent"}
_PACES, _TUNED_PACES = (1.0, 1.25), (1.1,)


def rom_of(intents: dict[str, str], size: Size) -> Rom:
    """Each intent has one sentence."""
    content: dict[str, Any] = {name: {"data": [{"sentences": [s]}]} for name, s in intents.items()}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "a.json")).write_text(json.dumps({"intents": content}))
        return build(grammar=file, language="en-us", size=size).rom


def grammars_of(kind: str, size: Size, tuning: bool) -> Iterator[tuple[Rom, list[Path]]]:
    """Each ROM's words are the texts of these clips, in their order."""
    with (table := corpora() / "sentences" / "test.csv").open() as file:
        rows = list(csv.DictReader(file))
    tuned = list(dict.fromkeys(each["path"] for each in rows))[:_TUNED_CLIPS]
    rows = [each for each in rows if each["kind"] == kind and (each["path"] in tuned) == tuning]
    for at in range(0, len(rows), _SENTENCES_A_GRAMMAR):
        own = rows[at : at + _SENTENCES_A_GRAMMAR]
        rom = rom_of({f"s{n:02}": each["sentence"] for n, each in enumerate(own)}, size)
        yield rom, [table.parent / each["path"] for each in own]


def answered(kind: str, size: Size, tuning: bool) -> float:
    """The share of clips on which the grammar answers with their text of this kind."""
    found = [
        word in [each.word for each in Recognizer(rom).recognize(read_audio(path).samples)]
        for rom, paths in grammars_of(kind, size, tuning)
        for word, path in zip(rom.words, paths, strict=True)
    ]
    return float(np.mean(found))


def tens_and_teens(unit: str, size: Size, paces: Sequence[float]) -> str:
    rom = rom_of({name: text.format("{1..99:n}") for name, text in _NUMBERED.items()}, size)
    found = []
    for name, number in _NUMBERS.items():
        for way in product(VOICES, paces):
            heard = Recognizer(rom).recognize(synthetic(_NUMBERED[unit].format(name), *way))
            meant = [(each.word, each.slots) for each in heard]
            found.append(0 if meant == [(unit, {"n": number})] else 2 if heard else 1)
    return " / ".join(f"{100 * found.count(each) / len(found):.0f}" for each in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use what may be tuned on")
    tuning, sizes = parser.parse_args().tuning, SENTENCE_SIZES
    rows: list[list[Any]] = []
    for size in sizes:
        exact, *others = (100 * answered(kind, size, tuning) for kind in KINDS)
        rows.append([size, exact, *(100 - each for each in others)])
    print_table("Exact sentences that are accepted, and others refused, %", ("", *KINDS), rows)
    paces = _TUNED_PACES if tuning else _PACES
    rows = [[size, *(tens_and_teens(each, size, paces) for each in _NUMBERED)] for size in sizes]
    print_table("Tens and teens that are right / refused / wrong, %", ("", *_NUMBERED), rows)


if __name__ == "__main__":
    main()
