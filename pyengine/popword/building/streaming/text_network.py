"""The text side of an encoder: from a phrase's sounds to what its frames should look like."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from popword.text.features import STATES, Codes, features_of

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class States:
    """A row for each third of each sound.

    An embedding's dot product with `weights`, plus `biases`, is the log of how much likelier the
    state is than chance. `typical` is the mean embedding of real speech in that state, and
    `frames` is how long it usually lasts.
    """

    weights: Floats
    biases: Floats
    typical: Floats
    frames: Floats


@dataclass(frozen=True)
class TextNetwork:
    """Each matrix but `sound` has a row of biases last. tools/encoder trains them."""

    sound: Floats
    context: Floats
    hidden: Floats
    scores: Floats
    statistics: Floats

    @classmethod
    def load(cls, path: Path) -> "TextNetwork":
        with np.load(path) as file:
            return cls(**file)

    def describe(self, sounds: Codes) -> Floats:
        """The last hidden layer, for rows of a sound between its neighbours."""
        vectors = (features_of(sounds) @ self.sound).reshape(len(sounds), -1)
        mixed = _affine(vectors, self.context).clip(0).reshape(STATES * len(sounds), -1)
        return mixed + _affine(mixed, self.hidden).clip(0)

    def states(self, sounds: Codes) -> States:
        described = self.describe(sounds)
        scores, usual = _affine(described, self.scores), _affine(described, self.statistics)
        return States(scores[:, :-1], scores[:, -1], usual[:, :-1], np.exp(usual[:, -1]))


def _affine(rows: Floats, matrix: Floats) -> Floats:
    return rows @ matrix[:-1] + matrix[-1]
