"""Gradient descent, through signs too."""

import numpy as np
from numba import njit

from popword.building.isolated.network import Floats

_WARM_UP_STEPS = 100


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam_step(
    values: Floats, gradient: Floats, moments: Floats, rate: float, shrink: float
) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(values)):
        # The small term keeps an idle moment from decaying into slow denormal numbers.
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i]) + np.float32(1e-20)
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] - square[i]) + np.float32(1e-20)
        values[i] = values[i] * np.float32(shrink) - np.float32(rate) * mean[i] / np.sqrt(square[i])


class AdamW:
    def __init__(self, values: Floats, rate: float, decay: float = 0) -> None:
        self._values, self._rate, self._decay = values.reshape(-1, copy=False), rate, decay
        self._moments = np.zeros((2, values.size), np.float32)

    def step(self, gradient: Floats, pace: float, step: int) -> None:
        rate = pace * self._rate
        unbiased = rate * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        _adam_step(self._values, gradient.ravel(), self._moments, unbiased, 1 - rate * self._decay)


def lr_schedule(step: int, steps: int) -> float:
    """The share of the learning rate: up in a line, and then down along a cosine."""
    return min((step + 1) / _WARM_UP_STEPS, 1) * (1 + float(np.cos(np.pi * step / steps))) / 2


def signs_of(values: Floats) -> Floats:
    return np.copysign(np.float32(1), values)


def through_signs(sums: Floats) -> Floats:
    """What stands in for the sign's gradient: 1 at 0, and nothing far from it."""
    return np.maximum(1 - np.abs(sums) / 2, 0)
