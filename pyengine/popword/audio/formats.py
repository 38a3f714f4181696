"""What a decoder is told of headerless PCM, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RAW_ENCODINGS = (
    *("s8", "u8", "u16le", "mulaw", "alaw"),
    *(name + order for name in ("s16", "s24", "s24_32", "s32", "f32") for order in ("le", "be")),
)


@dataclass(frozen=True)
class RawFormat:
    """How to read PCM that has no header. `encoding` is one of `RAW_ENCODINGS`."""

    encoding: str = "s16le"
    rate: int = 16000
    channels: int = 1


@dataclass(frozen=True)
class Decoded:
    """`recorded_rate` is given where the codec raised the rate to `rate`."""

    rate: int
    eight_bit: bool
    blocks: Iterator[NDArray[np.float32]]  # (samples, channels), none empty
    recorded_rate: int | None = None
