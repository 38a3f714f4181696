"""How well typed words should do, before anyone has said them.

The constants were fitted to real takes of 14 English words, from the train parts of the corpora.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from popword.building.estimates import Outlook
from popword.building.streaming.text_network import States
from popword.rom.image import StreamingRom
from popword.rom.phrases import STEPS_A_NAT, Phrase
from popword.runtime import replaying
from popword.runtime.examining import ANY_GAIN, Examiner
from popword.runtime.recognizer import Recognizer

# The median distance of a long wake phrase's takes, and how much higher it lies for a short one and
# in noise. Beyond it, takes thin out by e every _TAIL.
_MEDIAN, _SHORT, _NOISE, _TAIL = 113, 87, 14, 8.6
_SLOWER = 1.3  # than read speech, is a phrase that is said to a device
_GAP_FRAMES = 24
_LEAD_SPREAD = 26  # nats by which one command's lead over another varies
_WORTH_TELLING = 0.04


def outlook(phrase: Phrase) -> Outlook:
    """Of a wake phrase. A command is lost more to other commands than to its threshold."""
    margin = phrase.threshold - _MEDIAN - _SHORT / len(phrase.sounds)
    return Outlook(*(1 / (1 + math.exp((more - margin) / _TAIL)) for more in (0, _NOISE)))


def _typical_take(states: States) -> replaying.Rows:
    """After it come frames that say nothing either way."""
    ends = np.rint(np.cumsum(states.frames.clip(1) * _SLOWER)).astype(int)
    frames = np.repeat(states.typical, np.diff(ends, prepend=0), axis=0)
    frames = np.pad(frames, ((0, _GAP_FRAMES), (0, 0)), constant_values=128)
    return np.pad(frames.clip(0, 255), ((0, 0), (replaying.ROW_HEAD, 0))).astype(np.uint8)


def _evidence(rom: StreamingRom, commands: Sequence[tuple[Phrase, States]]) -> NDArray[np.float64]:
    """In nats, of each row's word in a typical take of each column's."""
    takes, recognizer = [_typical_take(states) for _, states in commands], Recognizer(rom)
    rows, ends = np.concatenate(takes), np.cumsum([len(each) for each in takes])
    owners = np.array([phrase.word for phrase, _ in commands])
    evidence = np.full((len(rom.words),) * 2, -np.inf)
    for phrase, _ in commands:
        found = Examiner(recognizer, phrase, False, ANY_GAIN).findings(rows)
        taken = ends.searchsorted(found["end"])
        within = taken == ends.searchsorted(
            found["end"] - found["frames"].astype(int) + _GAP_FRAMES // 2
        )
        np.maximum.at(
            evidence[phrase.word], owners[taken[within]], found["evidence"][within] / STEPS_A_NAT
        )
    return evidence


def confusions(
    rom: StreamingRom, typed: Sequence[tuple[Phrase, States]]
) -> list[tuple[str, str, float]]:
    """Pairs of commands, with the share of their takes that get mixed up, the worst first."""
    if not (commands := [each for each in typed if each[0].word >= len(rom.wake_phrases)]):
        return []
    evidence = _evidence(rom, commands)
    losses = np.vectorize(NormalDist().cdf)((evidence - evidence.diagonal().clip(0)) / _LEAD_SPREAD)
    pairs = [
        (rom.words[a], rom.words[b], float(losses[a, b] + losses[b, a]) / 2)
        for a, b in combinations(sorted({phrase.word for phrase, _ in commands}), 2)
    ]
    return sorted((each for each in pairs if each[2] >= _WORTH_TELLING), key=lambda each: -each[2])
