"""Learned zones in floating point: convolutions over time, each batch-normalised."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_EPSILON = 1e-4


@njit(cache=True, nogil=True)
def unfold(frames: Floats, span: int) -> Floats:
    """(batch, time, channels) to one row of `span` frames around each, with zeros past the ends."""
    batch, time, channels = frames.shape
    rows = np.empty((batch * time, span * channels), frames.dtype)
    padded = np.zeros((time + span - 1) * channels, frames.dtype)
    for item in range(batch):
        source, inner = frames[item].ravel(), padded[span // 2 * channels :]
        for i in range(time * channels):
            inner[i] = source[i]
        for frame in range(time):
            row, window = rows[item * time + frame], padded[frame * channels :]
            for i in range(span * channels):
                row[i] = window[i]
    return rows


@njit(cache=True, nogil=True, fastmath=True)
def _activate(
    sums: Floats, gain: Floats, bias: Floats, keep: Floats, least: float
) -> tuple[Floats, Floats]:
    """Standardises `sums` in place. Returns the outputs, and each unit's 1 / deviation."""
    rows, units = sums.shape
    mean, scale = np.zeros_like(gain), np.zeros_like(gain)
    for row in range(rows):
        for unit in range(units):
            mean[unit] += sums[row, unit]
            scale[unit] += sums[row, unit] * sums[row, unit]
    for unit in range(units):
        mean[unit] /= rows
        scale[unit] = 1 / np.sqrt(max(scale[unit] / rows - mean[unit] ** 2, 0) + _EPSILON)
    out = np.empty_like(sums)
    for row in range(rows):
        for unit in range(units):
            value = (sums[row, unit] - mean[unit]) * scale[unit]
            sums[row, unit] = value
            out[row, unit] = max(value * gain[unit] + bias[unit], least) * keep[row, unit]
    return out, scale


@njit(cache=True, nogil=True, fastmath=True)
def _activate_backward(
    gradient: Floats, standard: Floats, out: Floats, keep: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    """Turns the outputs' `gradient` into the sums', in place. Returns the gain's and the bias's."""
    rows, units = gradient.shape
    gain_gradient, bias_gradient = np.zeros_like(scale), np.zeros_like(scale)
    for row in range(rows):
        for unit in range(units):
            value = gradient[row, unit] * keep[row, unit] * (out[row, unit] != 0)
            gradient[row, unit] = value
            gain_gradient[unit] += value * standard[row, unit]
            bias_gradient[unit] += value
    along, mean = np.empty_like(scale), np.empty_like(scale)
    for unit in range(units):
        along[unit], mean[unit] = gain_gradient[unit] / rows, bias_gradient[unit] / rows
    for row in range(rows):
        for unit in range(units):
            value = gradient[row, unit] - mean[unit] - standard[row, unit] * along[unit]
            gradient[row, unit] = value * scale[unit]
    return gain_gradient, bias_gradient


@dataclass
class Layer:
    weights: Floats  # (span, inputs, outputs)
    gain: Floats
    bias: Floats


@dataclass
class Network:
    """ReLU after every layer but the last, whose signs are the bits."""

    layers: list[Layer]
    _store: list[tuple[Floats, ...]] = field(default_factory=list, repr=False)

    @classmethod
    def random(
        cls, inputs: int, shape: tuple[tuple[int, int], ...], rng: np.random.Generator
    ) -> "Network":
        """`shape` has each layer's span and outputs."""
        layers = []
        for span, outputs in shape:
            weights = rng.normal(0, (span * inputs) ** -0.5, (span, inputs, outputs))
            ones = np.ones(outputs, np.float32)
            layers.append(Layer(weights.astype(np.float32), ones, 0 * ones))
            inputs = outputs
        return cls(layers)

    @property
    def parameters(self) -> list[Floats]:
        return [each for layer in self.layers for each in (layer.weights, layer.gain, layer.bias)]

    def forward(self, frames: Floats, keep: Floats) -> Floats:
        """`keep` is a long run of dropout factors, or of ones, to take the hidden units' from."""
        self._store = []
        batch, time, _ = frames.shape
        for layer in self.layers:
            span, _, outputs = layer.weights.shape
            rows = unfold(frames, span)
            sums = rows @ layer.weights.reshape(-1, outputs)
            hidden = layer is not self.layers[-1]
            factors = keep[: sums.size].reshape(sums.shape) if hidden else np.ones_like(sums)
            keep = keep[sums.size :]
            least: Any = sums.dtype.type(0 if hidden else -1e9)
            out, scale = _activate(sums, layer.gain, layer.bias, factors, least)
            self._store.append((rows, sums, out, factors, scale))
            frames = out.reshape(batch, time, outputs)
        return frames

    def backward(self, gradient: Floats) -> list[Floats]:
        """The gradients of `parameters`, from that of the last `forward`'s result. Uses it up."""
        gradients: list[Floats] = []
        batch, time, _ = gradient.shape
        for layer in reversed(self.layers):
            rows, standard, out, factors, scale = self._store.pop()
            span, inputs, _ = layer.weights.shape
            flat = gradient.reshape(out.shape)
            gain, bias = _activate_backward(flat, standard, out, factors, scale * layer.gain)
            gradients[:0] = (rows.T @ flat).reshape(layer.weights.shape), gain, bias
            if self._store:
                mirrored = layer.weights[::-1].transpose(0, 2, 1).reshape(-1, inputs)
                gradient = unfold(flat.reshape(batch, time, -1), span) @ mirrored
        return gradients

    def folded(self, frames: Floats) -> list[tuple[Floats, Floats]]:
        """Each layer as plain weights and biases, normalised as over `frames`."""
        plain = []
        for layer in self.layers:
            span, _, outputs = layer.weights.shape
            sums = unfold(frames, span) @ layer.weights.reshape(-1, outputs)
            scale = layer.gain / np.sqrt(sums.var(axis=0, dtype=float) + _EPSILON)
            bias = (layer.bias - sums.mean(axis=0, dtype=float) * scale).astype(np.float32)
            scale = scale.astype(np.float32)
            plain.append((layer.weights * scale, bias))
            frames = np.maximum(sums * scale + bias, 0).reshape(len(frames), -1, outputs)
        return plain


def run_plain(plain: list[tuple[Floats, Floats]], frames: Floats) -> list[Floats]:
    """Each layer's sums, before its ReLU or sign."""
    sums = []
    for weights, bias in plain:
        flat = unfold(frames, len(weights)) @ weights.reshape(-1, len(bias)) + bias
        sums.append(flat.reshape(len(frames), -1, len(bias)))
        frames = np.maximum(sums[-1], 0)
    return sums
