"""The threshold bank: hours of speech and music that no encoder has heard, as band energies."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE
from popword.rom.shipped import DATA

PATH = DATA / "threshold-bank.npz"
KINDS = "English", "other languages", "music"
STEPS_AN_OCTAVE = 4
_ENERGIES = np.rint(2 ** (np.arange(256).clip(0, 22 * STEPS_AN_OCTAVE - 1) / STEPS_AN_OCTAVE))


def to_changes(levels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A row for each band. Differences from frame to frame and band to band compress best."""
    changes = np.diff(levels, axis=0, prepend=np.uint8(0))
    changes[:, 1:] -= (changes[:, :-1].view(np.int8) * np.int16(3) // 4).astype(np.uint8)
    return changes.T.copy()


def from_changes(changes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Overwrites `changes`."""
    for band in range(1, len(changes)):
        changes[band] += (changes[band - 1].view(np.int8) * np.int16(3) // 4).astype(np.uint8)
    return changes.cumsum(axis=1, dtype=np.uint8).T.copy()


@dataclass(frozen=True)
class Piece:
    """Some minutes of one of KINDS, with a row of logarithms for every 10 ms."""

    kind: str
    levels: NDArray[np.uint8]

    @property
    def hours(self) -> float:
        return len(self.levels) * FRAME_SAMPLES / SAMPLE_RATE / 3600

    @property
    def energies(self) -> NDArray[np.uint32]:
        return _ENERGIES.astype(np.uint32)[self.levels]


def to_bytes(pieces: list[Piece]) -> bytes:
    arrays = {f"{each.kind}-{at}": to_changes(each.levels) for at, each in enumerate(pieces)}
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def piece_names(path: Path) -> list[str]:
    with np.load(path) as file:
        return list(file)


def load_piece(path: Path, name: str) -> Piece:
    with np.load(path) as file:
        return Piece(name.partition("-")[0], from_changes(file[name]))
