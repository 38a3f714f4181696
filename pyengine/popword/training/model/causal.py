"""A spotter's zones in floating point: residual blocks that see only the past.

A batch is one long run of frames, so that every step is a few large operations. The kernels see
four frames as one row, which makes their inner loops a whole number of vectors.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword.rom.causal_layers import FIRST_INPUTS, OUTPUTS, Shape
from popword.spotting import INPUTS
from popword.training.model.network import Floats

Three = tuple[Floats, ...]

INPUT_STEP = 1 / 32
_EPSILON = 1e-4
_THINNING = 0.03
_FOLD = 4
_MARGIN = 32  # rows of zeros around an array that is read at an offset


def _folded(array: Floats) -> Floats:
    return array.reshape(-1, _FOLD * array.shape[1])


@njit(cache=True, nogil=True, inline="always")
def _spread(values: Floats) -> Floats:
    out = np.empty(_FOLD * len(values), values.dtype)
    for i in range(len(out)):
        out[i] = values[i % len(values)]
    return out


@njit(cache=True, nogil=True, inline="always")
def _gathered(values: Floats) -> Floats:
    out = np.zeros(len(values) // _FOLD, values.dtype)
    for i in range(len(values)):
        out[i % len(out)] += values[i]
    return out


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _activate(
    sums: Floats, norm: Floats, skip: Floats, keep: Any, least: Any, out: Floats
) -> Floats:
    """Normalises by `norm`, a gain and a bias, and adds `keep` times `skip`.

    Returns each unit's mean and 1 / deviation.
    """
    rows, width = sums.shape
    total, squares = np.zeros(width, sums.dtype), np.zeros(width, sums.dtype)
    for row in range(rows):
        for i in range(width):
            total[i] += sums[row, i]
            squares[i] += sums[row, i] * sums[row, i]
    moments, factors = np.empty_like(norm), np.empty_like(norm)
    total, squares = _gathered(total), _gathered(squares)
    for unit in range(len(total)):
        mean = moments[0, unit] = total[unit] / (rows * _FOLD)
        variance = max(squares[unit] / (rows * _FOLD) - mean * mean, 0)
        moments[1, unit] = 1 / np.sqrt(variance + _EPSILON)
        factors[0, unit] = norm[0, unit] * moments[1, unit]
        factors[1, unit] = norm[1, unit] - mean * factors[0, unit]
    scale, offset = _spread(factors[0]), _spread(factors[1])
    for row in range(rows):
        for i in range(width):
            out[row, i] = max(sums[row, i] * scale[i] + offset[i] + keep * skip[row, i], least)
    return moments


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _activate_backward(
    gradient: Floats, sums: Floats, out: Floats, norm: Floats, moments: Floats, to_sums: Floats
) -> Floats:
    """Masks `gradient` by the ReLU in place, writes that of the sums, and returns the norm's."""
    rows, width = sums.shape
    total, along = np.zeros(width, sums.dtype), np.zeros(width, sums.dtype)
    for row in range(rows):
        for i in range(width):
            value = gradient[row, i] * (out[row, i] != 0)
            gradient[row, i] = value
            total[i] += value
            along[i] += value * sums[row, i]
    result, factors = np.empty_like(norm), np.empty((3, norm.shape[1]), norm.dtype)
    total, along = _gathered(total), _gathered(along)
    for unit in range(len(total)):
        mean, inverse = moments[0, unit], moments[1, unit]
        result[0, unit], result[1, unit] = (along[unit] - mean * total[unit]) * inverse, total[unit]
        scale = factors[0, unit] = norm[0, unit] * inverse
        factors[1, unit] = -scale * inverse * result[0, unit] / (rows * _FOLD)
        factors[2, unit] = -scale * total[unit] / (rows * _FOLD) - mean * factors[1, unit]
    direct, through, offset = _spread(factors[0]), _spread(factors[1]), _spread(factors[2])
    for row in range(rows):
        for i in range(width):
            to_sums[row, i] = direct[i] * gradient[row, i] + through[i] * sums[row, i] + offset[i]
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _add_taps(taps: Floats, frames: Three, keep: Any, out: Floats) -> None:
    a, b, c = frames
    first, second, third = _spread(taps[0]), _spread(taps[1]), _spread(taps[2])
    for row in range(len(out)):
        for i in range(out.shape[1]):
            mixed = first[i] * a[row, i] + second[i] * b[row, i] + third[i] * c[row, i]
            out[row, i] = keep * out[row, i] + mixed


@njit(cache=True, nogil=True, fastmath=True)
def _taps_gradient(gradient: Floats, frames: Three, out: Floats) -> None:
    (a, b, c), width = frames, gradient.shape[1]
    first, second, third = (
        np.zeros(width, a.dtype),
        np.zeros(width, a.dtype),
        np.zeros(width, a.dtype),
    )
    for row in range(len(gradient)):
        for i in range(width):
            first[i] += gradient[row, i] * a[row, i]
            second[i] += gradient[row, i] * b[row, i]
            third[i] += gradient[row, i] * c[row, i]
    for tap, sums in enumerate((_gathered(first), _gathered(second), _gathered(third))):
        for unit in range(len(sums)):
            out[tap, unit] = sums[unit]


@dataclass(frozen=True)
class CausalNetwork:
    """Layers are the first, a depthwise and a pointwise one for each block, and the last.

    `weights` and `norms` are flat, so that one optimiser step moves each. A norm is a row of gains
    and a row of biases.
    """

    shape: Shape
    weights: Floats
    norms: Floats

    @staticmethod
    def _sizes(shape: Shape) -> list[tuple[int, int]]:
        block = [(3, shape.units), (shape.units, shape.units)]
        return [(FIRST_INPUTS, shape.units), *block * len(shape.dilations), (shape.units, OUTPUTS)]

    @classmethod
    def random(cls, shape: Shape, rng: np.random.Generator) -> "CausalNetwork":
        sizes = cls._sizes(shape)
        weights = [rng.normal(0, min(rows**-0.5, 0.3), rows * units) for rows, units in sizes]
        gains = [1, *[1, 0.5] * len(shape.dilations), 1]
        norms = [np.repeat([gain, 0], units) for gain, (_, units) in zip(gains, sizes, strict=True)]
        return cls(shape, *(np.concatenate(each, dtype=np.float32) for each in (weights, norms)))

    def layers(self) -> Iterator[tuple[Floats, Floats]]:
        """Views of each layer's weights and norm."""
        at = norm_at = 0
        for rows, units in self._sizes(self.shape):
            weights, norm = self.weights[at:][: rows * units], self.norms[norm_at:][: 2 * units]
            yield weights.reshape(rows, units), norm.reshape(2, units)
            at, norm_at = at + weights.size, norm_at + norm.size

    def thin_out(self) -> None:
        """Draws the depthwise biases down to 0, so that most of those units rest at any time.

        The engine skips an input that is 0, and the budgets for its instructions count on that.
        """
        for _, (_, biases) in list(self.layers())[1:-1:2]:
            biases -= _THINNING * np.maximum(biases, 0)


class Pass:
    """One thread's run through a network. It keeps its arrays, as new ones cost page faults."""

    def __init__(self, network: CausalNetwork) -> None:
        self._layers, self._dilations = list(network.layers()), network.shape.dilations
        self.gradients = CausalNetwork(network.shape, 0 * network.weights, 0 * network.norms)
        self._gradient_layers = list(self.gradients.layers())
        self._type = network.weights.dtype.type
        self._arrays: dict[object, Floats] = {}
        self._frames = 0
        self.moments: dict[int, Floats] = {}

    def _array(self, name: object, units: int, offset: int = 0) -> Floats:
        if name not in self._arrays or len(self._arrays[name]) < self._frames + 2 * _MARGIN:
            rows = self._frames * 5 // 4 + 2 * _MARGIN
            self._arrays[name] = np.zeros((rows, units), self._type)
        return self._arrays[name][_MARGIN + offset :][: self._frames]

    def sums(self, layer: int) -> Floats:
        return self._array(("sums", layer), self._layers[layer][0].shape[1])

    def outputs(self, layer: int, offset: int = 0) -> Floats:
        """Layer -1 is the first layer's inputs."""
        units = self._layers[layer][0].shape[1] if layer >= 0 else FIRST_INPUTS
        return self._array(("outputs", layer), units, offset)

    def _past(self, layer: int) -> Three:
        """What a depthwise layer reads, the earliest first."""
        dilation = self._dilations[layer // 2]
        return tuple(_folded(self.outputs(layer - 1, -back * dilation)) for back in (2, 1, 0))

    def _is_depthwise(self, layer: int) -> bool:
        return layer % 2 == 1 and layer < len(self._layers) - 1

    def forward(self, inputs: NDArray[np.uint8]) -> Floats:
        """For each frame, 16 sums. The signs of the first 14 are its bits."""
        self._frames = len(inputs)
        unfolded = self.outputs(-1)
        for back in range(3):
            columns = slice((2 - back) * INPUTS, (3 - back) * INPUTS)
            unfolded[back:, columns] = inputs[: len(inputs) - back] * self._type(INPUT_STEP)
        for layer, (weights, norm) in enumerate(self._layers):
            sums, last = self.sums(layer), layer == len(self._layers) - 1
            if self._is_depthwise(layer):
                _add_taps(weights, self._past(layer), self._type(0), _folded(sums))
            else:
                np.matmul(self.outputs(layer - 1), weights, out=sums)
            adds = layer > 0 and layer % 2 == 0
            skip, out = _folded(self.outputs(layer - 2) if adds else sums), self.outputs(layer)
            keep, least = self._type(adds), self._type(-1e9 if last else 0)
            self.moments[layer] = _activate(_folded(sums), norm, skip, keep, least, _folded(out))
        return out

    def backward(self, gradient: Floats) -> CausalNetwork:
        """The parameters' gradients, from that of the last `forward`'s result, which it uses up."""
        for layer in reversed(range(len(self._layers))):
            weights, norm = self._layers[layer]
            of_weights, of_norm = self._gradient_layers[layer]
            inputs, units = weights.shape
            of_sums = self._array(("of sums", units), units)
            of_out, sums, out = map(_folded, (gradient, self.sums(layer), self.outputs(layer)))
            of_norm[:] = _activate_backward(
                of_out, sums, out, norm, self.moments[layer], _folded(of_sums)
            )
            if self._is_depthwise(layer):
                _taps_gradient(_folded(of_sums), self._past(layer), of_weights)
                self._array(("of sums", units), units, self._frames)[:_MARGIN] = 0
                steps = (ahead * self._dilations[layer // 2] for ahead in (2, 1, 0))
                future = [_folded(self._array(("of sums", units), units, each)) for each in steps]
                gradient = self._array("of trunk", units)  # it holds the skip's part already
                _add_taps(weights, tuple(future), self._type(1), _folded(gradient))
                continue
            np.matmul(self.outputs(layer - 1).T, of_sums, out=of_weights)
            if layer:
                gradient = self._array("of trunk" if layer % 2 else "of branch", inputs)
                np.matmul(of_sums, weights.T, out=gradient)
        return self.gradients
