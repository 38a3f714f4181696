"""A user's takes as they would sound in a living room, mixed on the band energies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from popword import spotting
from popword.audio.reading import read_audio
from popword.building.streaming import bank
from popword.building.streaming.text_network import Floats
from popword.corpus.takes import Take
from popword.rom.format import BANDS, SAMPLE_RATE, Rom
from popword.runtime.recognizer import FRAME_RATE

_LEAD, _TAIL = 60, 36  # rows of 10 ms around a word: for the normaliser, and for the encoder's lag
_LEVEL = 3000
_PLACES = np.linspace(0, 1, BANDS, dtype=np.float32)
_CURVES = np.cos(np.pi * np.arange(1, 5)[:, None] * _PLACES)


@dataclass(frozen=True)
class Spoken:
    """A take's energies every 10 ms, with room on both sides of its word."""

    energies: Floats

    @property
    def frames(self) -> int:
        """Of 20 ms, that the word lasts."""
        return (len(self.energies) - _LEAD - _TAIL) // 2

    @classmethod
    def of(cls, take: Take, front: Rom) -> "Spoken":
        samples = read_audio(take.clip.path, channel=take.clip.channel).samples
        heard = spotting.energies(front, samples, halves=2).astype(np.float32)
        first, end = (round(each * FRAME_RATE) for each in take.span)
        room = np.quantile(heard, 0.1, axis=0).astype(np.float32)
        padded = np.r_[np.tile(room, (_LEAD, 1)), heard, np.tile(room, (2 * _TAIL, 1))]
        return cls(padded[max(first, 0) : end + _LEAD + _TAIL] / _loudness(heard[first:end]))


def _loudness(energies: Floats) -> np.float32:
    return np.sqrt(np.vdot(energies, energies) / max(energies.size, 1)) + np.float32(1e-3)


def _gain(decibels: NDArray[np.floating] | float) -> Floats:
    return np.power(10, np.divide(decibels, 20), dtype=np.float32)


class Augmenter:
    def __init__(self, front: Rom) -> None:
        names = bank.piece_names(bank.PATH)
        firsts = (next(each for each in names if each.startswith(kind)) for kind in bank.KINDS)
        english, foreign, self._music = (bank.load_piece(bank.PATH, n).energies for n in firsts)
        self._talk = np.r_[english, foreign]
        white = np.random.default_rng(0).normal(0, 3000, 30 * SAMPLE_RATE).astype(np.int16)
        hiss = spotting.energies(front, white, halves=2)
        self._hiss = hiss / hiss.mean(axis=0, dtype=np.float32)

    @staticmethod
    def _excerpt(source: NDArray[np.generic], rows: int, rng: np.random.Generator) -> Floats:
        part = source[rng.integers(len(source) - rows) :][:rows].astype(np.float32)
        return part / _loudness(part)

    def _changed(self, take: Floats, rng: np.random.Generator) -> Floats:
        word = np.arange(_LEAD, len(take) - _TAIL, np.exp(rng.normal(0, 0.13))).astype(int)
        heard = np.r_[take[:_LEAD], take[word], take[-_TAIL:]]
        heard *= _gain(rng.normal(0, 1.5, len(_CURVES)) @ _CURVES)
        rows, kind = len(heard), rng.random()
        colour = _gain(rng.uniform(-20, 25) * _PLACES + rng.normal(0, 3, len(_CURVES)) @ _CURVES)
        steady = self._excerpt(self._hiss, rows, rng) * colour / _loudness(colour)
        power = heard**2 + (steady * _gain(-rng.uniform(*(2, 18) if kind < 0.3 else (22, 45)))) ** 2
        if kind > 0.4:
            other = self._excerpt(self._music if kind < 0.5 else self._talk, rows, rng)
            if kind > 0.85:  # up to the word, and straight after it
                other[_LEAD:-_TAIL] = 0
            power += (other * _gain(-rng.uniform(*(0, 8) if kind > 0.85 else (9, 22)))) ** 2
        return np.sqrt(power)

    def stream(
        self, takes: Sequence[Spoken], changed: Sequence[bool], rng: np.random.Generator
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The takes one after another, and each word's first frame of 20 ms and its end."""
        parts = [
            self._changed(take.energies, rng) if change else take.energies
            for take, change in zip(takes, changed, strict=True)
        ]
        ends = np.cumsum([len(each) for each in parts])
        spans = np.c_[np.r_[0, ends[:-1]] + _LEAD, ends - _TAIL] // 2
        return np.minimum(np.concatenate(parts) * _LEVEL, 2**22 - 1).astype(np.uint32), spans
