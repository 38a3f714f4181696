"""Cut the benchmarks' subsets from the unpacked public downloads. docs/benchmarks.md lists them."""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import soundfile

from tools.corpora import TRAIN_BUCKETS, bucket_of

Row = tuple[Path, str, str, str, str]
"""The source file, the list it belongs in, its new path, its word and its speaker."""

COMMANDS_TEST_UNKNOWN = "bed cat eight follow four house marvin one sheila three two wow"
ARABIC_WORDS = "zero one two three four five six seven eight nine yes no stop"
ARABIC_PARTS = {  # the corpus's own train and validation speakers, unknown words, and their takes
    "train": (
        (1, 5, 6, 9, 11, 13, 15, 16, 17, 18, 19, 20, 22, 23, 24, 27, 29, 30),
        "close down left open right up",
        2,
    ),
    "test": (
        (2, 7, 8, 12, 21, 25),
        "backward cancel digit enable enter move next record rotate start zoomin zoomout",
        4,
    ),
}


def commands(root: Path) -> Iterator[Row]:
    for source in sorted(root.glob("*/*.wav")):
        word, name = source.parent.name, source.stem
        speaker = "" if word == "_silence_" else name.split("_")[-3]
        bucket = bucket_of(speaker or name)
        part = "train" if bucket < TRAIN_BUCKETS else "test"
        if word == "_unknown_" and name.split("_")[0] in COMMANDS_TEST_UNKNOWN.split():
            part = "test"
        elif word == "_unknown_" and part == "test":
            continue
        if bucket < 78:
            yield (
                source,
                part + "-unknown" * word.startswith("_"),
                f"{word}/{name}.flac",
                word,
                speaker,
            )


def arabic(root: Path) -> Iterator[Row]:
    for source in sorted(root.glob("dataset/*/*.wav")):
        word, (number, _, take) = source.parent.name.replace(" ", ""), source.stem.split("_")
        speaker = f"s{int(number):02}"
        for part, (speakers, unknown, takes) in ARABIC_PARTS.items():
            if int(number) in speakers and word in ARABIC_WORDS.split():
                yield source, part, f"{word}/{speaker}_{take}.flac", word, speaker
            elif int(number) in speakers and word in unknown.split() and int(take) <= takes:
                yield (
                    source,
                    f"{part}-unknown",
                    f"_unknown_/{speaker}_{word}{take}.flac",
                    "_unknown_",
                    speaker,
                )


def digits(root: Path) -> Iterator[Row]:
    for source in sorted(root.glob("recordings/*.wav")):
        word, speaker, take = source.stem.split("_")
        if int(take) < 15:
            yield source, "test" if int(take) < 5 else "train", source.name, word, speaker


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(target, *soundfile.read(source, dtype="int16"))


def write(rows: Iterable[Row], folder: Path) -> None:
    lists = defaultdict(list)
    for source, part, *cells in rows:
        copy(source, folder / cells[0])
        lists[part].append(cells)
    if not lists:
        raise SystemExit(f"Found no recordings for {folder.name}.")
    for part, entries in lists.items():
        with (folder / f"{part}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["path", "word", "speaker"], *sorted(entries)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", type=Path, help="Speech Commands v0.02's test archive")
    parser.add_argument("arabic", type=Path, help="Arabic Speech Commands")
    parser.add_argument("digits", type=Path, help="the Free Spoken Digit Dataset")
    parser.add_argument("output", type=Path, help="a new folder")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists already")
    for cut in commands, arabic, digits:
        write(cut(getattr(arguments, cut.__name__)), arguments.output / cut.__name__)
    for name in "boiler", "washing_machine":
        copy(
            arguments.arabic / "background_noise" / f"{name}.wav",
            arguments.output / "noise" / f"{name}.flac",
        )


if __name__ == "__main__":
    main()
