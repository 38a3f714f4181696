"""ROM images, as docs/rom-format.md specifies them. The engine validates; this reads and writes."""

import inspect
import os
import struct
import sys
import zlib
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword._native import ffi, lib
from popword.errors import RomError
from popword.files import ROM_MAGIC, PathLike, write_atomically

BANDS: int = lib.POPWORD_BANDS
FRAMES: int = lib.POPWORD_PATTERN_FRAMES
SAMPLE_RATE: int = lib.POPWORD_SAMPLE_RATE
FRAME_SAMPLES: int = lib.POPWORD_FRAME_SAMPLES
FORMAT_VERSION: int = lib.POPWORD_ROM_VERSION
MAX_WORDS: int = lib.POPWORD_MAX_WORDS
MAX_TEMPLATES = 65535
ACCEPT_ALL = 65535
DATA = Path(__file__).parent.parent / "data"
BUNDLED = Path(inspect.getfile(sys.modules["popword._native"])).parent / "bundled"
EXAMPLE_CORPUS = BUNDLED / "examples" / "corpus"
SHIPPED_ROMS = ("english", "arabic", "starting")

Bits = NDArray[np.uint16]
"""Rows of 30 frames, with band or output b in bit b of each."""

PATTERN = np.dtype([("cells", np.uint8, (FRAMES, BANDS)), ("duration", np.uint8)])
Patterns = NDArray[np.void]
"""Of the dtype PATTERN: log energies and the log of the duration, 16 steps an octave."""

_HEADER = struct.Struct("<4sHHIHH")
_SETTINGS = struct.Struct("<3H3BH10B")
_BAND = struct.Struct("<BBhh")
_MAX_IMAGE_BYTES = 1 << 23
RECORD = struct.Struct(f"<BBH{lib.POPWORD_TEMPLATE_BYTES}s")
_FAULTS = {
    lib.POPWORD_ERROR_MAGIC: "not a popword ROM",
    lib.POPWORD_ERROR_VERSION: "a ROM of a newer format than this popword reads; upgrade popword",
    lib.POPWORD_ERROR_TRUNCATED: "the ROM is cut short",
    lib.POPWORD_ERROR_CRC: "the ROM is damaged: its CRC does not match",
    lib.POPWORD_ERROR_MALFORMED: "the ROM is malformed: a field is out of range",
}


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


def pack_bits(frames: Bits) -> bytes:
    cells = frames[:, None] >> np.arange(BANDS) & 1
    return np.packbits(cells.astype(bool), bitorder="little").tobytes()


def unpack_bits(packed: bytes) -> Bits:
    cells = np.unpackbits(np.frombuffer(packed, np.uint8), count=FRAMES * BANDS, bitorder="little")
    return (cells.reshape(FRAMES, BANDS) @ (1 << np.arange(BANDS))).astype(np.uint16)


def _open(image: bytes) -> Any:
    """The engine's view of `image`, which the caller keeps alive."""
    view = ffi.new("popword_rom *")
    if status := lib.popword_rom_open(view, ffi.from_buffer(image), len(image)):
        raise RomError(_FAULTS[status])
    return view


@dataclass(frozen=True)
class Rom:
    """All that recognition depends on. Immutable: change it with `dataclasses.replace`."""

    bands: tuple[Band, ...] = field(repr=False)
    settings: Settings = field(default=Settings(), repr=False)
    zones: bytes = field(default=b"", repr=False)
    words: tuple[str, ...] = ()
    templates: tuple[Template, ...] = field(default=(), repr=False)
    credit: str = ""
    training_marks: bytes = field(default=b"", repr=False)

    @cached_property
    def image(self) -> bytes:
        """The bytes of the ROM's file."""
        if len(self.words) > MAX_WORDS or len(self.templates) > MAX_TEMPLATES:
            raise RomError(f"a ROM holds at most {MAX_WORDS} words and {MAX_TEMPLATES} templates")
        if len(self.bands) != BANDS or any("\0" in word for word in self.words):
            raise RomError(f"a ROM needs {BANDS} bands, and word names without NUL")
        try:
            credit = self.credit.encode()
            parts = [
                _SETTINGS.pack(*astuple(self.settings)),
                *(_BAND.pack(*band) for band in self.bands),
                self.zones,
                *(RECORD.pack(*template) for template in self.templates),
                *(word.encode() + b"\0" for word in self.words),
                credit + b"\0" + self.training_marks,
            ]
            size = _HEADER.size + sum(map(len, parts)) + 4
            counts = len(self.words), size, len(self.templates), len(self.zones)
            body = _HEADER.pack(ROM_MAGIC, FORMAT_VERSION, *counts) + b"".join(parts)
        except (struct.error, UnicodeError) as error:
            raise RomError(f"a field does not fit the ROM format: {error}") from error
        return body + struct.pack("<I", zlib.crc32(body))

    @cached_property
    def flash_image(self) -> bytes:
        """The bytes that go onto a device, which has no use for the training marks."""
        return replace(self, training_marks=b"").image

    @cached_property
    def _opened(self) -> tuple[bytes, Any]:
        image = self.image
        return image, _open(image)

    @property
    def view(self) -> Any:
        """The engine's `popword_rom *`, valid while this object lives."""
        return self._opened[1]

    @property
    def fingerprint(self) -> int:
        """Equal for ROMs whose filters and zones, and so whose templates, are interchangeable."""
        return int(self.view.fingerprint)

    @property
    def template_bits(self) -> Bits:
        frames = [unpack_bits(template.packed) for template in self.templates]
        return np.array(frames, np.uint16).reshape(-1, FRAMES)

    @property
    def top_hz(self) -> float:
        """The centre of the highest band in use."""
        return max((band.centre_hz for band in self.bands if band.gain), default=0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_opened"}

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> "Rom":
        image = bytes(data)
        _open(image)
        _, _, word_count, size, template_count, zones_size = _HEADER.unpack_from(image)
        bands = _HEADER.size + _SETTINGS.size
        zones = bands + BANDS * _BAND.size
        templates = zones + zones_size
        names = templates + template_count * RECORD.size
        *words, notes = image[names : size - 4].split(b"\0", word_count)
        credit, _, marks = notes.partition(b"\0")
        try:
            return cls(
                bands=tuple(map(Band._make, _BAND.iter_unpack(image[bands:zones]))),
                settings=Settings(*_SETTINGS.unpack_from(image, _HEADER.size)),
                zones=image[zones:templates],
                words=tuple(word.decode() for word in words),
                templates=tuple(map(Template._make, RECORD.iter_unpack(image[templates:names]))),
                credit=credit.decode(),
                training_marks=marks,
            )
        except UnicodeError as error:
            raise RomError("the ROM is malformed: a name is not UTF-8") from error

    @classmethod
    def load(cls, path: PathLike) -> "Rom":
        """Read a file or, where there is none of that name, one of `SHIPPED_ROMS`."""
        if str(path) in SHIPPED_ROMS and not Path(path).is_file():
            path = DATA / f"{path}.rom"
        try:
            with Path(path).open("rb") as file:
                return cls.from_bytes(file.read(_MAX_IMAGE_BYTES))
        except OSError as error:
            raise RomError(f"{path}: {error.strerror}") from error
        except RomError as error:
            raise RomError(f"{path}: {error}") from error

    @classmethod
    def load_starting(cls) -> "Rom":
        """The shipped filters and zones, with no words."""
        return cls.load(DATA / "starting.rom")

    def save(self, path: PathLike) -> None:
        _open(self.image)
        write_atomically(path, self.image)


RomLike = Rom | PathLike
"""A ROM, its file, or the name of a shipped one."""


def as_rom(rom: RomLike) -> Rom:
    if isinstance(rom, str | os.PathLike):
        return Rom.load(rom)
    if not isinstance(rom, Rom):
        raise RomError(f"a ROM is a Rom, a path or a shipped name, not {type(rom).__name__}")
    return rom
