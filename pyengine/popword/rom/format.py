"""The limits of a ROM and its small records, as docs/rom-format.md specifies them."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword._native import lib

BANDS: int = lib.POPWORD_BANDS
FRAMES: int = lib.POPWORD_PATTERN_FRAMES
SAMPLE_RATE: int = lib.POPWORD_SAMPLE_RATE
FRAME_SAMPLES: int = lib.POPWORD_FRAME_SAMPLES
SPOT_FRAME_SAMPLES: int = lib.POPWORD_SPOT_FRAME_SAMPLES
SPOT_FRAME_RATE = SAMPLE_RATE // SPOT_FRAME_SAMPLES
MAX_WORDS: int = lib.POPWORD_MAX_WORDS
MAX_TEMPLATES = 65535
ACCEPT_ALL = 65535
ALWAYS_OPEN: int = lib.POPWORD_SPOT_ALWAYS_OPEN

Bits = NDArray[np.uint16]
"""Rows of 30 frames, with band or output b in bit b of each."""

PATTERN = np.dtype([("cells", np.uint8, (FRAMES, BANDS)), ("duration", np.uint8)])
Patterns = NDArray[np.void]
"""Of the dtype PATTERN: log energies and the log of the duration, 16 steps an octave."""

RECORD = struct.Struct(f"<BBH{lib.POPWORD_TEMPLATE_BYTES}s")


@dataclass(frozen=True)
class Settings:
    """The header's fields, in its order."""

    enrol_threshold: int = ACCEPT_ALL
    enrol_spread: int = 240
    enrol_clash: int = 85
    enrol_handicap: int = 0
    step_cost: int = 2
    skip_cost: int = 5
    min_floor: int = 32
    low_bands: int = 7
    trigger_q4: int = 48
    trim_q4: int = 36
    range_q8: int = 12
    hang_frames: int = 25
    gap_frames: int = 20
    margin_frames: int = 4
    sustain_frames: int = 4
    preemphasis_q8: int = 243
    pattern_floor_q10: int = 250


class Band(NamedTuple):
    """A resonator that runs at 16 kHz / 2**halvings. A gain of 0 mutes it."""

    halvings: int
    gain: int
    a1_q8: int
    a2_q8: int

    @property
    def centre_hz(self) -> float:
        cosine = np.clip(self.a1_q8 / max(256 - self.a2_q8, 1), -1, 1)
        return float(np.arccos(cosine) / (2 * np.pi) * (SAMPLE_RATE >> self.halvings))


class Template(NamedTuple):
    """`handicap` is added to the DTW distance, and the sum accepted up to `threshold`."""

    word: int
    handicap: int
    threshold: int
    packed: bytes

    @property
    def pace(self) -> int:
        """How many frames of every 16 a spotter skips for it, so that it spans a longer phrase."""
        return self.packed[-1] >> 4


@dataclass(frozen=True)
class Spotting:
    """The SPOT section's fields, in its order. Frames are 20 ms, and wake phrases come first."""

    wake_count: int = 0
    open_frames: int = 200
    wake_wait: int = 4
    command_wait: int = 8
    lag: int = 5
    step_cost: int = 1
    opening_q4: int = 44
    staying_q4: int = 36
    hang_frames: int = 30
    sensitivities: tuple[int, ...] = ()  # words past its end have the default


def pack_bits(frames: Bits, pace: int = 0) -> bytes:
    cells = frames[:, None] >> np.arange(BANDS) & 1
    return np.packbits(np.r_[cells.flat, pace >> np.arange(4) & 1], bitorder="little").tobytes()


def unpack_bits(packed: bytes) -> Bits:
    cells = np.unpackbits(np.frombuffer(packed, np.uint8), count=FRAMES * BANDS, bitorder="little")
    return (cells.reshape(FRAMES, BANDS) @ (1 << np.arange(BANDS))).astype(np.uint16)
