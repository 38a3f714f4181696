"""Where a part of the tape comes nearest to a ROM's words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d

from popword import spotting
from popword.rom.format import SPOT_FRAME_RATE, Rom
from popword.training.material.bank import Indices
from popword.training.material.tape import Spans, Tape
from popword.work import map_threads

_PIECE_FRAMES = 1 << 15
_DIP_FRAMES = SPOT_FRAME_RATE + 1  # minima within half a second of each other are one


@dataclass(frozen=True)
class Dips:
    """One word's local minima, the lowest first. `frames` are the tape's."""

    frames: Indices
    distances: Indices


def _dips_in(distances: NDArray[np.uint8]) -> Indices:
    least = minimum_filter1d(distances, _DIP_FRAMES)
    at = np.flatnonzero((distances == least) & (distances < spotting.FAR))
    return at[np.diff(at, prepend=-_DIP_FRAMES) > _DIP_FRAMES // 2]


class Listening:
    """Keeps the zones' inputs for some spans, which stay the same while the zones change."""

    def __init__(self, tape: Tape, *spans: Spans) -> None:
        self._pieces = np.concatenate([each.in_pieces(_PIECE_FRAMES) for each in spans])
        self._inputs = [spotting.normalise(tape.energies(*piece)) for piece in self._pieces]
        self.hours = sum(each.hours for each in spans)

    def dips(self, rom: Rom, words: int) -> list[Dips]:
        """For each of the ROM's first `words`."""

        def search(index: int) -> list[Indices]:
            rows = spotting.word_distances(rom, spotting.codes(rom, self._inputs[index]), words)
            found = zip(rows, map(_dips_in, rows), strict=True)
            return [np.c_[self._pieces[index, 0] + at, row[at]] for row, at in found]

        by_word = map(
            np.concatenate, zip(*map_threads(search, range(len(self._inputs))), strict=True)
        )
        return [Dips(*rows[np.argsort(rows[:, 1], kind="stable")].T) for rows in by_word]
