"""A perceptron with one hidden layer, over a whole pattern."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neural_network import MLPClassifier

from popword.speakers.model import Speech, Vector


def flat(speech: Speech) -> Vector:
    return speech.frames.reshape(len(speech), -1)


def perceptron(seed: int = 0) -> MLPClassifier:
    return MLPClassifier(
        (48,), solver="sgd", learning_rate_init=0.01, alpha=0.05, random_state=seed
    )


def train(
    network: MLPClassifier, inputs: Vector, targets: ArrayLike, epochs: int, classes: int
) -> MLPClassifier:
    for _ in range(epochs):
        network.set_params(batch_size=min(32, len(inputs))).partial_fit(
            inputs, targets, classes=range(classes)
        )
    return network


@dataclass(frozen=True)
class MlpModel:
    network: MLPClassifier

    @classmethod
    def fitted(cls, speech: Speech, seed: int = 0) -> Self:
        return cls(
            train(perceptron(seed), flat(speech), speech.labels, 30, speech.labels.max() + 1)
        )

    @property
    def parameters(self) -> Vector:
        return np.concatenate(
            [each.ravel() for each in self.network.coefs_ + self.network.intercepts_]
        )

    def with_parameters(self, parameters: Vector) -> Self:
        network, at = deepcopy(self.network), 0
        for each in network.coefs_ + network.intercepts_:
            each.flat = parameters[at : at + each.size]
            at += each.size
        return type(self)(network)

    def trained(self, speech: Speech) -> Self:
        network = deepcopy(self.network)
        return type(self)(train(network, flat(speech), speech.labels, 20, len(network.classes_)))

    def scores(self, speech: Speech) -> Vector:
        return np.log(self.network.predict_proba(flat(speech)) + 1e-30)

    def distances(self, others: Vector) -> Vector:
        return np.linalg.norm(others - self.parameters, axis=1)
