"""The feature store: the C filterbank's energies every 10 ms, as logarithms in files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from popword import Rom, spotting
from popword.building.filters import design_bands
from popword.rom.format import Settings
from popword.rom.image import IsolatedRom
from popword.text.features import Codes

Floats = NDArray[np.float32]
Levels = NDArray[np.uint8]

# Near the mel scale, which resolves the second formant better than equal ratios do.
_CENTRES_HZ = 200, 330, 470, 630, 800, 990, 1240, 1540, 1900, 2350, 2900, 3600, 4600, 6000
STEPS_AN_OCTAVE = 11
_ENERGIES = (2 ** (np.arange(256) / STEPS_AN_OCTAVE) - 1).astype(np.float32)


@cache
def front_end() -> Rom:
    settings = Settings(min_floor=8, low_bands=6, range_q8=6)
    widths = 0.65 * np.gradient(_CENTRES_HZ)
    return IsolatedRom(design_bands(_CENTRES_HZ, widths, settings.preemphasis_q8), settings)


def levels_of(signal: NDArray[Any]) -> Levels:
    """Every recording is first brought to one peak."""
    samples = np.rint(signal * (24000 / max(float(np.abs(signal).max(initial=0)), 1e-6)))
    energies = spotting.energies(front_end(), samples.astype(np.int16), halves=2)
    return np.rint(STEPS_AN_OCTAVE * np.log2(energies + np.float32(1))).astype(np.uint8)


def energies_of(levels: Levels) -> Floats:
    return _ENERGIES[levels]


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears only once it is whole, so that a stage can resume wherever it stopped."""
    draft = path.with_name(path.name + ".part")
    with draft.open("wb") as file:
        yield file
    draft.replace(path)


@dataclass(frozen=True)
class Shard:
    """Some recordings. Their levels stay on disk, so the corpora may be larger than the memory.

    `spans` has the first row and the end of each view of each recording. `speeds` tells how much
    faster than the first each view runs. `codes` has each recording's sounds.
    """

    path: Path
    levels: Levels
    spans: NDArray[np.int64]
    speeds: Floats
    codes: list[Codes]

    def view(self, recording: int, view: int = 0) -> Levels:
        start, end = self.spans[recording, view]
        return self.levels[start:end]

    @classmethod
    def load(cls, path: Path) -> "Shard":
        levels = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
        with np.load(path) as file:
            codes = np.split(file["codes"], file["counts"].cumsum()[:-1])
            return cls(path, levels, file["spans"], file["speeds"], codes)

    @staticmethod
    def save(
        path: Path, views: list[list[Levels]], speeds: list[list[float]], codes: list[Codes]
    ) -> None:
        lengths = np.array([[len(view) for view in each] for each in views])
        ends = lengths.cumsum().reshape(lengths.shape)
        with replacing(path.with_suffix(".npy")) as file:
            np.save(file, np.concatenate([view for each in views for view in each]))
        with replacing(path) as file:
            np.savez(
                file,
                spans=np.stack([ends - lengths, ends], axis=-1),
                speeds=np.array(speeds, np.float32),
                codes=np.concatenate(codes),
                counts=[len(each) for each in codes],
            )


@dataclass(frozen=True)
class Alignment:
    """For each recording of a shard, its sounds with the pauses, and the frame where each ends.

    A recording that did not fit its text has none.
    """

    codes: list[Codes]
    ends: list[Codes]

    def save(self, path: Path) -> None:
        counts = [len(each) for each in self.codes]
        with replacing(path) as file:
            np.savez(
                file,
                codes=np.concatenate(self.codes),
                ends=np.concatenate(self.ends),
                counts=counts,
            )

    @classmethod
    def load(cls, path: Path) -> "Alignment":
        with np.load(path) as file:
            cuts = file["counts"].cumsum()[:-1]
            return cls(np.split(file["codes"], cuts), np.split(file["ends"], cuts))


def alignment_path(shard: Path, round: int) -> Path:
    return shard.with_suffix(f".aligned{round}")
