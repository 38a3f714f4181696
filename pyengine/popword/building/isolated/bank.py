"""The shipped bank: hours of real speech and household sounds, as band energies alone."""

import io
import re
import zlib
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.building.streaming.bank import from_changes, to_changes
from popword.rom.names import name_key
from popword.rom.shipped import DATA
from popword.text.sounds import PHONE_NAMES

Indices = NDArray[np.int64]

PATH = DATA / "bank.npz"
CREDIT = "Trained on LibriSpeech and speechocean762 (CC BY 4.0), and ESC-10 (CC BY 3.0)."
PHONES = len(PHONE_NAMES)
STEPS_AN_OCTAVE = 6


def word_marks(text: str) -> list[int]:
    """The bank holds no text: it knows a word by its checksum."""
    return [zlib.crc32(word.encode()) for word in re.findall(r"[\w']+", name_key(text))]


@dataclass(frozen=True)
class Bank:
    """`levels` has a row of logarithms for every 20 ms, with one recording after another.

    Recordings of speech have one speaker each. Those that are `held` are never trained on, so that
    thresholds can be set on them. `phones` and `words` are rows of start, end and number, with
    times in frames of 10 ms. They are model-labelled, and cover about 70% of the speech.
    """

    levels: NDArray[np.uint8]
    ends: Indices
    is_speech: NDArray[np.bool_]
    held: NDArray[np.bool_]
    phones: Indices
    words: Indices

    @staticmethod
    def levels_of(energies: NDArray[Any]) -> NDArray[np.uint8]:
        return np.rint(STEPS_AN_OCTAVE * np.log2(np.maximum(energies, 1))).astype(np.uint8)

    @property
    def spans(self) -> Indices:
        """Each recording's first frame, and the one after its last."""
        return np.c_[np.r_[0, self.ends[:-1]], self.ends]

    def to_bytes(self) -> bytes:
        marks = {name: _gaps(getattr(self, name)) for name in ("phones", "words")}
        arrays: dict[str, Any] = vars(self) | marks | {"levels": to_changes(self.levels)}
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()


def _gaps(marks: Indices) -> NDArray[np.uint32]:
    starts, ends, numbers = marks.T
    return np.array([starts - np.r_[0, ends[:-1]], ends - starts, numbers], np.uint32)


def _marks(gaps: NDArray[np.uint32]) -> Indices:
    before, lengths, numbers = gaps.astype(np.int64)
    ends = np.cumsum(before + lengths)
    return np.c_[ends - lengths, ends, numbers]


@cache
def load_bank() -> Bank:
    with np.load(PATH) as file:
        arrays = dict(file)
    levels = from_changes(arrays.pop("levels"))
    arrays |= {name: _marks(arrays[name]) for name in ("phones", "words")}
    return Bank(levels, **arrays)
