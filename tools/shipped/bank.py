"""Remake the bank from the train parts of the running speech and of the sounds."""

import csv
import gzip
from pathlib import Path

import numpy as np

from popword import read_audio, spotting
from popword.building.isolated.bank import Bank, word_marks
from popword.building.isolated.front_ends import learned_front_end
from popword.text.sounds import PHONE_NAMES
from popword.work import map_threads
from tools.corpora import DATA, corpora

HELD_EVERY = 4
LONGEST_PAUSE = 25  # frames of 10 ms


def levels_of(path: Path) -> np.ndarray:
    return Bank.levels_of(spotting.energies(learned_front_end(), read_audio(path).samples))


def marks(starts: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """A long pause counts as a word, so that no phrase is found across two sentences."""
    with gzip.open(corpora() / "speech" / "train-phones.csv.gz", "rt") as file:
        rows = sorted(
            (int(row["start"]) + at, int(row["end"]) + at, row["phone"], row["word"])
            for row in csv.DictReader(file)
            for at in [2 * starts[row["speaker"]]]
        )
    phones, words, last = [], list[list[int]](), None
    for start, end, phone, word in rows:
        if phone in PHONE_NAMES:
            phones.append((start, end, PHONE_NAMES.index(phone)))
        if word and word == last:
            words[-1][1] = end
        elif word or end - start > LONGEST_PAUSE:
            words.append([start, end, (word_marks(word) or [0])[0]])
        last = word
    return np.array(phones), np.array(words)


def main() -> None:
    speech, sounds = (sorted(corpora().glob(f"{kind}/train/*")) for kind in ("speech", "sounds"))
    levels = map_threads(levels_of, speech + sounds)
    ends = np.cumsum([len(each) for each in levels])
    is_speech = np.arange(len(ends)) < len(speech)
    held = is_speech & (np.arange(len(ends)) % HELD_EVERY == 1)
    starts = dict(zip((path.stem for path in speech), np.r_[0, ends].tolist(), strict=False))
    content = Bank(np.concatenate(levels), ends, is_speech, held, *marks(starts)).to_bytes()
    (DATA / "bank.npz").write_bytes(content)
    hours = np.diff(ends, prepend=0) / 180_000
    print(f"{len(content):,} bytes: {hours.sum():.2f} h, of which {hours[held].sum():.2f} are held")


if __name__ == "__main__":
    main()
