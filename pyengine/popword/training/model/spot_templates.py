"""A spotter's first templates: each word's takes, clustered by their bits."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from popword import matching, spotting
from popword.rom.format import ACCEPT_ALL, FRAMES, Rom, Spotting, Template, pack_bits
from popword.spotting import Codes
from popword.training.material.bank import Indices
from popword.training.material.tape import Tape
from popword.training.model.templates import Clustering

_MOST_TAKES = 400
_LEAD_FRAMES, _TAIL_FRAMES = 40, 16
_LEAST_FRAMES = 22
_MOST_PACE = 12


def take_codes(rom: Rom, tape: Tape, spans: Indices) -> tuple[Codes, Indices]:
    """The takes' bits end to end, and the span of each there."""
    parts = [tape.energies(first - _LEAD_FRAMES, end + _TAIL_FRAMES) for first, end in spans]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    codes = spotting.codes(rom, spotting.normalise(np.concatenate(parts), starts))
    lag = (rom.spotting or Spotting()).lag
    return codes, (starts + _LEAD_FRAMES + lag)[:, None] + spans - spans[:, :1]


def take_distances(rom: Rom, tape: Tape, spans: Indices, word: int) -> NDArray[np.uint8]:
    """How near each take comes to the word's templates."""
    codes, places = take_codes(rom, tape, spans)
    return np.minimum.reduceat(spotting.word_distances(rom, codes, word + 1)[word], places[:, 0])


def _pace_for(frames: float) -> int:
    """The pace at which 30 template frames span a little less than `frames`."""
    return int(np.clip(16 - 16 * FRAMES / (0.95 * frames), 0, _MOST_PACE))


def first_templates(
    rom: Rom, tape: Tape, takes: list[Indices], counts: list[int], how: Clustering, seed: int
) -> Rom:
    """`takes` has the spans of each word's takes, and `counts` the most templates for it."""
    templates = []
    for word, (spans, count) in enumerate(zip(takes, counts, strict=True)):
        codes, places = take_codes(rom, tape, spans[:: len(spans) // _MOST_TAKES + 1])
        lengths = np.maximum(np.diff(places), _LEAST_FRAMES)
        bits = codes[places[:, 1:] - (lengths * np.linspace(1, 0, FRAMES)).astype(int)]
        distances = matching.distances(bits, bits, rom.settings)
        partition = how.partition(distances, count, seed)
        for cluster, frames in enumerate(how.represent(bits, distances, partition)):
            pace = _pace_for(float(np.median(lengths[partition == cluster])))
            templates.append(Template(word, 0, ACCEPT_ALL, pack_bits(frames, pace)))
    return replace(rom, templates=tuple(templates))
