"""The bank as one array of powers, from which training cuts what to reject."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from popword.building.isolated.bank import STEPS_AN_OCTAVE, Bank, Indices
from popword.rom.format import SPOT_FRAME_RATE
from popword.spotting import Energies

Floats = NDArray[np.float32]

_NOISE_FRAMES = 200
_MOST_ENERGY = 2**22 - 1


@dataclass(frozen=True)
class Spans:
    """Parts of the store, as rows of the first frame and the one after the last."""

    rows: Indices

    @property
    def hours(self) -> float:
        return float(np.diff(self.rows).sum() / SPOT_FRAME_RATE / 3600)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """Frames, all equally likely."""
        ends = np.cumsum(np.diff(self.rows))
        places = rng.integers(ends[-1], size=count)
        which = ends.searchsorted(places, "right")
        return self.rows[which, 1] - (ends[which] - places)


class FeatureStore:
    """`power` has the squares of the energies, in which sounds add.

    `speech` and `sounds` may be trained on, and `held` may not.
    """

    def __init__(self, bank: Bank, heard_bands: NDArray[np.bool_]) -> None:
        self.bank, self.heard_bands = bank, heard_bands
        powers = (4 ** (np.arange(256) / STEPS_AN_OCTAVE).clip(0, 22)).astype(np.float32)
        self.power = np.pad(powers[bank.levels], ((0, 2 * _NOISE_FRAMES), (0, 0)))
        self._summed = np.r_[0, np.cumsum(self.power.sum(axis=1), dtype=np.float64)]
        self.speech = Spans(bank.spans[bank.is_speech & ~bank.held])
        self.sounds = Spans(bank.spans[~bank.is_speech])
        self.held = Spans(bank.spans[bank.held])

    def energies(self, first: int, end: int) -> Energies:
        return self.to_energies(self.power[first:end])

    def to_energies(self, power: Floats) -> Energies:
        """Bands that the ROM mutes are silent, as on the device."""
        return np.minimum(np.sqrt(power), _MOST_ENERGY).astype(np.uint32) * self.heard_bands

    def mean_power(self, first: Indices, end: Indices) -> NDArray[np.float64]:
        first, end = (np.clip(each, 0, len(self.power)) for each in (first, end))
        return np.maximum((self._summed[end] - self._summed[first]) / np.maximum(end - first, 1), 1)

    @cached_property
    def noises(self) -> Indices:
        """First frames of sounds to mix in. Steady ones are listed many times, as rooms are so."""
        firsts = [at for a, end in self.sounds.rows for at in range(a, end - _NOISE_FRAMES, 25)]
        levels = 10 * np.log10(self.power[np.add.outer(firsts, range(_NOISE_FRAMES))].sum(2) + 1)
        swing = np.diff(np.quantile(levels, [0.1, 0.9], axis=1), axis=0)[0]
        audible = np.median(levels, axis=1) > 45
        return np.repeat(firsts, audible * np.where(swing < 8, 6, 1))
