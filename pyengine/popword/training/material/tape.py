"""The bank and a user's recordings end to end, as one array that training cuts windows from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword.rom.format import BANDS, SPOT_FRAME_RATE
from popword.spotting import Energies
from popword.training.material.bank import STEPS_AN_OCTAVE, Bank, Indices

Floats = NDArray[np.float32]

PHONE_PARTS = 3  # its start, middle and end are told apart, which sharpens the bits in time
NO_PHONE = -1
ROOM_FRAMES = 64  # around a take, and more than any window reaches
_NOISE_FRAMES = 200
_HELD_SHARE = 4  # of a user's own speech to reject, one part in this many sets the thresholds
_PIECE_FRAMES = 30 * SPOT_FRAME_RATE
_MOST_ENERGY = 2**22 - 1


class Phrase(NamedTuple):
    """A take, with the first frame of its word and the one after the last."""

    energies: Energies
    first: int
    end: int


@dataclass(frozen=True)
class Spans:
    """Parts of the tape, as rows of the first frame and the one after the last."""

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

    def in_pieces(self, frames: int = _PIECE_FRAMES) -> Indices:
        pieces = [
            (at, min(at + frames, end)) for a, end in self.rows for at in range(a, end, frames)
        ]
        return np.array(pieces, np.int64).reshape(-1, 2)


def _with_room(take: Energies) -> Floats:
    """Its own background goes on at both ends, since a take may be cut close to its word."""
    room = np.tile(np.quantile(take, 0.1, axis=0), (ROOM_FRAMES, 1))
    return np.concatenate([room, take, room], dtype=np.float32)


class Tape:
    """`power` has the squares of the energies, in which sounds add.

    `speech`, `sounds` and `own` may be trained on, and `held` may not. `takes` has their spans.
    """

    def __init__(
        self,
        bank: Bank,
        takes: Sequence[Phrase] = (),
        own_speech: Sequence[Energies] = (),
        own_noise: Sequence[Energies] = (),
        heard_bands: NDArray[np.bool_] | None = None,
    ) -> None:
        self.bank = bank
        added = [*own_speech, *own_noise, *(_with_room(take) for take, _, _ in takes)]
        bounds = np.cumsum([len(bank.levels), *map(len, added)])
        self.power = np.zeros((bounds[-1] + 2 * _NOISE_FRAMES, BANDS), np.float32)
        powers = (4 ** (np.arange(256) / STEPS_AN_OCTAVE).clip(0, 22)).astype(np.float32)
        self.power[: bounds[0]] = powers[bank.levels]
        for start, part in zip(bounds, added, strict=False):
            self.power[start : start + len(part)] = np.square(part, dtype=np.float32)
        self.heard_bands = np.ones(BANDS, bool) if heard_bands is None else heard_bands
        self._summed = np.r_[0, np.cumsum(self.power.sum(axis=1), dtype=np.float64)]

        speech_end, noise_end = bounds[len(own_speech)], bounds[len(own_speech) + len(own_noise)]
        pieces = Spans(np.array([[bounds[0], speech_end]])).in_pieces()
        held = np.arange(len(pieces)) % _HELD_SHARE == _HELD_SHARE - 1
        self.speech = Spans(bank.spans[bank.is_speech & ~bank.held])
        self.sounds = Spans(np.r_[bank.spans[~bank.is_speech], [[speech_end, noise_end]]])
        self.own = Spans(np.r_[pieces[~held], [[speech_end, noise_end]]])
        self.held = Spans(np.r_[bank.spans[bank.held], pieces[held]])
        firsts = bounds[len(own_speech) + len(own_noise) : -1, None] + ROOM_FRAMES
        self.takes = firsts + np.array([span for _, *span in takes], np.int64).reshape(-1, 2)

    def energies(self, first: int, end: int) -> Energies:
        return self.to_energies(self.power[first:end])

    def to_energies(self, power: Floats) -> Energies:
        """Bands that the ROM mutes are silent, as on the device."""
        return np.minimum(np.sqrt(power), _MOST_ENERGY).astype(np.uint32) * self.heard_bands

    def mean_power(self, first: Indices, end: Indices) -> NDArray[np.float64]:
        first, end = (np.clip(each, 0, len(self.power)) for each in (first, end))
        return np.maximum((self._summed[end] - self._summed[first]) / np.maximum(end - first, 1), 1)

    @cached_property
    def phones(self) -> NDArray[np.int8]:
        """The part of a phone that each frame lies in, or NO_PHONE."""
        labels = np.full(len(self.power), NO_PHONE, np.int8)
        starts, ends, numbers = self.bank.phones.T
        times = 2 * np.arange(len(self.bank.levels)) + 0.99
        which = starts.searchsorted(times, "right") - 1
        done = (times - starts[which]) / (ends[which] - starts[which])
        known = np.flatnonzero((done >= 0) & (done < 1))
        labels[known] = (numbers[which] * PHONE_PARTS + (done * PHONE_PARTS).astype(int))[known]
        return labels

    @cached_property
    def noises(self) -> Indices:
        """First frames of sounds to mix in. Steady ones are listed many times, as rooms are so."""
        firsts = [at for a, end in self.sounds.rows for at in range(a, end - _NOISE_FRAMES, 25)]
        levels = 10 * np.log10(self.power[np.add.outer(firsts, range(_NOISE_FRAMES))].sum(2) + 1)
        swing = np.diff(np.quantile(levels, [0.1, 0.9], axis=1), axis=0)[0]
        audible = np.median(levels, axis=1) > 45
        return np.repeat(firsts, audible * np.where(swing < 8, 6, 1))
