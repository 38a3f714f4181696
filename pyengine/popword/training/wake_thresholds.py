"""A spotter's thresholds, from how near speech that it never trained on comes to each word."""

from dataclasses import replace

import numpy as np

from popword.rom.format import Rom
from popword.training.material.bank import Indices

_TAIL_DIPS = 40
_CAUTION = 0.75  # other voices differ from the few that are held out, so aim below the rate asked
_HIGHEST_THRESHOLD = 150
_COMMANDS_AN_HOUR = 130  # of unbroken talk, all together. That is one in seven openings of 4 s


def threshold_for(distances: Indices, events: float) -> int:
    """The threshold that lets through about `events` of these dips, the lowest of which is first.

    So few dips are a noisy count. Below the lowest few dozen, though, their number falls by a
    steady factor with each step of distance, and that factor can be measured.
    """
    count = min(max(_TAIL_DIPS, round(2 * events)), len(distances) - 1)
    if count < 2:
        return _HIGHEST_THRESHOLD
    edge = distances[count]
    tail = distances[distances <= edge]
    scale = np.mean(edge + 0.5 - tail)
    return int(np.clip(edge - scale * np.log(len(tail) / events), 1, _HIGHEST_THRESHOLD))


def with_thresholds(
    rom: Rom, dips: list[Indices], hours: float, false_wakes_per_hour: float
) -> Rom:
    """`dips` has each word's distances, in `hours` of speech."""
    wakes = len(rom.wake_phrases)
    events = _CAUTION * false_wakes_per_hour * hours
    thresholds = [threshold_for(each, events) for each in dips[:wakes]]
    if commands := dips[wakes:]:
        together = threshold_for(np.sort(np.concatenate(commands)), _COMMANDS_AN_HOUR * hours)
        thresholds += [together] * len(commands)
    templates = (each._replace(threshold=thresholds[each.word]) for each in rom.templates)
    return replace(rom, templates=tuple(templates))
