"""Live audio, through PortAudio."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.audio.formats import Decoded
from popword.audio.reading import Quality, Samples, Source, convert
from popword.errors import AudioError
from popword.rom.format import SAMPLE_RATE

_BLOCKS_A_SECOND = 20


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError as error:
        raise AudioError(
            "the microphone needs sounddevice: run `pip install sounddevice`"
        ) from error
    except OSError as error:
        raise AudioError(
            "the microphone needs PortAudio: on Debian, install libportaudio2"
        ) from error
    return sounddevice


@contextmanager
def open_microphone(device: str | None = None, channel: int | None = None) -> Iterator[Source]:
    """`device` is a number or part of a name, as `python -m sounddevice` lists them."""
    library = _sounddevice()
    chosen = int(device) if device and device.isdecimal() else device
    try:
        rate = int(library.query_devices(chosen, "input")["default_samplerate"])
        stream = library.InputStream(
            rate, device=chosen, channels=channel or 1, dtype="int16", latency="high"
        )
    except (library.PortAudioError, ValueError) as error:
        raise AudioError(
            f"no microphone found ({error}); connect one, or choose it with --device"
        ) from error

    dropouts = []

    def blocks() -> Iterator[NDArray[np.float32]]:
        size = rate // _BLOCKS_A_SECOND
        for before in count(0, size):
            block, overflowed = stream.read(size)
            if overflowed:
                dropouts.append(before * SAMPLE_RATE // rate)
            yield block / np.float32(32768)

    try:
        with stream:
            yield Source(Quality(rate), convert(Decoded(rate, False, blocks()), channel), dropouts)
    except library.PortAudioError as error:
        raise AudioError(f"the microphone failed: {error}") from error


def for_seconds(blocks: Iterable[Samples], seconds: float | None) -> Iterator[Samples]:
    left = np.inf if seconds is None else seconds * SAMPLE_RATE
    for block in blocks:
        yield block[: int(min(left, len(block)))]
        left -= len(block)
        if left <= 0:
            return
