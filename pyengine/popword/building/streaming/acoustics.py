"""What a room does to sound, on the filterbank's energies: a row for every 10 ms."""

import numpy as np
from numpy.typing import NDArray

from popword import spotting
from popword.rom.format import BANDS, SAMPLE_RATE
from popword.rom.image import Rom

Floats = NDArray[np.float32]

_PLACES = np.linspace(0, 1, BANDS)
_CURVES = np.cos(np.pi * np.arange(1, 6)[:, None] * _PLACES) / np.sqrt(np.arange(1, 6))[:, None]
_HISS_SECONDS = 60
_TAIL_ROWS = 128


def decibels(value: float) -> np.float32:
    return np.float32(10 ** (value / 20))


def loudness(energies: Floats) -> float:
    """The RMS over bands and rows."""
    return float(np.sqrt(np.vdot(energies, energies) / max(energies.size, 1))) + 1e-3


def equaliser(rng: np.random.Generator, depth_db: float) -> Floats:
    return (10 ** (rng.normal(0, depth_db, len(_CURVES)) @ _CURVES / 20)).astype(np.float32)


class Acoustics:
    """For the filters of one ROM. A method that makes a sound gives it a loudness of about 1."""

    def __init__(self, front: Rom) -> None:
        rng = np.random.default_rng(0)
        white = rng.normal(0, 3000, _HISS_SECONDS * SAMPLE_RATE).astype(np.int16)
        hiss = spotting.energies(front, white, halves=2)
        self._hiss = (hiss / hiss.mean(axis=0)).astype(np.float32)
        self._phases = rng.normal(0, 0.35, hiss.shape).clip(-0.9, 0.9).astype(np.float32)

    @staticmethod
    def _some(source: Floats, rows: int, rng: np.random.Generator) -> Floats:
        if rows >= len(source):
            return np.resize(source, (rows, BANDS))
        return source[rng.integers(len(source) - rows) :][:rows]

    def hiss(self, rows: int, rng: np.random.Generator) -> Floats:
        """It has a mean of 1 in each band, and flutters as noise does there."""
        return self._some(self._hiss, rows, rng)

    def steady(self, rows: int, rng: np.random.Generator) -> Floats:
        tilt = 10 ** (rng.uniform(-25, 25) * _PLACES / 20)
        energies = self.hiss(rows, rng) * (equaliser(rng, 3) * tilt).astype(np.float32)
        return energies / loudness(energies)

    def add(self, first: Floats, second: Floats, rng: np.random.Generator) -> Floats:
        """Within so short a row, two sounds partly cancel or strengthen each other."""
        phases = self._some(self._phases, len(first), rng)
        return np.sqrt(first * (first + 2 * phases * second) + second * second)

    def across_a_room(self, energies: Floats, rng: np.random.Generator) -> Floats:
        """As loud as before, in a room whose echoes die sooner in the high bands."""
        rt60 = rng.uniform(0.2, 0.9) * (1 - rng.uniform(0, 0.5) * _PLACES)
        kept = (10 ** (-0.06 / rt60)).astype(np.float32)  # of the power, from row to row
        powers, rows = energies**2 * (1 - kept), 1
        while rows < _TAIL_ROWS:  # each pass doubles the length of the decay
            powers[rows:] += kept**rows * powers[:-rows]
            rows *= 2
        direct = decibels(rng.uniform(-12, 8))
        tail = np.sqrt((powers + np.roll(powers, 1, axis=0)) / 2) * self.hiss(len(powers), rng)
        return self.add(direct * energies, tail * equaliser(rng, 1), rng) / np.hypot(1, direct)
