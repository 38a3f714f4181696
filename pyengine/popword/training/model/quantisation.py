"""Learned zones between their float form and the int8 bytes that the engine runs."""

import struct
from dataclasses import dataclass

import numpy as np
from numba import njit

from popword.rom.format import BANDS, FRAMES, Patterns
from popword.training.model.network import Floats, Layer, Network, run_plain

INPUTS = BANDS + 1
MEAN_Q8 = 192  # three quarters of a band's mean is taken out of it
_STEPS_A_UNIT = 32
_INPUT_ZERO = _WEIGHT_ZERO = 128
_HALF_A_SECOND, _OCTAVE = 90, 16
_LARGEST_BIAS = 2**23 - 1

Shape = tuple[tuple[int, int], ...]
"""Each layer's span in frames, and its number of units."""


def shape_with(hidden_units: int) -> Shape:
    return (5, hidden_units), (3, BANDS)


def size_of(shape: Shape) -> int:
    inputs = [INPUTS, *(units for _, units in shape)]
    return 2 + sum(
        2 + units * (4 + span * n) for (span, units), n in zip(shape, inputs, strict=False)
    )


@njit(cache=True, nogil=True)
def _inputs(cells: Floats, durations: Floats) -> Floats:
    out = np.empty((len(cells), FRAMES, INPUTS), np.float32)
    for item in range(len(cells)):
        duration = 2 * min(max(durations[item] - _HALF_A_SECOND, -_OCTAVE), _OCTAVE)
        out[item, :, BANDS] = duration / _STEPS_A_UNIT
        for band in range(BANDS):
            total = 0
            for frame in range(FRAMES):
                total += cells[item, frame, band]
            mean = total * MEAN_Q8 * 546 >> 22
            for frame in range(FRAMES):
                out[item, frame, band] = (
                    min(max(cells[item, frame, band] - mean, -128), 127) / _STEPS_A_UNIT
                )
    return out


def inputs_of(patterns: Patterns) -> Floats:
    """What engine/src/layers.c feeds its first layer, less the zero point and over 32."""
    return _inputs(np.ascontiguousarray(patterns["cells"]), patterns["duration"].astype(np.int64))


def encode(network: Network, sample: Patterns) -> bytes:
    """`sample` fixes the batch normalisation and the range of the activations."""
    frames = inputs_of(sample)
    plain = network.folded(frames)
    out = bytes([len(plain), MEAN_Q8])
    input_step, zero = np.full(INPUTS, 1 / _STEPS_A_UNIT), _INPUT_ZERO
    for (weights, bias), sums in zip(plain, run_plain(plain, frames), strict=True):
        span, _, units = weights.shape
        per_step = (weights * input_step[:, None]).reshape(-1, units)
        weight_step = np.maximum(np.abs(per_step).max(axis=0), 1e-12) / 127
        whole = np.rint(per_step / weight_step)
        top = np.maximum(np.quantile(sums.reshape(-1, units), 0.9999, axis=0), 1e-3)
        shifts = np.ceil(np.log2(top / weight_step / 255)).clip(0, 24) * (
            weights is not plain[-1][0]
        )
        biases = np.rint(bias / weight_step) - zero * whole.sum(axis=0) + 2**shifts // 2
        heads = biases.clip(-_LARGEST_BIAS, _LARGEST_BIAS) * 256 + shifts
        out += bytes([span, units])
        for pair in range(0, units, 2):
            out += heads[pair : pair + 2].astype("<i4").tobytes()
            out += (whole[:, pair : pair + 2] + _WEIGHT_ZERO).astype(np.uint8).tobytes()
        input_step, zero = weight_step * 2**shifts, 0
    return out


@dataclass(frozen=True)
class WholeLayer:
    """A layer as the ROM has it."""

    weights: Floats  # (span, inputs, units)
    biases: Floats
    shifts: Floats


def read_layers(zones: bytes) -> list[WholeLayer]:
    layers, at, inputs = [], 2, INPUTS
    for _ in range(zones[0]):
        span, units = struct.unpack_from("BB", zones, at)
        pair = np.dtype([("heads", "<i4", 2), ("weights", np.uint8, (span, inputs, 2))])
        pairs = np.frombuffer(zones, pair, units // 2, at + 2)
        heads = pairs["heads"].ravel()
        weights = np.concatenate(pairs["weights"], axis=2).astype(np.float32) - _WEIGHT_ZERO
        layers.append(WholeLayer(weights, heads >> 8, heads & 31))
        at, inputs = at + 2 + pairs.nbytes, units
    return layers


def decode(zones: bytes, sample: Patterns) -> Network:
    """A network that gives the same bits on patterns like `sample`, to train further."""
    frames, layers = inputs_of(sample), []
    input_scale, zero = np.full(INPUTS, _STEPS_A_UNIT, np.float32), _INPUT_ZERO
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
