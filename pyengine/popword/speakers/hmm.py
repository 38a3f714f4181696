"""A left-to-right hidden Markov model for each word, with one diagonal Gaussian a state."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from hmmlearn.hmm import GaussianHMM

from popword.rom.format import BANDS, FRAMES
from popword.speakers.model import Speech, Vector

STATES = 6
_STAY = 1 - STATES / FRAMES
_PRIOR_FRAMES = 5  # that the start counts for: ten takes are too few to set a variance alone


@dataclass(frozen=True)
class HmmModel:
    """`parameters` has the means, then the logarithms of the variances."""

    parameters: Vector

    @classmethod
    def fitted(cls, speech: Speech) -> Self:
        parts = speech.frames.reshape(len(speech), STATES, -1, BANDS)
        words = [parts[speech.labels == word] for word in range(speech.labels.max() + 1)]
        means = [word.mean(axis=(0, 2)) for word in words]
        log_variances = [np.log(word.var(axis=(0, 2)) + 1e-3) for word in words]
        return cls(np.ravel([means, log_variances])).trained(speech)

    def _gaussians(self) -> tuple[Vector, Vector]:
        means, log_variances = self.parameters.reshape(2, -1, STATES, BANDS)
        return means.copy(), np.exp(log_variances)

    def with_parameters(self, parameters: Vector) -> Self:
        return type(self)(parameters)

    def trained(self, speech: Speech) -> Self:
        means, variances = self._gaussians()
        transitions = _STAY * np.eye(STATES) + (1 - _STAY) * np.eye(STATES, k=1)
        transitions[-1, -1] = 1
        for word in np.unique(speech.labels):
            frames = speech.frames[speech.labels == word]
            model = GaussianHMM(
                STATES,
                means_prior=means[word].copy(),
                means_weight=_PRIOR_FRAMES,
                covars_prior=_PRIOR_FRAMES * variances[word],
                covars_weight=_PRIOR_FRAMES + 1,
                n_iter=3,
                params="mc",
                init_params="",
            )
            model.startprob_, model.transmat_ = np.eye(STATES)[0], transitions
            model.means_, model.covars_ = means[word], variances[word]
            model.fit(frames.reshape(-1, BANDS), [FRAMES] * len(frames))
            means[word], variances[word] = model.means_, model.covars_.diagonal(axis1=1, axis2=2)
        return self.with_parameters(np.ravel([means, np.log(variances)]))

    def scores(self, speech: Speech) -> Vector:
        """The forward algorithm, for all takes and words at once: hmmlearn takes one at a time."""
        means, variances = (each.reshape(-1, BANDS) for each in self._gaussians())
        constants = (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1)
        emitted = (
            speech.frames @ (means / variances).T
            - (speech.frames**2 @ (1 / variances).T + constants) / 2
        )
        emitted = emitted.reshape(len(speech), FRAMES, -1, STATES)
        stay = np.log(np.r_[[_STAY] * (STATES - 1), 1])
        forward = np.where(np.arange(STATES) == 0, emitted[:, 0], -np.inf)
        for frame in range(1, FRAMES):
            moved = forward[..., :-1] + np.log(1 - _STAY)
            forward = forward + stay
            forward[..., 1:] = np.logaddexp(forward[..., 1:], moved)
            forward += emitted[:, frame]
        return np.logaddexp.reduce(forward, axis=2)

    def distances(self, others: Vector) -> Vector:
        """The symmetric Kullback-Leibler divergence, summed over corresponding states."""
        our_means, our_logs = self.parameters.reshape(2, -1)
        means, logs = others.reshape(len(others), 2, -1).transpose(1, 0, 2)
        apart = (means - our_means) ** 2 * (np.exp(-logs) + np.exp(-our_logs)) / 2
        return (apart + np.cosh(logs - our_logs) - 1).sum(axis=1)
