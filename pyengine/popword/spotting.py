"""The spotter's stages over whole arrays. A frame here is 20 ms."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword._native import ffi, lib
from popword.audio.reading import Samples
from popword.rom.format import BANDS, SPOT_FRAME_SAMPLES
from popword.rom.image import Rom

Energies = NDArray[np.uint32]
Codes = NDArray[np.uint16]
"""Each frame's 14 bits."""

FAR: int = lib.POPWORD_SPOT_FAR
_SPARE = bytes(4)  # the vector kernel reads this far past a template


def _to(kind: str, array: NDArray[Any] | bytes) -> Any:
    return ffi.from_buffer(f"{kind}_t[]", array)


def stream_energies(rom: Rom, blocks: Iterable[Samples], halves: int = 1) -> Iterator[Energies]:
    """The ROM's filterbank on a stream: 14 energies for each frame, or for each of its `halves`."""
    bank, rest = ffi.new("popword_filterbank *"), np.empty(0, np.int16)
    for block in blocks:
        samples = np.concatenate([rest, block])
        frames = len(samples) // SPOT_FRAME_SAMPLES
        out = np.empty((frames * halves, BANDS), np.uint32)
        lib.popword_batch_energies(
            bank, rom.view.image, _to("int16", samples), frames, halves, _to("uint32", out)
        )
        rest = samples[frames * SPOT_FRAME_SAMPLES :]
        yield out


def energies(rom: Rom, samples: Samples, halves: int = 1) -> Energies:
    return next(stream_energies(rom, [samples], halves))


def normalise(frames: Energies, starts: ArrayLike = (0,), halves: int = 1) -> NDArray[np.uint8]:
    """The encoder's inputs. A new stream begins at each of `starts`, which rise from 0."""
    source = np.ascontiguousarray(frames, np.uint32).reshape(-1, halves * BANDS)
    bounds = np.append(starts, len(source)).clip(0, len(source)).astype(np.int64)
    out = np.zeros((len(source), halves * BANDS + 1), np.uint8)
    lib.popword_batch_normalise(
        _to("uint32", source), halves, _to("int64", bounds), len(bounds) - 1, _to("uint8", out)
    )
    return out


def distances(
    stream: Codes, packed: bytes, step_cost: int, *, portable: bool = False
) -> NDArray[np.uint8]:
    """For each of the `packed` templates, the least cost of a path that ends at each frame."""
    source = np.ascontiguousarray(stream, np.uint16)
    out = np.empty((len(packed) // lib.POPWORD_TEMPLATE_BYTES, len(source)), np.uint8)
    kernel = lib.POPWORD_KERNEL_PORTABLE if portable else lib.popword_best_kernel()
    frames, templates = _to("uint16", source), _to("uint8", packed + _SPARE)
    lib.popword_batch_spot(
        kernel, frames, len(source), templates, len(out), step_cost, _to("uint8", out)
    )
    return out


def align(
    scores: NDArray[np.float32], bounds: NDArray[np.int64], stay_cost: float, step_cost: float
) -> NDArray[np.int16]:
    """Each frame's state on the best path through its window, or -1. A column is a state."""
    source, starts = np.ascontiguousarray(scores, np.float32), np.array(bounds, np.int64)
    if starts[0] or starts[-1] != len(source) or (np.diff(starts) < 0).any():
        raise IndexError("the windows do not cover the frames")
    path = np.empty(len(source), np.int16)
    windows = _to("int64", starts), len(starts) - 1, stay_cost, step_cost, _to("int16", path)
    if not lib.popword_batch_align(ffi.from_buffer("float[]", source), source.shape[1], *windows):
        raise MemoryError
    return path
