"""Recordings that look wrong, and words that sound alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from popword import matching
from popword.building.estimates import Indices
from popword.corpus.clips import Problem
from popword.corpus.takes import Take, patterns_of
from popword.rom.image import Rom
from popword.scoring.clips import Evaluation

_REFERENCES_A_WORD = 40
_NEIGHBOURS = 2
_CLEARLY_NEARER = 0.7


def neighbour_distances(rom: Rom, takes: Sequence[Take], labels: Indices) -> NDArray[np.float64]:
    """From each take to its two nearest other takes of each word, on average."""
    bits = matching.quantise(rom, patterns_of(take.utterance for take in takes))
    columns = []
    for word in range(labels.max() + 1):
        members = np.flatnonzero(labels == word)
        members = members[:: len(members) // _REFERENCES_A_WORD + 1]
        distances = matching.distances(bits, bits[members], rom.settings).astype(float)
        distances[members, np.arange(len(members))] = np.inf
        columns.append(np.sort(distances)[:, :_NEIGHBOURS].mean(axis=1))
    return np.transpose(columns)


def review(
    rom: Rom,
    words: Sequence[str],
    takes: Sequence[Take],
    labels: Indices,
    held_out: Evaluation | None,
) -> tuple[list[Problem], list[tuple[str, str, float]]]:
    """Suspect takes, the worst first, and pairs of words with their share of confused takes.

    Templates fit their own takes, wrong ones too, so takes are compared with each other.
    """
    if not takes:
        return [], []
    recorded, labels = np.unique(labels, return_inverse=True)
    words = [words[index] for index in recorded]
    distances = neighbour_distances(rom, takes, labels)
    nearest, own = distances.argmin(axis=1), distances[np.arange(len(takes)), labels]
    odd = np.flatnonzero(np.isfinite(own) & (distances.min(axis=1) < _CLEARLY_NEARER * own))
    suspects = [
        Problem.of(
            takes[at].clip, f'probably under the wrong word: it sounds like "{words[nearest[at]]}"'
        )
        for at in odd[np.argsort(distances[odd].min(axis=1) / own[odd], kind="stable")].tolist()
    ]
    suspects += [Problem.of(take.clip, flaw) for take in takes for flaw in take.flaws]

    if held_out:
        answers = [(each.clip.word, each.nearest) for each in held_out.spoken]
    else:
        answers = [(words[labels[i]], words[nearest[i]]) for i in np.flatnonzero(np.isfinite(own))]
    said = Counter(word for word, _ in answers)
    mixed = Counter((min(a, b), max(a, b)) for a, b in answers if b is not None and a != b)
    pairs = [(a, b, count / (said[a] + said[b])) for (a, b), count in mixed.items() if count > 1]
    return suspects, sorted((pair for pair in pairs if pair[2] >= 0.04), key=lambda pair: -pair[2])
