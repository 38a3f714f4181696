"""The engine's zones and DTW over whole arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword._native import ffi, lib
from popword.errors import PopwordError
from popword.rom.format import BANDS, FRAMES, PATTERN, Bits, Patterns, Settings
from popword.rom.image import Rom
from popword.work import map_threads

_PAIRS_A_TASK = 1 << 19
_SHORTEST_SOUND_FRAMES = 12  # with the pause that ends it
_FEWEST_ROWS_A_TASK = 600  # that share the cost of the kernel's tables


def _checked(bits: ArrayLike) -> Bits:
    array = np.asarray(bits)
    if array.ndim != 2 or array.shape[1] != FRAMES or array.dtype.kind not in "iu":
        raise PopwordError(f"bits must be integers of shape (n, {FRAMES})")
    if array.size and not 0 <= array.min() <= array.max() < 1 << BANDS:
        raise PopwordError(f"a frame holds {BANDS} bits")
    return np.ascontiguousarray(array, np.uint16)


def _costs(settings: Settings) -> tuple[int, int]:
    return settings.step_cost, settings.skip_cost


def distances(
    rows: ArrayLike, columns: ArrayLike, settings: Settings, *, portable: bool = False
) -> NDArray[np.uint16]:
    """The DTW distance of every row to every column, on all cores."""
    first, second = _checked(rows), _checked(columns)
    out = np.empty((len(first), len(second)), np.uint16)
    kernel = lib.POPWORD_KERNEL_PORTABLE if portable else lib.popword_best_kernel()
    height = max(_PAIRS_A_TASK // max(len(second), 1), _FEWEST_ROWS_A_TASK)

    def fill(top: int) -> None:
        part = first[top : top + height]
        a, b, to = (ffi.from_buffer("uint16_t[]", each) for each in (part, second, out[top:]))
        lib.popword_batch_dtw(kernel, a, len(part), b, len(second), *_costs(settings), to)

    if len(first) <= height:
        fill(0)
    else:
        map_threads(fill, range(0, len(first), height))
    return out


def paths(
    rows: ArrayLike, columns: ArrayLike, pairs: ArrayLike, settings: Settings
) -> NDArray[np.uint8]:
    """For each (row, column) pair, its best path as 60 cells of (frame, frame, weight).

    A path runs from its end backwards, and cells past its start have weight 0.
    """
    first, second = _checked(rows), _checked(columns)
    chosen = np.ascontiguousarray(pairs, np.int32).reshape(-1, 2)
    if ((chosen < 0) | (chosen >= (len(first), len(second)))).any():
        raise PopwordError("a pair is out of range")
    out = np.empty((len(chosen), lib.POPWORD_PATH_CELLS, 3), np.uint8)
    a, b = (ffi.from_buffer("uint16_t[]", each) for each in (first, second))
    indices, to = ffi.from_buffer("int32_t[]", chosen), ffi.from_buffer("uint8_t[]", out)
    lib.popword_batch_paths(a, b, indices, len(chosen), *_costs(settings), to)
    return out


def alignment(first: Bits, second: Bits, settings: Settings) -> NDArray[np.uint8]:
    """The frames of each that the best path pairs, as two rows."""
    path = paths([first], [second], [0, 0], settings)[0]
    return path[path[:, 2] > 0, :2].T


def _buffer_of(patterns: Patterns) -> Any:
    if patterns.dtype != PATTERN or patterns.ndim != 1:
        raise PopwordError("patterns must be one row of the dtype PATTERN")
    return ffi.from_buffer("popword_pattern[]", np.ascontiguousarray(patterns).view(np.uint8))


def quantise(rom: Rom, patterns: Patterns) -> Bits:
    """The bits that the ROM's zones make of each pattern."""
    source, bits = _buffer_of(patterns), np.empty((len(patterns), FRAMES), np.uint16)
    lib.popword_batch_bits(rom.view, source, len(patterns), ffi.from_buffer("uint16_t[]", bits))
    return bits


def zone_inputs(patterns: Patterns, mean_q8: int) -> NDArray[np.uint8]:
    """What learned zones read of each frame, with this share of each band's mean taken out."""
    out = np.empty((len(patterns), FRAMES, lib.POPWORD_ZONE_INPUTS), np.uint8)
    to = ffi.from_buffer("uint8_t[]", out)
    lib.popword_batch_inputs(_buffer_of(patterns), len(patterns), mean_q8, to)
    return out


def template_distances(rom: Rom, bits: ArrayLike) -> NDArray[np.int64]:
    """From each row of bits to each template of the ROM, as the engine measures it."""
    handicaps = np.array([template.handicap for template in rom.templates], np.int64)
    return distances(bits, rom.template_bits, rom.settings) + handicaps


def word_distances(rom: Rom, bits: ArrayLike) -> NDArray[np.int64]:
    """From each row of bits to each word's nearest template."""
    each = template_distances(rom, bits)
    nearest = np.full((len(each), len(rom.words)), lib.POPWORD_NO_DISTANCE)
    np.minimum.at(nearest.T, np.array([template.word for template in rom.templates], int), each.T)
    return nearest


def as_if_no_babble(distances: NDArray[np.int64], in_babble: ArrayLike) -> NDArray[np.int64]:
    """The least thresholds that accept these distances, given that babble shrinks thresholds."""
    return np.where(in_babble, -(-16 * distances // lib.POPWORD_THRESHOLD_IN_DIN_Q4), distances)


def to_cells(bits: Bits) -> NDArray[np.bool_]:
    """(..., 30) frames to (..., 30, 14) truth values."""
    return (bits[..., None] >> np.arange(BANDS, dtype=np.uint16) & 1).astype(bool)


def from_cells(cells: NDArray[np.bool_]) -> Bits:
    return cells.astype(np.uint16) @ (1 << np.arange(BANDS, dtype=np.uint16))


def sounds(
    rom: Rom, energies: NDArray[np.uint32], bounds: ArrayLike
) -> tuple[Patterns, NDArray[np.int64]]:
    """What the endpointer finds in streams of 20 ms frames, which lie between `bounds`.

    Beside each pattern are its first frame, its end, its level and its babble.
    """
    frames = np.ascontiguousarray(energies, np.uint32).reshape(-1, BANDS)
    starts = np.clip(bounds, 0, len(frames)).astype(np.int64)
    room = len(starts) + len(frames) // _SHORTEST_SOUND_FRAMES
    patterns, places = np.empty(room, PATTERN), np.empty((room, 4), np.int64)
    source, edges = ffi.from_buffer("uint32_t[]", frames), ffi.from_buffer("int64_t[]", starts)
    to = ffi.from_buffer("int64_t[]", places), ffi.from_buffer("popword_pattern[]", patterns)
    count = lib.popword_batch_sounds(rom.view.image, source, edges, len(starts) - 1, room, *to)
    return patterns[:count].copy(), places[:count].copy()
