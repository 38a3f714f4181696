"""A recording as another throat, microphone and room would have made it, on the waveform."""

import numpy as np
from scipy import fft

from popword.audio.simulation import room_response
from popword.rom.format import SAMPLE_RATE
from tools.encoder.features import Floats

_SPEED_RANGE = 0.14
_RESPONSE_SAMPLES = 12000
_TELEPHONE_HZ = 300, 3400


def _room(rng: np.random.Generator, length: int) -> Floats:
    """A few early reflections, and a tail whose high frequencies die sooner."""
    rt60, direct_db = rng.uniform(0.15, 0.9), rng.uniform(-13, 8)
    low, high = (
        room_response(rng, rt60 * share, direct_db, _RESPONSE_SAMPLES).astype(np.float32)
        for share in (1, rng.uniform(0.5, 1))
    )
    echoes = rng.integers(20, 400, 4)
    low[echoes] = high[echoes] = rng.normal(0, 0.3, 4)
    highness = np.minimum(fft.rfftfreq(length, 1 / SAMPLE_RATE) / 4000, 1).astype(np.float32)
    return fft.rfft(low, length) * np.sqrt(1 - highness) + fft.rfft(high, length) * np.sqrt(
        highness
    )


def _microphone(rng: np.random.Generator, length: int) -> Floats:
    hertz = fft.rfftfreq(length, 1 / SAMPLE_RATE).astype(np.float32)
    knots = np.geomspace(80, 8000, 24)
    decibels = rng.normal(0, rng.uniform(0, 3), len(knots))
    gains = np.interp(hertz, knots, 10 ** (decibels / 20)).astype(np.float32)
    if (kind := rng.random()) < 0.08:
        gains[(hertz < _TELEPHONE_HZ[0]) | (hertz > _TELEPHONE_HZ[1])] *= 0.01
    elif kind < 0.16:
        gains[hertz > rng.uniform(3800, 5500)] *= 0.01
    return gains


def other_views(signal: Floats, rng: np.random.Generator) -> list[tuple[Floats, float]]:
    """Near and far, each with its speed. A speed moves the formants and the pitch as well."""
    length = fft.next_fast_len(len(signal) + _RESPONSE_SAMPLES, real=True)
    spectrum, views = fft.rfft(signal - signal.mean(), length), []
    for far in False, True:
        speed = np.exp(rng.uniform(-_SPEED_RANGE, _SPEED_RANGE + 0.04))
        stretched = fft.next_fast_len(int(length / speed), real=True)
        bins = stretched // 2 + 1
        heard = np.pad(spectrum, (0, max(bins - len(spectrum), 0)))[:bins]
        heard = heard * _microphone(rng, stretched) * (_room(rng, stretched) if far else 1)
        view = fft.irfft(heard, stretched)[: len(signal) * stretched // length]
        if rng.random() < 0.1:
            limit = np.abs(view).max() * rng.uniform(0.08, 0.6)
            view = view.clip(-limit, limit)
        views.append((view, length / stretched))
    return views
