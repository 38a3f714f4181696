"""The spotter's stages over whole arrays. A frame here is 20 ms."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword._native import ffi, lib
from popword.audio.reading import Samples
from popword.rom.format import BANDS, FRAMES, SPOT_FRAME_SAMPLES, Rom, open_spotter

Energies = NDArray[np.uint32]
Codes = NDArray[np.uint16]
"""Each frame's 14 bits."""

INPUTS: int = lib.POPWORD_SPOT_INPUTS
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


def codes(rom: Rom, inputs: NDArray[np.uint8], *, portable: bool = False) -> Codes:
    """The bits that the ROM's zones make of each frame's inputs, with no gate."""
    spotter, _memory = open_spotter(rom.image, rom.memory_bytes)
    if portable:
        lib.popword_spot_use_kernel(spotter, lib.POPWORD_KERNEL_PORTABLE)
    source = np.ascontiguousarray(inputs, np.uint8).reshape(-1, INPUTS)
    out = np.empty(len(source), np.uint16)
    lib.popword_batch_codes(spotter, _to("uint8", source), len(out), _to("uint16", out))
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


def word_distances(rom: Rom, stream: Codes, words: int | None = None) -> NDArray[np.uint8]:
    """The same for the nearest template of each word, or of each of the first `words`."""
    step_cost = rom.spotting.step_cost if rom.spotting else 0
    out = np.empty((len(rom.words) if words is None else words, len(stream)), np.uint8)
    for word in range(len(out)):
        packed = b"".join(each.packed for each in rom.templates if each.word == word)
        out[word] = distances(stream, packed, step_cost).min(axis=0, initial=FAR)
    return out


def paths(stream: Codes, packed: bytes, pairs: ArrayLike, step_cost: int) -> NDArray[np.int64]:
    """For each (template, frame), the 30 frames that the best path to there meets."""
    source = np.ascontiguousarray(stream, np.uint16)
    chosen = np.ascontiguousarray(pairs, np.int64).reshape(-1, 2)
    if ((chosen < 0) | (chosen >= (len(packed) // lib.POPWORD_TEMPLATE_BYTES, len(source)))).any():
        raise IndexError("a pair is out of range")
    out = np.empty((len(chosen), FRAMES), np.int64)
    frames, templates = _to("uint16", source), _to("uint8", packed)
    lib.popword_batch_spot_paths(
        frames, templates, _to("int64", chosen), len(chosen), step_cost, _to("int64", out)
    )
    return out
