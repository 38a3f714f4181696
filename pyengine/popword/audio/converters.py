"""The engine's helpers for raw microphones, and a model of a PDM microphone to try one with."""

from typing import Any

import numpy as np
import soxr
from numba import njit
from numpy.typing import NDArray

from popword._native import ffi, lib
from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE

_PDM_GAIN = 0.5  # a modulator overloads short of full scale


def _converted(call: Any, state: str, source: NDArray[Any]) -> Samples:
    out, kind = np.empty(len(source), np.int16), f"{source.dtype.name}_t[]"
    buffers = ffi.from_buffer("int16_t[]", out), ffi.from_buffer(kind, np.ascontiguousarray(source))
    return out[: call(ffi.new(f"{state} *"), *buffers, len(source))].copy()


def from_rate(samples: Samples, rate: int) -> Samples:
    """`rate` is 32,000 or 48,000."""
    call = {32000: lib.popword_from_32khz, 48000: lib.popword_from_48khz}[rate]
    return _converted(call, "popword_decimator", samples)


def from_pdm(stream: NDArray[np.uint8]) -> Samples:
    return _converted(lib.popword_from_pdm, "popword_pdm", stream)


@njit(cache=True, nogil=True)
def _modulate(signal: NDArray[np.float32]) -> NDArray[np.bool_]:
    bits, first, second = np.empty(len(signal), np.bool_), 0.0, 0.0
    for at, value in enumerate(signal):
        bits[at] = second >= 0
        feedback = 1.0 if bits[at] else -1.0
        first += value - feedback
        second += first - feedback
    return bits


def to_pdm(samples: Samples, rate: int = lib.POPWORD_PDM_RATE) -> NDArray[np.uint8]:
    """By a sigma-delta modulator of second order, which is noisier than a real microphone's."""
    signal = (samples * (_PDM_GAIN / 32768)).astype(np.float32)
    return np.packbits(_modulate(soxr.resample(signal, SAMPLE_RATE, rate)))
