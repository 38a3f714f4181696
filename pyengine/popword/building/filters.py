"""Designs the filterbank's coefficients, for the arithmetic of the engine's filterbank.c."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.errors import RomError
from popword.rom.format import BANDS, FRAME_SAMPLES, SAMPLE_RATE, Band

MAX_HALVINGS = 4
_INPUT_SCALE = 2048
_ENERGY_STEPS = 64  # to a sample step
_IMPULSE_SAMPLES = 8192  # by then the narrowest band has died away


def _stretched(taps: Sequence[float], halvings: int) -> NDArray[np.float64]:
    """A filter at a lower rate, as the 16 kHz filter that does the same."""
    out = np.zeros(((len(taps) - 1) << halvings) + 1)
    out[:: 1 << halvings] = taps
    return out


def transfer_function(
    band: Band, preemphasis_q8: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Numerator and denominator at 16 kHz, from a sample to the resonator's output."""
    numerator = _INPUT_SCALE / 256 * np.convolve([1, 0, -1], [1, -preemphasis_q8 / 256])
    for halving in range(band.halvings):
        numerator = np.convolve(numerator, _stretched([0.5, 1, 1, 1, 0.5], halving))
    return numerator, _stretched([1, -band.a1_q8 / 256, -band.a2_q8 / 256], band.halvings)


def _response(band: Band, preemphasis_q8: int, delay: Any) -> Any:
    numerator, denominator = transfer_function(band, preemphasis_q8)
    return np.polyval(numerator[::-1], delay) / np.polyval(denominator[::-1], delay)


def headroom(band: Band, preemphasis_q8: int) -> float:
    """2**31 over the largest sum that any input can cause in this band."""
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(_IMPULSE_SAMPLES))
    largest_output = np.abs(np.fft.irfft(_response(band, preemphasis_q8, delay))).sum() * 32768
    return float(2**31 / (256 * largest_output))


def _design_band(centre_hz: float, width_hz: float) -> Band:
    halvings = int(np.clip(np.log2(SAMPLE_RATE / (4 * centre_hz)), 0, MAX_HALVINGS))
    rate = SAMPLE_RATE >> halvings
    tangent = np.tan(np.pi * width_hz / rate)
    a2 = round(-256 * (1 - tangent) / (1 + tangent))
    band = Band(halvings, 0, round((256 - a2) * np.cos(2 * np.pi * centre_hz / rate)), a2)
    peak = abs(_response(band, 0, np.exp(-2j * np.pi * band.centre_hz / SAMPLE_RATE)))
    gain = round(float(_ENERGY_STEPS * 64 * 256 / ((FRAME_SAMPLES >> halvings) * peak)))
    return band._replace(gain=gain)


def design_bands(
    centres_hz: Iterable[float], widths_hz: Iterable[float], preemphasis_q8: int
) -> tuple[Band, ...]:
    """Resonators, each of which runs at the lowest rate of at least four times its centre."""
    bands = tuple(map(_design_band, centres_hz, widths_hz))
    if any(band.gain > 255 or headroom(band, preemphasis_q8) < 1.01 for band in bands):
        raise RomError("these filters could overflow; change their width or the pre-emphasis")
    return bands


def log_spaced_bands(
    lowest_hz: float, highest_hz: float, preemphasis_q8: int, width: float = 0.7
) -> tuple[Band, ...]:
    """14 resonators, each `width` times as wide as their spacing."""
    centres = np.geomspace(lowest_hz, highest_hz, BANDS)
    return design_bands(centres, width * np.log(centres[1] / centres[0]) * centres, preemphasis_q8)
