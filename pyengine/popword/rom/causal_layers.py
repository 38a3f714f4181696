"""The bytes of the encoder's and the verifier's layers, as docs/rom-format.md specifies them."""

import struct
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DEPTHWISE_SHIFT = 6
DEPTHWISE_BIAS_STEP = 4
LARGEST_SHIFT, LARGEST_BIAS = 15, 2047
BLOCK_SPAN = 3
_ZERO = 128
_ROW = struct.Struct("<5BHI")


class Kind(IntEnum):
    INPUT = 0
    BLOCK = 1
    OUTPUT = 2


class Layer(NamedTuple):
    """A row of the encoder's table. Its weights lie at `offset` in the ZONE section."""

    kind: int
    span: int
    stride: int
    dilation: int
    shift: int
    width: int
    offset: int


def pack_table(layers: Iterable[Layer]) -> bytes:
    return b"".join(_ROW.pack(*each) for each in layers)


def unpack_table(content: bytes) -> tuple[Layer, ...]:
    return tuple(map(Layer._make, _ROW.iter_unpack(content)))


def dense_bytes(weights: NDArray[Any], shifts: NDArray[Any], biases: NDArray[Any]) -> bytes:
    heads = biases.clip(-LARGEST_BIAS, LARGEST_BIAS) * 16 + shifts
    return (weights + _ZERO).astype(np.uint8).tobytes() + heads.astype("<i2").tobytes()


def depthwise_bytes(taps: NDArray[Any], biases: NDArray[Any]) -> bytes:
    """`taps` is (3, units), with the earliest frame's first."""
    return np.c_[taps.T, biases].clip(-127, 127).astype(np.int8).tobytes()
