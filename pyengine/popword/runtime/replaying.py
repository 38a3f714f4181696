"""A spotter's frames, encoded once and then matched any number of times."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword._native import ffi, lib
from popword.audio.reading import Samples
from popword.rom.format import BANDS, SPOT_FRAME_SAMPLES
from popword.runtime.recognizer import Recognizer, Utterance

Rows = NDArray[np.uint8]
"""For each frame of 20 ms: its code in two bytes, its level, its noise's, and in format 4 its
embedding."""

ROW_HEAD: int = lib.POPWORD_SPOT_ROW_HEAD
_MOST_LATE: int = lib.POPWORD_SPOT_MOST_LOOK_BACK
_REPLAYED_FRAMES = 1 << 12


def _empty(spotter: Any, frames: int) -> Rows:
    return np.empty((frames, lib.popword_spot_row_bytes(spotter)), np.uint8)


def bytes_of(spotter: Any, rows: Rows) -> Any:
    if rows.shape[1] != lib.popword_spot_row_bytes(spotter):
        raise ValueError("these rows are another encoder's")
    return ffi.from_buffer("uint8_t[]", rows)


def codes_of(rows: Rows) -> NDArray[np.uint16]:
    return rows[:, :2].copy().view("<u2")[:, 0]


def record(recognizer: Recognizer, blocks: Iterable[Samples]) -> Iterator[Rows]:
    """A whole stream, with the frames that flushing it adds."""
    fork = recognizer.fork()
    for block in blocks:
        rows = _empty(fork.spotter, len(block) // SPOT_FRAME_SAMPLES + 1 + _MOST_LATE)
        samples, out = ffi.from_buffer("int16_t[]", block), bytes_of(fork.spotter, rows)
        yield rows[: lib.popword_spot_record(fork.spotter, samples, len(block), out)]
    rows = _empty(fork.spotter, lib.POPWORD_SPOT_DRAINED_FRAMES + _MOST_LATE)
    yield rows[: lib.popword_spot_record_end(fork.spotter, bytes_of(fork.spotter, rows))]


def record_energies(
    recognizer: Recognizer, energies: NDArray[np.uint32], starts: ArrayLike = (0,)
) -> Rows:
    """From the filterbank's energies for every 10 ms. A stream begins at each of the `starts`,
    which count frames of 20 ms and rise from 0.
    """
    fork, source = recognizer.fork(), np.ascontiguousarray(energies, np.uint32)
    rows = _empty(fork.spotter, source.size // (2 * BANDS))
    bounds = np.maximum.accumulate(np.append(starts, len(rows)).clip(0, len(rows)), dtype=np.int64)
    streams = ffi.from_buffer("int64_t[]", bounds), len(bounds) - 1
    frames = ffi.from_buffer("uint32_t[]", source)
    lib.popword_spot_record_energies(fork.spotter, frames, *streams, bytes_of(fork.spotter, rows))
    return rows


def record_streams(recognizer: Recognizer, streams: Sequence[NDArray[np.uint32]]) -> list[Rows]:
    """From each stream's energies, of which an odd last row is left out."""
    whole = [each[: len(each) // 2 * 2] for each in streams]
    starts = np.cumsum([0, *(len(each) // 2 for each in whole[:-1])])
    return np.split(record_energies(recognizer, np.concatenate(whole), starts), starts[1:])


def replay(recognizer: Recognizer, rows: Rows) -> list[Utterance]:
    """What a fork of the recognizer hears in these frames."""
    fork, results, found = (
        recognizer.fork(),
        ffi.new("popword_result[]", _REPLAYED_FRAMES),
        list[Utterance](),
    )
    while len(rows):
        frames = ffi.new("size_t *", min(len(rows), _REPLAYED_FRAMES))
        count = lib.popword_spot_replay(fork.spotter, bytes_of(fork.spotter, rows), frames, results)
        heard = (fork.named(each, each.start, each.end) for each in results[0:count])
        found += map(fork.with_sentence, heard)
        rows = rows[frames[0] :]
    return found
