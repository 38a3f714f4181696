"""How well typed words should do, from what the text network expects of their takes.

The constants were fitted to real takes, from the train parts of the corpora.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword.building.estimates import Outlook
from popword.building.streaming.text_network import States
from popword.building.streaming.thresholds import Limits
from popword.rom.format import Rom
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer
from popword.spotting import FAR


class _Takes(NamedTuple):
    """How the distances of real takes lie, against that of the take that the network expects.

    Their median lies `offset` above it, `foreign` more in another language than English, and
    `noise` more in noise. Above the median they thin out by a factor of e every `tail`.

    Another word in a long phrase adds little to its distance, so a threshold lies at most `reach`
    over the number of states above the median, and a little more.

    A single word's median is hard to foresee, so its outlook is drawn towards the `usual` one.
    """

    offset: float
    foreign: float
    noise: float
    tail: float
    reach: float
    usual: float


_WAKES, _COMMANDS = _Takes(-7, 15, 9, 10, 1000, 114), _Takes(-15, 25, 14, 22, 750, 140)
_LEAST_MARGIN, _HIGHEST_THRESHOLD = 12, 182
_SLOWER = 1.3  # than read speech, is a phrase that is said to a device
_GAP_FRAMES = 24
_DOUBT, _MOST_LENIENCY = 0.6, 6
_LEAD_SPREAD = 26  # nats by which one command's lead over another varies
_WORTH_TELLING = 0.04


def _typical_take(states: States) -> replaying.Rows:
    """After it come frames that say nothing either way."""
    ends = np.rint(np.cumsum(states.frames.clip(1) * _SLOWER)).astype(int)
    frames = np.repeat(states.typical, np.diff(ends, prepend=0), axis=0)
    frames = np.pad(frames, ((0, _GAP_FRAMES), (0, 0)), constant_values=128)
    return np.pad(frames.clip(0, 255), ((0, 0), (replaying.ROW_HEAD, 0))).astype(np.uint8)


class Forecast:
    """Matches each of a ROM's phrases with a typical take of each. `states` are the phrases'."""

    def __init__(self, rom: Rom, states: Sequence[States], english: bool) -> None:
        self._rom, self._english = rom, english
        self._owners = np.array([each.word for each in rom.phrases])
        takes, recognizer = list(map(_typical_take, states)), Recognizer(rom)
        rows, starts = np.concatenate(takes), np.cumsum([0, *map(len, takes[:-1])])
        so_far = np.concatenate([np.arange(len(each)) + _GAP_FRAMES // 2 for each in takes])
        found = (replaying.phrase_distances(recognizer, at, rows) for at in range(len(takes)))
        within = (np.where(lengths <= so_far, distances, FAR) for distances, lengths in found)
        self._distances = np.array([np.minimum.reduceat(each, starts) for each in within], float)

    def _is_wake(self, word: int) -> bool:
        return word < len(self._rom.wake_phrases)

    def _takes(self, word: int) -> tuple[_Takes, float]:
        """With the median distance of the word's takes."""
        takes = _WAKES if self._is_wake(word) else _COMMANDS
        expected = self._distances.diagonal()[self._owners == word].mean()
        return takes, float(expected + takes.offset + takes.foreign * (not self._english))

    def limits(self, word: int) -> Limits:
        takes, median = self._takes(word)
        states = min(each.states for each in self._rom.phrases if each.word == word)
        highest = min(median + _LEAST_MARGIN + takes.reach / states, _HIGHEST_THRESHOLD)
        return Limits(median - takes.foreign * (not self._english), highest)

    def outlook(self, word: int, threshold: int) -> Outlook:
        takes, median = self._takes(word)
        usual = takes.usual + takes.foreign * (not self._english)
        median += max(_DOUBT * (usual - median), -_MOST_LENIENCY)

        def heard(margin: float) -> float:
            beyond = math.exp(-abs(margin) / takes.tail) / 2
            return 1 - beyond if margin > 0 else beyond

        return Outlook(heard(threshold - median), heard(threshold - median - takes.noise))

    def _evidence(self) -> NDArray[np.float64]:
        """Of each row's word, in a take of each column's."""
        evidence = np.full((len(self._rom.words),) * 2, -np.inf)
        for phrase, row in zip(self._rom.phrases, self._distances.tolist(), strict=True):
            found = [phrase.evidence(each) if each < FAR else -np.inf for each in row]
            np.maximum.at(evidence[phrase.word], self._owners, found)
        return evidence

    def confusions(self) -> list[tuple[str, str, float]]:
        """Pairs of commands, with the share of their takes that get mixed up, the worst first."""
        evidence, words = self._evidence(), self._rom.words
        losses = np.vectorize(NormalDist().cdf)(
            (evidence - evidence.diagonal().clip(0)) / _LEAD_SPREAD
        )
        pairs = [
            (words[a], words[b], float(losses[a, b] + losses[b, a]) / 2)
            for a, b in combinations(range(len(words)), 2)
            if not self._is_wake(a) and {a, b} <= set(self._owners)
        ]
        return sorted(
            (each for each in pairs if each[2] >= _WORTH_TELLING), key=lambda each: -each[2]
        )
