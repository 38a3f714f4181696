"""Sampler: windows of aligned speech, stretched and disturbed, with a state for each frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword import spotting
from popword.building.streaming.acoustics import decibels, equaliser, loudness
from popword.rom.format import BANDS
from popword.text import features
from popword.text.features import ANY, SILENCE, STATES, Codes
from tools.encoder.features import STEPS_AN_OCTAVE, Alignment, Floats, Shard
from tools.encoder.mixing import Backgrounds, shift_bands
from tools.encoder.spoken import NO_SOUND, Indices, Speech

WINDOWS, FRAMES = 18, 160
_WARM_UP = 40  # frames that only the normaliser hears
_TEMPOS = 0.6, 1.6
_VIEWS = 0, 0, 0, 1, 1, 1, 2, 2, 2  # as recorded, through another microphone, and across a room
# The share of windows with a second talker, and by how many dB that one is fainter.
_TALK, _HARSH_TALK = (0.2, 10, 24), (0.36, 8, 20)
_DEVICE_TALK = 0.4, 8, 20
_PHRASE_SOUNDS = 3, 15
_SINGLE_WORD_SHARE, _ADJOINING_SHARE = 0.04, 0.25
_FAR_SHARE, _ECHO_SHARE = 0.25, 0.15  # a room on the waveform, and one on the energies
_OTHER_STATES = 384
_SILENCE_WEIGHT = 0.35
_PAUSE = np.array([[ANY, SILENCE, ANY]], np.int32)


@dataclass(frozen=True)
class Batch:
    """Windows, one straight after another, as the engine's gate too joins what it lets through.

    `states` has, for each frame, a row of `sounds` times STATES plus the third that it is in.

    `others` are states drawn from all frames. A frame of no weight has no trustworthy label.
    """

    inputs: NDArray[np.uint8]
    sounds: Codes
    states: Indices
    others: Indices
    weights: Floats


class _Piece(NamedTuple):
    """Rows of 10 ms. A state counts from the first of `sounds`, and silence is -1."""

    energies: Floats
    sounds: Codes
    states: Indices


def _silent(energies: Floats) -> _Piece:
    return _Piece(energies, _PAUSE, np.full(len(energies), -1))


def _joined(draw: Callable[[int], _Piece], count: int) -> _Piece:
    """`count` rows of the pieces that `draw` gives, which is told how many rows there are yet."""
    pieces, rows, known = [], 0, 0
    while rows < count:
        energies, sounds, states = draw(rows)
        pieces.append((energies, sounds, states + STATES * known * (states >= 0)))
        rows, known = rows + len(states), known + len(sounds)
    energies, sounds, states = map(np.concatenate, zip(*pieces, strict=True))
    return _Piece(energies[:count], sounds, states[:count])


def _phrase(speech: Speech, opening: bool, far: bool, rng: np.random.Generator) -> _Piece:
    """Words as they are said to a device, mostly after a pause.

    Its text has a pause at each end even where other talk adjoins, as a phrase's in a ROM has.
    """
    single = rng.random() < _SINGLE_WORD_SHARE
    sounds = int(rng.integers(*_PHRASE_SOUNDS))
    words = speech.single_word(rng) if single else speech.phrase(sounds, rng)
    said, codes = speech.say(words, rng, far=far), speech.codes[words.first : words.end]
    silent = (said.sounds == NO_SOUND) | (speech.codes[said.sounds] == SILENCE)
    thirds = (STATES * said.shares).astype(int).clip(max=STATES - 1)
    states = np.where(silent, -1, STATES * (said.sounds - words.first) + thirds)
    pause = 0 if rng.random() < _ADJOINING_SHARE else rng.integers(10, 50) + 2 * _WARM_UP * opening
    return _Piece(
        np.concatenate([np.zeros((pause, BANDS), np.float32), said.energies]),
        features.in_context(codes, SILENCE),
        np.concatenate([np.full(pause, -1), states]),
    )


class Sampler:
    def __init__(
        self, speech: Sequence[tuple[Shard, Alignment]], backgrounds: Backgrounds, lag: int
    ) -> None:
        self._speech, self._backgrounds, self._lag = speech, backgrounds, lag
        self._talkers = [shard for shard, _ in speech]
        # The seed's labels mark no words, so no phrases can be cut from it.
        worded = any((codes & features.ENDS_WORD).any() for _, own in speech for codes in own.codes)
        self._words = Speech(speech) if worded else None
        lengths = [
            (number, recording, np.diff(ends, prepend=0)[codes != SILENCE].sum())
            for number, (_, alignment) in enumerate(speech)
            for recording, (codes, ends) in enumerate(
                zip(alignment.codes, alignment.ends, strict=True)
            )
        ]
        self._recordings = np.array(lengths)
        self._frames_so_far = self._recordings[:, 2].cumsum()

    def _piece(self, count: int, opening: bool, tempo: float, rng: np.random.Generator) -> _Piece:
        """At most `count` rows of one recording."""
        drawn = np.searchsorted(self._frames_so_far, rng.integers(self._frames_so_far[-1]), "right")
        number, recording, _ = self._recordings[drawn]
        shard, alignment = self._speech[number]
        codes, ends = alignment.codes[recording], alignment.ends[recording]
        view = _VIEWS[rng.integers(len(_VIEWS))]
        levels, speed = shard.view(recording, view), shard.speeds[recording, view]
        starts, spoken = np.append(0, ends[:-1]), np.flatnonzero(codes != SILENCE)
        onset, offset = starts[spoken[0]] / speed, ends[spoken[-1]] / speed
        # A command follows a pause, so many pieces begin just before their first sound.
        early = onset - rng.uniform(10, 60) - 2 * _WARM_UP * opening
        first = early if rng.random() < 0.4 else rng.uniform(early, max(offset - 120, early))
        rates = tempo / speed * np.exp(0.12 * np.sin(np.arange(count) / 9 + rng.uniform(0, 7)))
        places = max(first, 0) + (np.arange(count) if tempo == 1 else rates.cumsum())
        places = places[places < min(offset + rng.uniform(15, 70), len(levels) - 1)]
        below = places.astype(int)
        between = (places - below).astype(np.float32)[:, None] * (tempo != 1)
        logs = levels[below] * (1 - between) + levels[below + 1] * between
        energies = np.exp2(shift_bands(logs, rng.normal(0, 0.15)) / STEPS_AN_OCTAVE)
        sample = levels[int(onset) : int(offset) + 1 : 4].astype(np.float32)
        gains = equaliser(rng, rng.uniform(0, 2))
        energies *= gains / loudness(np.exp2(sample / STEPS_AN_OCTAVE) * gains)
        times = (places + 0.5) * speed
        sounds = np.searchsorted(ends, times, "right").clip(max=len(ends) - 1)
        thirds = (STATES * (times - starts[sounds]) / (ends - starts).clip(1)[sounds]).astype(int)
        states = np.where(
            codes[sounds] == SILENCE, -1, STATES * sounds + thirds.clip(0, STATES - 1)
        )
        return _Piece(energies, features.in_context(codes), states)

    def _with_talk(
        self, piece: _Piece, talk: tuple[float, float, float], rng: np.random.Generator
    ) -> tuple[_Piece, bool]:
        """The last value tells whether someone else is talking."""
        share, least_db, most_db = talk
        if rng.random() >= share:
            return piece, False
        other = self._backgrounds.excerpt(self._talkers, len(piece.states), rng)
        other = np.multiply(other, decibels(-rng.uniform(least_db, most_db)))
        return piece._replace(energies=self._backgrounds.add(piece.energies, other, rng)), True

    def _read(self, count: int, harsh: bool, rng: np.random.Generator) -> tuple[_Piece, bool]:
        """A window of speech as it was read, or of none."""
        if (kind := rng.random()) < 0.1:
            sources = self._backgrounds.music, self._backgrounds.sound, self._backgrounds.clatter
            return _silent(sources[(kind > 0.055) + (kind > 0.082)](count, rng)), False
        wide = np.exp(rng.uniform(*np.log(_TEMPOS)))
        tempo = 1 if kind < 0.35 else wide if kind < 0.65 else np.exp(rng.normal(-0.1, 0.2))
        piece = _joined(lambda rows: self._piece(count - rows, not rows, tempo, rng), count)
        return self._with_talk(piece, _HARSH_TALK if harsh else _TALK, rng)

    def _spoken(self, words: Speech, count: int, rng: np.random.Generator) -> tuple[_Piece, bool]:
        """A window of phrases that are said to a device."""
        room = rng.random()
        piece = _joined(lambda rows: _phrase(words, not rows, room < _FAR_SHARE, rng), count)
        piece, talk = self._with_talk(piece, _DEVICE_TALK, rng)
        if room > 1 - _ECHO_SHARE:
            piece = piece._replace(energies=self._backgrounds.across_a_room(piece.energies, rng))
        return piece, talk

    def batch(self, rng: np.random.Generator, harsh: bool = False) -> Batch:
        """A `harsh` one has more talk and noise, which would only slow the early learning.

        Each has both kinds of window, so that the batch norms see the same mixture at every step.
        """
        inputs, sounds, states, weights, known = [], [_PAUSE], [], [], 1
        for window in range(WINDOWS):
            warm_up = _WARM_UP * (rng.random() < 0.8)
            count = 2 * (warm_up + FRAMES)
            (energies, own_sounds, own), talk = (
                self._spoken(self._words, count, rng)
                if self._words and window % 2
                else self._read(count, harsh, rng)
            )
            heard = self._backgrounds.disturb(energies, harsh, rng).astype(np.uint32)
            inputs.append(spotting.normalise(heard.reshape(-1, BANDS), halves=2)[warm_up:])
            own = own[2 * warm_up + rng.integers(2) :: 2]
            states.append(np.where(own < 0, 0, own + STATES * known))
            # If another's speech were called silence, so would any odd speech be.
            weights.append(np.where(own < 0, _SILENCE_WEIGHT * (not talk), 1))
            sounds.append(own_sounds)
            known += len(own_sounds)
        every, shares = (np.roll(np.concatenate(each), self._lag) for each in (states, weights))
        shares[: self._lag] = 0
        used, rows = np.unique(every // STATES, return_inverse=True)
        every, shares = STATES * rows + every % STATES, shares / shares.sum()
        others = every[
            np.searchsorted(
                shares.cumsum(), (np.arange(_OTHER_STATES) + 0.999 * rng.random()) / _OTHER_STATES
            )
        ]
        vaguer = _drop_features(np.concatenate(sounds)[used], rng)
        return Batch(np.concatenate(inputs), vaguer, every, others, shares.astype(np.float32))


def _drop_features(sounds: Codes, rng: np.random.Generator) -> Codes:
    """So that the text network can do without a neighbour, a symbol or the language."""
    draws = rng.random((4, len(sounds), 1))
    sounds = (
        features.broad(sounds)
        & ~(features.SYMBOL_MASK * (draws[0] < 0.08))
        & ~(features.ENGLISH * (draws[1] < 0.04))
    )
    for side, edge, draw in (0, features.STARTS_WORD, draws[2]), (2, features.ENDS_WORD, draws[3]):
        sounds[draw[:, 0] < np.where(sounds[:, 1] & edge, 0.3, 0.03), side] = ANY
    return sounds.astype(np.int32)
