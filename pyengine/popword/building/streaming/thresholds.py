"""Each word's threshold, from how near the bank's speech and music come to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword.building.streaming.negatives import OWN, Negatives
from popword.rom.format import ALWAYS_OPEN, SPOT_FRAME_RATE, Rom, Spotting
from popword.rom.tuning import only
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer
from popword.work import map_threads

Distances = NDArray[np.float64]

_WINDOW = SPOT_FRAME_RATE  # frames; nearer dips are one wake
_MORE_DIPS = 12
_ENOUGH_COMMANDS = 100  # false ones in each kind of audio; counting more would only cost time


@dataclass(frozen=True)
class Limits:
    """`typical` is the median distance of real takes. No threshold lies above `highest`."""

    typical: float
    highest: float


def _dips(distances: NDArray[np.uint8]) -> Distances:
    padded = np.pad(distances, (0, -len(distances) % _WINDOW), constant_values=255)
    least = np.pad(padded.reshape(-1, _WINDOW).min(axis=1), 1, constant_values=255)
    return least[1:-1][(least[1:-1] <= least[:-2]) & (least[1:-1] < least[2:])].astype(float)


def threshold_for(dips: Distances, events: float) -> float:
    """The distance below which about `events` of the sorted `dips` lie.

    So few dips are a noisy count. Their number, though, falls by a steady factor with each step of
    distance, so a line through the nearby ones finds the place better, even below the lowest.
    """
    ranks = np.arange(int(0.8 * events), min(int(2 * events) + _MORE_DIPS, len(dips)))
    if len(ranks) < 2:
        return np.inf
    slope, intercept = np.polyfit(np.log(ranks + 0.5), dips[ranks], 1)
    return float(intercept + slope * np.log(events))


def _counted(dips: Distances, events: float) -> float:
    """The highest distance that lets at most `events` of the sorted `dips` through."""
    return float(dips[int(events)] - 1) if int(events) < len(dips) else np.inf


def wake_threshold(
    rom: Rom, word: int, limits: Limits, negatives: Sequence[Negatives], rate: float
) -> tuple[int, float]:
    """The threshold, and how often an hour the bank seems to say the phrase itself.

    Places that fit as well as a typical take are taken for the phrase, and are no false wakes.
    """
    recognizer = Recognizer(only(rom, [rom.words[word]]))

    def dips_in(rows: replaying.Rows) -> Distances:
        phrases = range(len(recognizer.rom.phrases))
        each = [replaying.phrase_distances(recognizer, at, rows)[0] for at in phrases]
        return _dips(np.min(each, axis=0))

    threshold, said = limits.highest, 0.0
    for kind in negatives:
        dips = np.sort(np.concatenate(map_threads(dips_in, kind.pieces)))
        allowed = _counted if kind.kind == OWN else threshold_for  # which may be too few for a line
        threshold = min(threshold, allowed(dips[dips > limits.typical], rate * kind.hours))
        said = max(said, (dips <= limits.typical).sum() / kind.hours * (kind.kind != OWN))
    return max(int(threshold), 1), float(said)


def with_thresholds(rom: Rom, thresholds: Sequence[float]) -> Rom:
    phrases = (each._replace(threshold=int(thresholds[each.word])) for each in rom.phrases)
    return replace(rom, phrases=tuple(phrases))


def command_thresholds(
    rom: Rom, limits: Sequence[Limits], negatives: Sequence[Negatives], rate: float
) -> list[int]:
    """For the words after the wake phrases. All are lowered alike, until they meet `rate`."""
    wakes = len(rom.wake_phrases)
    commands = only(with_thresholds(rom, [each.highest for each in limits]), rom.words[wakes:])
    opened = replace(commands.spotting or Spotting(), open_frames=ALWAYS_OPEN)
    recognizer, lowered = Recognizer(replace(commands, spotting=opened)), 0.0
    for kind in negatives:
        if kind.kind != OWN:
            step = max(int(rate * kind.hours / _ENOUGH_COMMANDS), 1)
            kind = replace(kind, pieces=kind.pieces[::step])
        heard = map_threads(lambda rows: replaying.replay(recognizer, rows), kind.pieces)
        dips = np.sort([(each.distance or 0) - each.threshold for own in heard for each in own])
        lowered = min(lowered, _counted(dips, rate * kind.hours))
    return [
        int(max(each.highest + lowered, min(each.typical, each.highest))) for each in limits[wakes:]
    ]
