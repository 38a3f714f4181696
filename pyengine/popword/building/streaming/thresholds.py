"""Each word's threshold, from how near the bank's speech and music come to it."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from popword.building.streaming.negatives import OWN
from popword.building.streaming.places import Places, distances_of
from popword.rom.phrases import EVEN_DISTANCE, STEPS_A_NAT, WAKE_CEILING

Distances = NDArray[np.float64]

FALSE_WAKES_PER_HOUR = 0.5
SURE_DISTANCE = EVEN_DISTANCE - 3 * STEPS_A_NAT
"""The bank has no transcripts, so a place as near as this is taken to be the word itself."""
_MORE_PLACES = 20
_LONG_PHRASE = 16  # sounds


def threshold_for(distances: Distances, events: float) -> float:
    """The distance below which about `events` of the sorted `distances` lie.

    So few places are a noisy count. Their number, though, falls by a steady factor with each step
    of distance, so a line through the nearby ones finds it better, even below the lowest.
    """
    ranks = np.arange(int(0.8 * events), min(int(2 * events) + _MORE_PLACES, len(distances)))
    if len(ranks) < 2:
        return np.inf
    slope, intercept = np.polyfit(np.log(ranks + 0.5), distances[ranks], 1)
    return float(intercept + slope * np.log(events))


def _counted(distances: Distances, events: float) -> float:
    """The highest that lets at most `events` of the sorted `distances` through.

    It leaves a step to spare, since the engine rounds a term's weights.
    """
    return float(distances[int(events)] - 2) if int(events) < len(distances) else np.inf


def wake_ceiling(rate: float, sounds: int) -> float:
    """A long phrase's takes lie far under it, and so would one that lacks a word or two."""
    usual = max(WAKE_CEILING - max(sounds - _LONG_PHRASE, 0), SURE_DISTANCE)
    return usual + STEPS_A_NAT * float(np.log(rate / FALSE_WAKES_PER_HOUR))


def shared_threshold(
    phrases: Sequence[Sequence[Places]], rates: Mapping[str, float], ceiling: float
) -> int:
    """For phrases that together may be heard so often an hour in each kind of audio."""
    threshold = ceiling
    for places in zip(*phrases, strict=True):
        audio, distances = places[0].audio, distances_of(places)
        if audio.kind in rates:
            events = rates[audio.kind] * audio.hours
            if audio.kind == OWN:  # which is surely not the word, and may be too little for a line
                threshold = min(threshold, _counted(distances, events))
            else:
                others = distances[distances > SURE_DISTANCE]
                threshold = min(threshold, threshold_for(others, events))
    return int(max(threshold, min(SURE_DISTANCE, ceiling)))


def rates_at(phrases: Sequence[Sequence[Places]], threshold: int) -> dict[str, float]:
    """How often an hour they are heard in each kind of the bank's audio."""
    return {
        places[0].audio.kind: float(
            (distances_of(places) <= threshold).sum() / places[0].audio.hours
        )
        for places in zip(*phrases, strict=True)
        if places[0].audio.kind != OWN
    }
