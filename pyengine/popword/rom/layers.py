"""The bytes of learned zones, as docs/rom-format.md specifies them."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword._native import lib

INPUTS: int = lib.POPWORD_ZONE_INPUTS
ZERO: int = lib.POPWORD_ZONE_ZERO
_LARGEST_BIAS = 2**23 - 1

Shape = tuple[tuple[int, int], ...]
"""Each layer's span in frames, and its number of units."""


def size_of(shape: Shape) -> int:
    inputs = [INPUTS, *(units for _, units in shape)]
    return 2 + sum(
        2 + units * (4 + span * n) for (span, units), n in zip(shape, inputs, strict=False)
    )


@dataclass(frozen=True)
class WholeLayer:
    """A layer as the ROM has it."""

    weights: NDArray[Any]  # (span, inputs, units)
    biases: NDArray[Any]
    shifts: NDArray[Any]


def read_layers(zones: bytes) -> list[WholeLayer]:
    layers, at, inputs = [], 2, INPUTS
    for _ in range(zones[0]):
        span, units = struct.unpack_from("BB", zones, at)
        pair = np.dtype([("heads", "<i4", 2), ("weights", np.uint8, (span, inputs, 2))])
        pairs = np.frombuffer(zones, pair, units // 2, at + 2)
        heads = pairs["heads"].ravel()
        weights = np.concatenate(pairs["weights"], axis=2).astype(np.float32) - ZERO
        layers.append(WholeLayer(weights, heads >> 8, heads & 31))
        at, inputs = at + 2 + pairs.nbytes, units
    return layers


def write_layers(layers: Sequence[WholeLayer], mean_q8: int) -> bytes:
    out = bytes([len(layers), mean_q8])
    for layer in layers:
        span, _, units = layer.weights.shape
        heads = layer.biases.clip(-_LARGEST_BIAS, _LARGEST_BIAS) * 256 + layer.shifts
        out += bytes([span, units])
        for pair in range(0, units, 2):
            out += heads[pair : pair + 2].astype("<i4").tobytes()
            out += (layer.weights[..., pair : pair + 2] + ZERO).astype(np.uint8).tobytes()
    return out
