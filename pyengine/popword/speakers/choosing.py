"""Which of several recognizers suits a speaker. `scores` is by recognizer, take and word."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from popword.speakers import mlp
from popword.speakers.model import Model, Speech, Vector, hits


def by_accuracy(scores: Vector, labels: NDArray[np.int64]) -> int:
    """The paper's perfect classifier, if these are also the takes that it is scored on."""
    return int((scores.argmax(axis=2) == labels).sum(axis=1).argmax())


def by_lead(scores: Vector, labels: NDArray[np.int64] | None = None) -> int:
    """Where the right words lead the others most. Without labels, all recognizers vote on them.

    A lead counts only up to a typical one, so that it is the doubtful takes that decide.
    """
    if labels is None:
        labels = scores.mean(axis=0).argmax(axis=1)
    right = np.arange(scores.shape[2]) == labels[:, None]
    leads = scores[:, right] - np.where(right, -np.inf, scores).max(axis=2)
    return int(np.tanh(leads / (np.median(np.abs(leads)) + 1e-9)).sum(axis=1).argmax())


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
