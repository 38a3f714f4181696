"""How well typed words should do, from what the text network expects of their takes.

The constants were fitted to real takes, from the train parts of the corpora.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from popword.building.streaming.text_network import States
from popword.building.streaming.thresholds import Limits
from popword.rom.format import Rom
from popword.rom.phrases import NO_GAIN_DISTANCE
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer

_TYPICAL = 195, -22  # a distance, and what each nat of a state's expected score adds
_SPREAD = 18
_NOISE_DISTANCE = 18
_MOST_OVER_TYPICAL = 60
_SLOWER = 1.3  # than read speech, is a phrase that is said to a device
_GAP_FRAMES = 12
_LEAD_SPREAD = 12  # nats
_WORTH_TELLING = 0.04


@dataclass(frozen=True)
class Outlook:
    """The share of takes that should be heard, in a quiet room and in noise 10 dB down."""

    quiet: float
    noisy: float


def limits_of(ways: Sequence[States]) -> Limits:
    """For a word with these pronunciations."""
    score = max(np.mean((each.weights * each.typical).sum(axis=1) + each.biases) for each in ways)
    typical = _TYPICAL[0] + _TYPICAL[1] * float(score)
    return Limits(typical, min(typical + _MOST_OVER_TYPICAL, NO_GAIN_DISTANCE))


def outlook_of(limits: Limits, threshold: int) -> Outlook:
    takes = NormalDist(limits.typical, _SPREAD)
    return Outlook(takes.cdf(threshold), takes.cdf(threshold - _NOISE_DISTANCE))


def _typical_take(states: States) -> replaying.Rows:
    """After it come frames that say nothing either way."""
    ends = np.rint(np.cumsum(states.frames.clip(1) * _SLOWER)).astype(int)
    frames = np.repeat(states.typical, np.diff(ends, prepend=0), axis=0)
    frames = np.pad(frames, ((0, _GAP_FRAMES), (0, 0)), constant_values=128)
    return np.pad(frames.clip(0, 255), ((0, 0), (replaying.ROW_HEAD, 0))).astype(np.uint8)


def confusions(rom: Rom, states: Sequence[States]) -> list[tuple[str, str, float]]:
    """Pairs of words with the share of their takes that should be mixed up, the worst first.

    `states` are those of the ROM's phrases. Each phrase is matched with a typical take of each.
    """
    takes, recognizer = list(map(_typical_take, states)), Recognizer(rom)
    rows, starts = np.concatenate(takes), np.cumsum([0, *map(len, takes[:-1])])
    owners, words = np.array([each.word for each in rom.phrases]), len(rom.words)
    evidence = np.full((words, words), -np.inf)  # of the first word, in a take of the second
    for at, phrase in enumerate(rom.phrases):
        least = np.minimum.reduceat(replaying.phrase_distances(recognizer, at, rows)[0], starts)
        np.maximum.at(
            evidence[phrase.word], owners, [phrase.evidence(each) for each in least.tolist()]
        )
    leads, chance = evidence.diagonal() - evidence, NormalDist(0, _LEAD_SPREAD)
    pairs = [
        (rom.words[a], rom.words[b], (chance.cdf(-leads[a, b]) + chance.cdf(-leads[b, a])) / 2)
        for a, b in combinations(range(words), 2)
    ]
    return sorted((each for each in pairs if each[2] >= _WORTH_TELLING), key=lambda each: -each[2])
