"""A word's takes to its first templates, by the 1984 clustering."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from popword import matching
from popword.building.clustering import Clustering
from popword.rom.format import ACCEPT_ALL, Bits, Template, pack_bits
from popword.rom.image import Rom
from popword.work import Progress, map_threads, silent

_LEAST_WINS = 0.01


def with_templates(rom: Rom, by_word: Sequence[Bits], threshold: int = ACCEPT_ALL) -> Rom:
    templates = (
        Template(word, 0, threshold, pack_bits(frames))
        for word, bits in enumerate(by_word)
        for frames in bits
    )
    return replace(rom, templates=tuple(templates))


def without_idle(rom: Rom, bits: Bits, labels: NDArray[np.int64]) -> Rom:
    """Drops each template that is its word's nearest to almost none of these examples."""
    distances, kept = matching.template_distances(rom, bits), []
    owners = np.array([template.word for template in rom.templates])
    for word in np.unique(owners):
        own = np.flatnonzero(owners == word)
        wins = np.bincount(distances[labels == word][:, own].argmin(axis=1), minlength=len(own))
        kept += own[wins >= _LEAST_WINS * wins.sum()].tolist()
    return replace(rom, templates=tuple(rom.templates[index] for index in kept))


def cluster_words(
    rom: Rom,
    bits: Bits,
    labels: NDArray[np.int64],
    count: int,
    how: Clustering,
    seed: int,
    progress: Progress = silent,
) -> Rom:
    """`rom` with up to `count` templates for each of its words, which accept anything."""

    def cluster(word: int) -> Bits:
        return how.templates(bits[labels == word], count, rom.settings, seed)

    return with_templates(rom, map_threads(cluster, range(len(rom.words)), "Clustering", progress))
