"""How a ROM remembers its training clips: by the smallest CRC-32s of their samples."""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from popword.rom.image import Rom
from popword.rom.shipped import DATA

MARKS_KEPT = 48


def mark_of(samples: NDArray[np.int16], so_far: int = 0) -> int:
    return zlib.crc32(samples.astype("<i2", copy=False).tobytes(), so_far)


class Marked:
    """A stream's blocks. `mark` is that of all that have passed."""

    def __init__(self, blocks: Iterable[NDArray[np.int16]]) -> None:
        self._blocks, self.mark = blocks, 0

    def __iter__(self) -> Iterator[NDArray[np.int16]]:
        for block in self._blocks:
            self.mark = mark_of(block, self.mark)
            yield block


def pack_marks(marks: Iterable[int], kept: int | None = MARKS_KEPT) -> bytes:
    return np.array(sorted(set(marks))[:kept], "<u4").tobytes()


def marks_in(rom: Rom) -> frozenset[int]:
    marks = np.frombuffer(rom.training_marks, "<u4", len(rom.training_marks) // 4)
    return frozenset(marks.tolist())


def marks_behind(rom: Rom) -> frozenset[int]:
    """Its own marks and, where its credit shows that it began from them, the starting zones'."""
    editions = Rom.load_starting(), Rom.load(DATA / "starting-0.1.rom")
    return marks_in(rom).union(*(marks_in(each) for each in editions if each.credit in rom.credit))
