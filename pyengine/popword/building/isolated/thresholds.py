"""Thresholds, from recordings that a validation model was trained without."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword import clustering, matching
from popword.building.estimates import ENOUGH_SPEAKERS, Mask
from popword.building.isolated.examples import Examples
from popword.building.isolated.negatives import Negatives
from popword.building.isolated.sampler import Kind, Sampler
from popword.corpus.speakers import person_of
from popword.corpus.takes import Take, patterns_of
from popword.rom.format import Patterns, Rom
from popword.scoring.rates import Rate

_FEWEST_UNKNOWN = 30
_UNKNOWN_ACCEPTED = 0.1
_MADE_UP_ACCEPTED = 0.07
_BANK_WORDS_ACCEPTED = 0.02  # they are other voices in other rooms, and so easier
_SPEECH_ACCEPTS_AN_HOUR = 9
_HIGHEST_FOR_ONE_WORD = 212  # no rival word claims what is only half like it
_HIGHEST_THRESHOLD = 230  # training pushes what it rejects only a little farther


def hold_out_unknown(
    patterns: Patterns, marks: Sequence[int], rom: Rom, heard: frozenset[int], seed: int
) -> Mask:
    """Half of the unknown words. They have no names, so clusters stand in for them.

    Holding out takes would not do: a word that training has seen is far easier to reject.
    """
    if len(patterns) < 2 * _FEWEST_UNKNOWN:
        return np.zeros(len(patterns), bool)
    bits = matching.quantise(rom, patterns)
    held = clustering.cex(matching.distances(bits, bits, rom.settings), 4, seed=seed) < 2
    return held & ~np.isin(marks, list(heard))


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


def own_limit(
    rom: Rom, takes: Sequence[Take], unknown: Patterns, seed: int
) -> tuple[float, Impostors]:
    """The distance within which few other words in the corpus's own voices lie."""
    labels = np.array([rom.words.index(take.clip.word) for take in takes])
    examples = Examples(patterns_of(take.utterance for take in takes), labels, labels)
    kinds = Kind.REVERSED, Kind.SPLICED, Kind.JOINED, Kind.PATCHED
    patterns, _ = Sampler(examples, np.random.default_rng([seed, 5])).draw_kinds(2000, *kinds)
    made_up = Impostors(_nearest(rom, patterns), "made-up words, which are easier than real ones")
    limit = float(np.quantile(made_up.distances, _MADE_UP_ACCEPTED))
    if len(unknown) < _FEWEST_UNKNOWN:
        return limit, made_up
    # A few unknown words are a noisy measure, and the made-up ones steady it.
    real = Impostors(_nearest(rom, unknown), "unknown words not in training")
    return (limit + float(np.quantile(real.distances, _UNKNOWN_ACCEPTED))) / 2, real


def _speech_limit(rom: Rom, negatives: Negatives) -> int:
    """The highest threshold at which the bank's held-out readers set off few words."""
    needed = matching.as_if_no_din(_nearest(rom, negatives.speech), negatives.in_din)
    return int(np.sort(needed)[int(_SPEECH_ACCEPTS_AN_HOUR * negatives.hours)]) - 1


def threshold_for(rom: Rom, takes: Sequence[Take], own: float, negatives: Negatives | None) -> int:
    """Between the corpus's `own` limit and that of the bank's words.

    A ROM for the recorded voices mostly hears other words in those voices, so `own` counts more.
    """
    highest = _HIGHEST_THRESHOLD if len(rom.words) > 1 else _HIGHEST_FOR_ONE_WORD
    if not negatives:
        return min(int(own), highest)
    for_strangers = len({person_of(take.clip) for take in takes} - {""}) >= ENOUGH_SPEAKERS
    banks = np.quantile(_nearest(rom, negatives.words), _BANK_WORDS_ACCEPTED)
    between = int(own + (banks - own) * (0.5 if for_strangers else 0.4))
    return min(between, _speech_limit(rom, negatives), highest)
