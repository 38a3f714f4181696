"""Speakers as their recognizers see them: in types, and on a map."""

from collections.abc import Mapping, Sequence

import numpy as np

from popword import clustering
from popword.speakers.model import Model, Speech

Groups = list[list[str]]


def personal_models(start: Model, speech: Speech) -> dict[str, Model]:
    return {
        str(speaker): start.trained(speech.by(speaker)) for speaker in np.unique(speech.speakers)
    }


def speaker_types(personal: Mapping[str, Model], count: int, seed: int = 0) -> Groups:
    """CEX over the distances between the speakers' own recognizers."""
    parameters = np.array([model.parameters for model in personal.values()])
    partition = clustering.cex(
        [model.distances(parameters) for model in personal.values()], count, seed=seed
    )
    return [np.array(list(personal))[partition == cluster].tolist() for cluster in range(count)]


def random_groups(groups: Groups, seed: int = 0) -> Groups:
    """The paper's control: the same sizes, with the speakers dealt at random."""
    speakers = np.random.default_rng(seed).permutation(np.concatenate(groups))
    return [part.tolist() for part in np.split(speakers, np.cumsum(list(map(len, groups)))[:-1])]


def kohonen_map(
    personal: Sequence[Model], side: int = 6, passes: int = 40, seed: int = 0
) -> list[Model]:
    """A recognizer for each node of a square self-organising map, row by row."""
    rng = np.random.default_rng(seed)
    parameters = np.array([model.parameters for model in personal])
    nodes = parameters[rng.integers(len(personal), size=side * side)]
    places = np.indices((side, side)).reshape(2, -1).T
    for done in np.linspace(0, 1, passes):
        radius, rate = side / 2 * (1.4 / side) ** done, 0.5 * 0.1**done
        for speaker in rng.permutation(len(personal)):
            winner = personal[speaker].distances(nodes).argmin()
            pull = rate * np.exp(-((places - places[winner]) ** 2).sum(axis=1) / (2 * radius**2))
            nodes += pull[:, None] * (parameters[speaker] - nodes)
    return [personal[0].with_parameters(node) for node in nodes]
