"""Learned zones between their float form and the whole numbers that the engine runs."""

import numpy as np

from popword import matching
from popword.building.isolated.network import Floats, Layer, Network, run_plain
from popword.rom.format import BANDS, Patterns
from popword.rom.layers import INPUTS, ZERO, Shape, WholeLayer, read_layers, write_layers

MEAN_Q8 = 192  # three quarters of a band's mean is taken out of it
_STEPS_A_UNIT = 32
LARGE_SHAPE: Shape = (5, 60), (1, 20), (3, BANDS)  # its windows just fit the engine's memory


def shape_with(hidden_units: int) -> Shape:
    return (5, hidden_units), (3, BANDS)


def inputs_of(patterns: Patterns) -> Floats:
    """What the engine feeds its first layer, around 0 and of about unit size."""
    return (matching.zone_inputs(patterns, MEAN_Q8) - np.float32(ZERO)) / _STEPS_A_UNIT


def encode(network: Network, sample: Patterns) -> bytes:
    """`sample` fixes the batch normalisation and the range of the activations."""
    frames = inputs_of(sample)
    plain = network.folded(frames)
    layers = []
    input_step, zero = np.full(INPUTS, 1 / _STEPS_A_UNIT), ZERO
    for (weights, bias), sums in zip(plain, run_plain(plain, frames), strict=True):
        units = len(bias)
        per_step = (weights * input_step[:, None]).reshape(-1, units)
        weight_step = np.maximum(np.abs(per_step).max(axis=0), 1e-12) / 127
        whole = np.rint(per_step / weight_step)
        top = np.maximum(np.quantile(sums.reshape(-1, units), 0.9999, axis=0), 1e-3)
        shifts = np.ceil(np.log2(top / weight_step / 255)).clip(0, 24) * (
            weights is not plain[-1][0]
        )
        biases = np.rint(bias / weight_step) - zero * whole.sum(axis=0) + 2**shifts // 2
        layers.append(WholeLayer(whole.reshape(weights.shape), biases, shifts))
        input_step, zero = weight_step * 2**shifts, 0
    return write_layers(layers, MEAN_Q8)


def decode(zones: bytes, sample: Patterns) -> Network:
    """A network that gives the same bits on patterns like `sample`, to train further."""
    frames, layers = inputs_of(sample), []
    input_scale, zero = np.full(INPUTS, _STEPS_A_UNIT, np.float32), ZERO
    for layer in read_layers(zones):
        weights = layer.weights * input_scale[:, None]
        bias = layer.biases + zero * layer.weights.sum(axis=(0, 1)) - 2**layer.shifts // 2
        (sums,) = run_plain([(weights, bias.astype(np.float32))], frames)
        mean, deviation = (
            sums.mean(axis=(0, 1), dtype=float),
            sums.std(axis=(0, 1), dtype=float) + 1,
        )
        direction = np.ascontiguousarray(weights / (np.linalg.norm(weights, axis=(0, 1)) + 1e-9))
        layers.append(
            Layer(direction, np.ones(len(mean), np.float32), (mean / deviation).astype(np.float32))
        )
        frames = np.maximum(sums / deviation, 0).astype(np.float32)
        input_scale, zero = (deviation / 2.0**layer.shifts).astype(np.float32), 0
    return Network(layers)
