"""The bytes of a spotter's zones, as docs/rom-format.md specifies them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.rom.layers import ZERO

DEPTHWISE_SHIFT = 6
DEPTHWISE_BIAS_STEP = 4
LARGEST_SHIFT, LARGEST_BIAS = 15, 2047


def dense_bytes(weights: NDArray[Any], shifts: NDArray[Any], biases: NDArray[Any]) -> bytes:
    heads = biases.clip(-LARGEST_BIAS, LARGEST_BIAS) * 16 + shifts
    return (weights + ZERO).astype(np.uint8).tobytes() + heads.astype("<i2").tobytes()


def depthwise_bytes(
    dilation: int, taps: NDArray[Any], biases: NDArray[Any], shift: int = 0
) -> bytes:
    """`taps` is (3, units), with the earliest frame's first. The residual loses `shift` bits."""
    return (
        bytes([dilation | shift << 5])
        + np.c_[taps.T, biases].clip(-127, 127).astype(np.int8).tobytes()
    )
