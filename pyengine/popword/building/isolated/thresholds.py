"""Thresholds, from recordings that a validation model was trained without."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword import matching
from popword.building.estimates import ENOUGH_SPEAKERS, Mask
from popword.building.isolated.examples import Examples
from popword.building.isolated.negatives import Negatives
from popword.building.isolated.sampler import Kind, Sampler
from popword.corpus.speakers import person_of
from popword.corpus.takes import Take, patterns_of
from popword.rom.format import Patterns
from popword.rom.image import Rom
from popword.scoring.rates import Rate

_FEWEST_UNKNOWN, _FEWEST_TAKES = 30, 100
_UNKNOWN_ACCEPTED = 0.1
_MADE_UP_ACCEPTED = 0.07
_BANK_WORDS_ACCEPTED = 0.02  # they are other voices in other rooms, and so easier
_SPEECH_ACCEPTS_AN_HOUR = 9
_HIGHEST_FOR_ONE_WORD = 204  # no rival word claims what is only half like it
_HIGHEST_THRESHOLD = 230  # training pushes what it rejects only a little farther


def hold_out_unknown(marks: Sequence[int], heard: frozenset[int]) -> Mask:
    """Every unknown word that the zones have not heard, if they are enough to measure with.

    A word that training has seen is far easier to reject, and one word differs so much from the
    next that any part of them would be a matter of luck.
    """
    held = ~np.isin(marks, list(heard))
    return held & (held.sum() >= _FEWEST_UNKNOWN)


def with_threshold(rom: Rom, threshold: int) -> Rom:
    return replace(
        rom, templates=tuple(each._replace(threshold=threshold) for each in rom.templates)
    )


def _nearest(rom: Rom, patterns: Patterns) -> NDArray[np.int64]:
    return matching.word_distances(rom, matching.quantise(rom, patterns)).min(axis=1)


@dataclass(frozen=True)
class Impostors:
    distances: NDArray[np.int64]
    kind: str

    def accepted(self, threshold: int) -> Rate:
        return Rate.of((self.distances <= threshold).tolist(), [""] * len(self.distances))


@dataclass(frozen=True)
class Limit:
    """Few other words in the corpus's own voices lie within `distance`.

    The threshold may pass it, but never the `ceiling`.
    """

    distance: float
    ceiling: float
    impostors: Impostors


def _equal_error(rom: Rom, takes: Examples, made_up: Impostors) -> int:
    """The distance at which as many made-up words are accepted as takes are missed."""
    distances = matching.word_distances(rom, matching.quantise(rom, takes.patterns))
    right = np.sort(distances.min(axis=1)[distances.argmin(axis=1) == takes.labels])
    tried = np.arange(_HIGHEST_THRESHOLD + 1)
    missed = 1 - right.searchsorted(tried, "right") / len(distances)
    accepted = np.sort(made_up.distances).searchsorted(tried, "right") / len(made_up.distances)
    return int(tried[accepted <= np.maximum(missed, _UNKNOWN_ACCEPTED)].max(initial=0))


def own_limit(
    rom: Rom, takes: Sequence[Take], held_out: bool, unknown: Patterns, seed: int
) -> Limit:
    """`rom` was trained without the `unknown` words and, if they are `held_out`, the `takes`."""
    labels = np.array([rom.words.index(take.clip.word) for take in takes])
    examples = Examples(patterns_of(take.utterance for take in takes), labels, labels)
    kinds = Kind.REVERSED, Kind.SPLICED, Kind.JOINED, Kind.PATCHED
    patterns, _ = Sampler(examples, np.random.default_rng([seed, 5])).draw_kinds(2000, *kinds)
    made_up = Impostors(_nearest(rom, patterns), "made-up words, which are easier than real ones")
    guess = float(np.quantile(made_up.distances, _MADE_UP_ACCEPTED))
    # Some real word is always as near as the made-up ones, so takes get only the room they need.
    enough = held_out and len(takes) >= _FEWEST_TAKES
    ceiling = _equal_error(rom, examples, made_up) if enough else np.inf
    if not len(unknown):
        return Limit(guess, ceiling, made_up)
    real = Impostors(_nearest(rom, unknown), "unknown words not in training")
    doubt = np.sqrt(_UNKNOWN_ACCEPTED * (1 - _UNKNOWN_ACCEPTED) / len(unknown))  # a standard error
    found = np.quantile(real.distances, _UNKNOWN_ACCEPTED)
    # Distances are whole numbers, so a quantile would also let in all that tie with it.
    most = np.sort(real.distances)[int((_UNKNOWN_ACCEPTED + doubt) * len(unknown))] - 1
    # A few words may all be easy by luck, and the made-up ones steady the measure.
    return Limit((found + guess) / 2, min(ceiling, most), real)


def _speech_limit(rom: Rom, negatives: Negatives) -> int:
    """The highest threshold at which the bank's held-out readers set off few words."""
    needed = matching.as_if_no_babble(_nearest(rom, negatives.speech), negatives.in_babble)
    return int(np.sort(needed)[int(_SPEECH_ACCEPTS_AN_HOUR * negatives.hours)]) - 1


def threshold_for(rom: Rom, takes: Sequence[Take], own: Limit, negatives: Negatives | None) -> int:
    """Between the corpus's `own` limit and that of the bank's words.

    A ROM for the recorded voices mostly hears other words in those voices, so `own` counts more.
    """
    highest = _HIGHEST_THRESHOLD if len(rom.words) > 1 else _HIGHEST_FOR_ONE_WORD
    highest = int(min(highest, own.ceiling))
    if not negatives:
        return min(int(own.distance), highest)
    for_strangers = len({person_of(take.clip) for take in takes} - {""}) >= ENOUGH_SPEAKERS
    banks = np.quantile(_nearest(rom, negatives.words), _BANK_WORDS_ACCEPTED)
    between = int(own.distance + (banks - own.distance) * (0.5 if for_strangers else 0.4))
    return min(between, _speech_limit(rom, negatives), highest)
