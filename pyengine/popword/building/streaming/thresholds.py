"""Each word's threshold, from how near the bank's speech and music come to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword.building.streaming.negatives import OWN, Negatives
from popword.rom.format import ALWAYS_OPEN, SPOT_FRAME_RATE, Rom, Spotting
from popword.rom.phrases import Phrase
from popword.rom.tuning import only
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer
from popword.spotting import FAR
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
    padded = np.pad(distances, (0, -len(distances) % _WINDOW), constant_values=FAR)
    least = np.pad(padded.reshape(-1, _WINDOW).min(axis=1), 1, constant_values=FAR)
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


def for_wake(
    rom: Rom,
    own: Sequence[int],
    limits: Sequence[Limits],
    negatives: Sequence[Negatives],
    rate: float,
) -> tuple[list[Phrase], float]:
    """One word's `own` phrases with their thresholds, and how often an hour the bank says it.

    `limits` has those of all the ROM's phrases. The word's are lowered alike, until they meet
    `rate`. Places that fit as well as a typical take are taken for the word, and not counted.
    """
    recognizer = Recognizer(replace(rom, phrases=tuple(rom.phrases[at] for at in own)))
    top = max(limits[at].highest for at in own)
    offsets = [round(top - limits[at].highest) for at in own]
    typical = min(limits[at].typical + offset for at, offset in zip(own, offsets, strict=True))

    def dips_in(rows: replaying.Rows) -> Distances:
        each = (replaying.phrase_distances(recognizer, at, rows)[0] for at in range(len(own)))
        least = np.min([d.clip(max=FAR - by) + by for d, by in zip(each, offsets, strict=True)], 0)
        return _dips(least)

    threshold, said = top, 0.0
    for kind in negatives:
        dips = np.sort(np.concatenate(map_threads(dips_in, kind.pieces)))
        allowed = _counted if kind.kind == OWN else threshold_for  # which may be too few for a line
        threshold = min(threshold, allowed(dips[dips > typical], rate * kind.hours))
        said = max(said, (dips <= typical).sum() / kind.hours * (kind.kind != OWN))
    pairs = zip(recognizer.rom.phrases, offsets, strict=True)
    return [each._replace(threshold=max(int(threshold) - by, 1)) for each, by in pairs], float(said)


def for_commands(
    rom: Rom,
    own: Sequence[int],
    limits: Sequence[Limits],
    negatives: Sequence[Negatives],
    rate: float,
) -> list[Phrase]:
    """The same for all commands together, but no threshold falls below a typical take."""
    phrases = tuple(
        rom.phrases[at]._replace(threshold=max(int(limits[at].highest), 0)) for at in own
    )
    commands = only(replace(rom, phrases=phrases), rom.words[len(rom.wake_phrases) :])
    opened = replace(commands.spotting or Spotting(), open_frames=ALWAYS_OPEN)
    recognizer, lowered = Recognizer(replace(commands, spotting=opened)), 0.0
    for kind in negatives:
        if kind.kind != OWN:
            step = max(int(rate * kind.hours / _ENOUGH_COMMANDS), 1)
            kind = replace(kind, pieces=kind.pieces[::step])
        heard = map_threads(lambda rows: replaying.replay(recognizer, rows), kind.pieces)
        dips = np.sort([(each.distance or 0) - each.threshold for found in heard for each in found])
        lowered = min(lowered, _counted(dips, rate * kind.hours))
    return [
        each._replace(threshold=int(max(its.highest + lowered, min(its.typical, its.highest), 1)))
        for each, its in zip(phrases, (limits[at] for at in own), strict=True)
    ]
