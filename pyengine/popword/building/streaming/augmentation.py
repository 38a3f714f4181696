"""A user's takes as they would sound in a living room, mixed on the band energies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from popword import spotting
from popword.audio.reading import read_audio
from popword.building.streaming import bank
from popword.building.streaming.acoustics import Acoustics, Floats, decibels, equaliser, loudness
from popword.corpus.takes import Take
from popword.rom.image import StreamingRom
from popword.runtime import replaying
from popword.runtime.recognizer import FRAME_RATE, Recognizer
from popword.work import Progress, map_threads

Indices = NDArray[np.int64]

_LEAD, _TAIL = 80, 50  # rows of 10 ms around a word: for the normaliser, and for the encoder's lag
_LEVEL = 3000
_COPIES_A_TAKE, _COPIES_A_WORD, _MOST_COPIES = 6, (60, 1800), 16_000
_STREAM_COPIES = 250
_MARGIN = 5  # rows of a take's span that lie before its word, and after it


class Change(IntEnum):
    NONE = 0
    ROOM = 1
    PART = 2
    """In a room too, but its start or its end is left out, so it is no take of its word."""
    BACKWARDS = 3
    """In a room too. It stands for another word in that voice, which the bank has none of."""


@dataclass(frozen=True)
class Spoken:
    """A take's energies every 10 ms, with room on both sides of its word."""

    energies: Floats

    @property
    def frames(self) -> int:
        """Of 20 ms, that the word lasts."""
        return (len(self.energies) - _LEAD - _TAIL) // 2

    @classmethod
    def of(cls, take: Take, front: StreamingRom) -> "Spoken":
        samples = read_audio(take.clip.path, channel=take.clip.channel).samples
        heard = spotting.energies(front, samples, halves=2).astype(np.float32)
        first, end = (round(each * FRAME_RATE) for each in take.span)
        room = np.quantile(heard, 0.1, axis=0).astype(np.float32)
        padded = np.r_[np.tile(room, (_LEAD, 1)), heard, np.tile(room, (2 * _TAIL, 1))]
        return cls(
            padded[max(first, 0) : end + _LEAD + _TAIL] / np.float32(loudness(heard[first:end]))
        )


@dataclass(frozen=True)
class Heard:
    """Copies of takes, as the encoder hears them one after another.

    Each copy has the `spans` of its word in the `rows`, its word, its take's number and its Change.
    """

    rows: replaying.Rows
    spans: Indices
    words: Indices
    takes: Indices
    changes: Indices

    def saying(self, word: int) -> NDArray[np.bool_]:
        """The copies in which the word is said."""
        return (self.words == word) & (self.changes <= Change.ROOM)


class _Room(Acoustics):
    def __init__(self, front: StreamingRom) -> None:
        super().__init__(front)
        names = bank.piece_names(bank.PATH)
        firsts = (next(each for each in names if each.startswith(kind)) for kind in bank.KINDS)
        pieces = [bank.load_piece(bank.PATH, each).energies.astype(np.float32) for each in firsts]
        self._talk, self._music = np.concatenate(pieces[:2]), pieces[2]

    def changed(self, take: Floats, wake: bool, change: Change, rng: np.random.Generator) -> Floats:
        word = take[np.arange(_LEAD, len(take) - _TAIL, np.exp(rng.normal(0, 0.16))).astype(int)]
        heard = np.r_[take[:_LEAD], word[:: -1 if change == Change.BACKWARDS else 1], take[-_TAIL:]]
        if change == Change.PART:
            lost = _MARGIN + round((len(word) - 2 * _MARGIN) * rng.uniform(0.35, 0.55))
            first = _LEAD if rng.random() < 0.5 else _LEAD + len(word) - lost
            heard[first : first + lost] = take[0]
        heard *= equaliser(rng, 2)
        rows, kind = len(heard), rng.random()
        if kind > 0.4:
            other = self._some(self._music if kind < 0.48 else self._talk, rows, rng)
            other = other / np.float32(loudness(other))
            if inside := wake and kind > 0.8:  # up to the word, and straight after it
                other[_LEAD:-_TAIL] = 0
            other *= decibels(-rng.uniform(*(0, 6) if inside else (9, 20)))
            heard = self.add(heard, other, rng)
        if rng.random() < 0.25:
            heard = self.across_a_room(heard, rng)
        down_db = rng.uniform(*(0, 16) if kind < 0.3 else (20, 45))
        return self.add(heard, self.steady(rows, rng) * decibels(-down_db), rng)


def encoded(recognizer: Recognizer, copies: Sequence[Floats]) -> list[replaying.Rows]:
    """Each as a stream of its own."""
    energies = [(each * _LEVEL).clip(max=2**22 - 1).astype(np.uint32) for each in copies]
    return replaying.record_streams(recognizer, energies)


def hear_takes(
    rom: StreamingRom, takes: Mapping[int, Sequence[Spoken]], seed: int, progress: Progress
) -> Heard:
    """For these of the ROM's words, by their numbers. A word's first copies are as recorded."""
    room, recognizer, plan = _Room(rom), Recognizer(rom), []
    for word, own in takes.items():
        count = min(np.clip(_COPIES_A_TAKE * len(own), *_COPIES_A_WORD), _MOST_COPIES // len(takes))
        plan += [(word, at, Change.NONE) for at in range(len(own))]
        changes = (
            Change.ROOM if (at + at // len(own)) % 5 else Change.PART for at in range(1, count)
        )
        plan += [(word, at % len(own), change) for at, change in enumerate(changes)]
        if word >= len(rom.wake_phrases):
            plan += [(word, at % len(own), Change.BACKWARDS) for at in range(count // 6)]
    lag = rom.spotting.lag

    def encode(first: int) -> list[replaying.Rows]:
        rng, copies = np.random.default_rng([seed, first]), []
        for word, at, change in plan[first : first + _STREAM_COPIES]:
            copy = takes[word][at].energies
            if change:
                copy = room.changed(copy, word < len(rom.wake_phrases), change, rng)
            copies.append(copy)
        return encoded(recognizer, copies)

    parts = map_threads(encode, range(0, len(plan), _STREAM_COPIES), "Augmenting", progress)
    every = [rows for each in parts for rows in each]
    rows, lengths = np.concatenate(every), np.array([len(each) for each in every])
    spans = np.c_[lengths.cumsum() - lengths + _LEAD // 2, lengths.cumsum() - _TAIL // 2] + lag
    return Heard(rows, spans, *np.array(plan, np.int64).T)
