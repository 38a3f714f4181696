"""Which of several recognizers suits a speaker. `scores` is by recognizer, take and word."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from popword.speakers import mlp
from popword.speakers.model import Model, Speech, Vector, hits


def by_accuracy(scores: Vector, labels: NDArray[np.int64]) -> int:
    """The paper's perfect classifier, if these are also the takes that it is scored on."""
    return int((scores.argmax(axis=2) == labels).sum(axis=1).argmax())


def by_fit(scores: Vector, labels: NDArray[np.int64] | None = None) -> int:
    """Where the words said score best. Without labels, a take's best score names its word."""
    if labels is None:
        labels = scores.max(axis=0).argmax(axis=1)
    return int(scores[:, np.arange(len(labels)), labels].sum(axis=1).argmax())


def perceptron_classifier(
    models: Sequence[Model], speech: Speech, seed: int = 0
) -> Callable[[Speech], int]:
    """The paper's attempt: learn, from a take's pattern, its speaker's best recognizer."""
    right = np.array([hits(model, speech) for model in models])
    best = {
        name: right[:, speech.speakers == name].sum(axis=1).argmax()
        for name in set(speech.speakers)
    }
    targets = [best[name] for name in speech.speakers]
    network = mlp.train(mlp.perceptron(seed), mlp.flat(speech), targets, 30, len(models))
    return lambda takes: int(network.predict_proba(mlp.flat(takes)).sum(axis=0).argmax())
