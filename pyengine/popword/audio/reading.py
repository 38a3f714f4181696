"""Any recording or array, as the engine takes it: 16 kHz, mono, int16."""

import io
import sys
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from popword.audio.channels import Block, Mixer
from popword.audio.formats import Decoded, RawFormat
from popword.errors import AudioError
from popword.files import PathLike, write_atomically
from popword.rom.format import SAMPLE_RATE
from popword.rom.image import Rom

__all__ = ["Audio", "RawFormat", "Samples", "as_samples", "open_audio", "read_audio", "write_wav"]

Samples = NDArray[np.int16]

MIN_RATE, MAX_RATE = 4_000, 384_000
_LOUDEST_FLOAT = 8.0  # mixes go a little over full scale; beyond this the scale itself is wrong
_MOST_HELD_SECONDS = 30
_NO_FLOATS = np.empty(0, np.float32)


def as_samples(audio: ArrayLike) -> Samples:
    """int16 as it is, or floats from -1 to 1, as one contiguous channel of int16."""
    try:
        array = np.asarray(audio)
    except ValueError as error:
        raise AudioError(f"audio must be an array of samples: {error}") from error
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise AudioError(f"audio must be one channel of samples, not of shape {array.shape}")
    if array.dtype.kind == "f":
        array = np.clip(np.rint(_checked(array) * np.float32(32768)), -32768, 32767)
    elif (array.dtype.kind, array.dtype.itemsize) != ("i", 2):
        raise AudioError(f"audio must be int16, or floats from -1 to 1, not {array.dtype}")
    return np.require(array, np.int16, ["C", "A"])


def _checked(block: NDArray[Any]) -> NDArray[Any]:
    peak = np.abs(block).max(initial=0)
    if not np.isfinite(peak):
        raise AudioError("the audio holds NaN or infinity")
    if peak > _LOUDEST_FLOAT:
        raise AudioError(f"float audio must lie between -1 and 1, but this reaches {peak:.0f}")
    return block


class Converter:
    """Blocks of floats, with a column for each channel, to the engine's samples."""

    def __init__(
        self, rate: int, channel: int | None = None, held_seconds: int = _MOST_HELD_SECONDS
    ) -> None:
        self._mixer = Mixer(rate, channel, held_seconds)
        self._resampler = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        self._offset: float | None = None

    def add(self, block: Block) -> list[Samples]:
        mixed = self._mixer.add(_checked(block)) if len(block) else []
        return [self._resampled(each) for each in mixed]

    def finish(self) -> list[Samples]:
        rest = [self._resampled(each) for each in self._mixer.release()]
        if self._resampler:
            rest.append(as_samples(self._resampler.resample_chunk(_NO_FLOATS, last=True)))
        return rest

    def _resampled(self, block: Block) -> Samples:
        if not self._resampler:
            return as_samples(block)
        # The resampler starts and ends on zeros, which would turn an offset into two clicks.
        self._offset = float(block.mean()) if self._offset is None else self._offset
        return as_samples(self._resampler.resample_chunk(block - self._offset))


def convert(decoded: Decoded, channel: int | None = None) -> Iterator[Samples]:
    converter = Converter(decoded.rate, channel)
    for block in decoded.blocks:
        yield from converter.add(block)
    yield from converter.finish()


@dataclass(frozen=True)
class Quality:
    """What a recording had before it was converted."""

    rate: int
    eight_bit: bool = False

    def shortfall(self, rom: Rom) -> str | None:
        """Why `rom` will do worse on such a recording, if it will."""
        if self.rate / 2 < rom.top_hz:
            return (
                f"recorded at {self.rate} Hz, so it lacks the ROM's bands from "
                f"{self.rate // 2} to {rom.top_hz:.0f} Hz"
            )
        return "recorded in 8 bits, which loses quiet sounds" if self.eight_bit else None


@dataclass(frozen=True)
class Source:
    """`dropouts` grows as a microphone loses audio, by the number of samples that came before."""

    quality: Quality
    blocks: Iterator[Samples]
    dropouts: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Audio:
    quality: Quality
    samples: Samples


@contextmanager
def open_audio(
    path: PathLike, raw: RawFormat | None = None, channel: int | None = None
) -> Iterator[Source]:
    """Read a file, or standard input for "-", a block at a time."""
    from popword.audio.decoding import decode  # FFmpeg is slow to load, and arrays need none

    try:
        with decode(sys.stdin.fileno() if path == "-" else path, raw) as decoded:
            if not MIN_RATE <= decoded.rate <= MAX_RATE:
                raise AudioError(f"a rate of {decoded.rate} Hz is outside {MIN_RATE} to {MAX_RATE}")
            quality = Quality(decoded.recorded_rate or decoded.rate, decoded.eight_bit)
            yield Source(quality, convert(decoded, channel))
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error


def read_audio(
    path: PathLike,
    raw: RawFormat | None = None,
    max_seconds: float = np.inf,
    channel: int | None = None,
    *,
    if_too_long: str = "cut it into shorter files",
) -> Audio:
    """Read a whole recording, as one channel of int16 at 16 kHz.

    Args:
        path: The file, or "-" for standard input.
        raw: How to read PCM that has no header.
        max_seconds: A longer recording raises an `AudioError`.
        channel: The one channel to read, counted from 1. Without it, the live ones are mixed.
        if_too_long: The advice that ends that error's message.
    """
    blocks, length = [np.empty(0, np.int16)], 0
    with open_audio(path, raw, channel) as source:
        for block in source.blocks:
            blocks.append(block)
            length += len(block)
            if length > max_seconds * SAMPLE_RATE:
                raise AudioError(f"longer than {max_seconds:g} s; {if_too_long}")
    return Audio(source.quality, np.concatenate(blocks))


def encode_wav(samples: Samples) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        wav.writeframes(samples.tobytes())
    return file.getvalue()


def write_wav(path: PathLike, audio: ArrayLike) -> None:
    """Write a WAV file of 16 bits.

    Args:
        path: The new file. An existing recording is never replaced.
        audio: One channel at 16 kHz, as int16 or as floats from -1 to 1.
    """
    write_atomically(path, encode_wav(as_samples(audio)))
