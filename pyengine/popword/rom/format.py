"""ROM images, as docs/rom-format.md specifies them. The engine validates; this reads and writes."""

import inspect
import os
import struct
import sys
from collections.abc import Callable
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from popword._native import ffi, lib
from popword.errors import RomError
from popword.files import ROM_MAGIC, PathLike, write_atomically
from popword.rom.causal_layers import Layer, pack_table, unpack_table
from popword.rom.grammar import Grammar, pack_grammar, unpack_grammar
from popword.rom.migration import migrated
from popword.rom.phrases import Phrase, Rules, pack_phrases, unpack_phrases
from popword.rom.sections import CRC_BYTES, HEADER, SECTIONS_AT, pack_sections, sealed, sections_in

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
DATA = Path(__file__).parent.parent / "data"
BUNDLED = Path(inspect.getfile(sys.modules["popword._native"])).parent / "bundled"
EXAMPLE_CORPUS = BUNDLED / "examples" / "corpus"
EARLIER_EDITIONS = {
    "english-0.1": "english",
    "arabic-0.1": "arabic",
    "starting-0.1": "starting",
    "computer-0.1": "computer",
    "english-0.2": "english",
    "arabic-0.2": "arabic",
}
"""Shipped ROMs as they were before they were made again, for saved enrolments."""
_ENCODERS = {size: f"encoder-{size}" for size in ("large", "medium", "small")}
_SHIPPED_FILES = {name: name for name in (*EARLIER_EDITIONS.values(), *EARLIER_EDITIONS)}
_SHIPPED_FILES |= _ENCODERS
SHIPPED_ROMS = tuple(_SHIPPED_FILES)

Bits = NDArray[np.uint16]
"""Rows of 30 frames, with band or output b in bit b of each."""

PATTERN = np.dtype([("cells", np.uint8, (FRAMES, BANDS)), ("duration", np.uint8)])
Patterns = NDArray[np.void]
"""Of the dtype PATTERN: log energies and the log of the duration, 16 steps an octave."""

_SETTINGS = struct.Struct("<3H3BH10B")
_BAND = struct.Struct("<BBhh")
_SPOTTING = struct.Struct("<BH7B")
_MOST_ENCODER_MEMORY = 1 << 18
_MAX_IMAGE_BYTES = 1 << 23
LANGUAGE = b"lang"
RECORD = struct.Struct(f"<BBH{lib.POPWORD_TEMPLATE_BYTES}s")
_FAULTS = {
    lib.POPWORD_ERROR_MAGIC: "not a popword ROM",
    lib.POPWORD_ERROR_VERSION: "a ROM of a newer format than this popword reads; upgrade popword",
    lib.POPWORD_ERROR_TRUNCATED: "the ROM is cut short",
    lib.POPWORD_ERROR_CRC: "the ROM is damaged: its CRC does not match",
    lib.POPWORD_ERROR_FULL: "the ROM needs more memory than it was given",
    lib.POPWORD_ERROR_MALFORMED: "the ROM is malformed: a field is out of range",
}
_FAULTS[lib.POPWORD_ERROR_FORMAT_3] = "a ROM of format 3, which `Rom.load` converts"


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


def _check(status: int) -> None:
    if status:
        raise RomError(_FAULTS[status])


def open_spotter(image: bytes, memory_bytes: int) -> tuple[Any, Any]:
    """A `popword_spotter *` with its memory. The caller keeps both alive, and `image` too."""
    spotter, memory = ffi.new("popword_spotter *"), ffi.new("uint8_t[]", memory_bytes)
    _check(lib.popword_spot_open(spotter, ffi.from_buffer(image), len(image), memory, memory_bytes))
    lib.popword_spot_use_kernel(spotter, lib.popword_best_kernel())
    return spotter, memory


Value = TypeVar("Value")


class _Once(Generic[Value]):
    """A cached property whose first value stays, whichever thread made it: C points into it."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, rom: Any, _: type | None = None) -> Value:
        if rom is None:
            return self  # type: ignore[return-value]
        return vars(rom).setdefault(self._compute.__name__, self._compute(rom))


class _Opened(NamedTuple):
    view: Any
    memory_bytes: int
    outputs: int
    alive: object


def _open(image: bytes) -> _Opened:
    if int.from_bytes(image[4:6], "little") > lib.POPWORD_ROM_VERSION:
        spotter, memory = open_spotter(image, _MOST_ENCODER_MEMORY + 2 * len(image))
        sizes = lib.popword_spot_memory_bytes(spotter), spotter.encoder.outputs
        return _Opened(ffi.addressof(spotter, "rom"), *sizes, (image, spotter, memory))
    view = ffi.new("popword_rom *")
    _check(lib.popword_rom_open(view, ffi.from_buffer(image), len(image)))
    return _Opened(view, 0, 0, image)


def sentence_verifier_file(size: str, folder: Path = DATA) -> Path:
    """It is no part of the encoder's ROM, since only a ROM with a grammar needs it."""
    return folder / f"sentences-{size}.bin"


def _in_present_format(image: bytes) -> bytes:
    spotter, given = ffi.new("popword_spotter *"), ffi.from_buffer(image)
    if lib.popword_spot_open(spotter, given, len(image), ffi.NULL, 0) != lib.POPWORD_ERROR_FORMAT_3:
        return image
    encoders = [
        ((DATA / f"{name}.rom").read_bytes(), sentence_verifier_file(size).read_bytes())
        for size, name in _ENCODERS.items()
    ]
    try:
        return migrated(image, encoders)
    except (LookupError, ValueError, struct.error) as error:
        raise RomError(_FAULTS[lib.POPWORD_ERROR_MALFORMED]) from error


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
    spotting: Spotting | None = field(default=None, repr=False)
    other_sections: tuple[tuple[bytes, bytes], ...] = field(default=(), repr=False)
    rules: Rules | None = field(default=None, repr=False)
    phrases: tuple[Phrase, ...] = field(default=(), repr=False)
    grammar: Grammar | None = field(default=None, repr=False)
    layers: tuple[Layer, ...] = field(default=(), repr=False)
    verifier: bytes = field(default=b"", repr=False)

    @property
    def language(self) -> str:
        """Of its sentences, as their file has it."""
        return dict(self.other_sections).get(LANGUAGE, b"").decode(errors="replace")

    @property
    def format_version(self) -> int:
        """The oldest that can hold it, so that as much firmware as possible reads it."""
        return 4 if self.rules else 2 if self.spotting else 1

    @property
    def references(self) -> tuple[Template | Phrase, ...]:
        """What its words are matched with: templates, or in format 4 phrases."""
        return self.templates + self.phrases

    @property
    def wake_phrases(self) -> tuple[str, ...]:
        return self.words[: self.spotting.wake_count] if self.spotting else ()

    @property
    def intents(self) -> tuple[str, ...]:
        """The words that stand for sentences of its grammar."""
        return tuple(self.words[at] for at in sorted(self.grammar.intents if self.grammar else ()))

    @property
    def sensitivities(self) -> tuple[int, ...]:
        """Each word's own, as stored."""
        stored = self.spotting.sensitivities[: len(self.words)] if self.spotting else ()
        return stored + (lib.POPWORD_DEFAULT_SENSITIVITY,) * (len(self.words) - len(stored))

    def _content(self) -> bytes:
        """What follows the bands."""
        templates = b"".join(RECORD.pack(*template) for template in self.templates)
        names = b"".join(word.encode() + b"\0" for word in self.words)
        if not self.spotting:
            notes = self.credit.encode() + b"\0" + self.training_marks
            return self.zones + templates + names + notes
        settings = _SPOTTING.pack(*astuple(self.spotting)[:-1]) + bytes(self.sensitivities)
        needed = {b"SPOT": settings, b"ZONE": self.zones, b"TMPL": templates, b"NAME": names}
        if self.rules:
            del needed[b"TMPL"]
            needed[b"PHRS"] = pack_phrases(self.rules, self.phrases)
            needed |= {b"LAYR": pack_table(self.layers), b"VRFY": self.verifier}
        if self.grammar:
            needed[b"GRAM"] = pack_grammar(self.grammar)
        optional = {b"cred": self.credit.encode(), b"mark": self.training_marks}
        sections = [*needed.items(), *(each for each in optional.items() if each[1])]
        return pack_sections([*sections, *self.other_sections])

    @_Once
    def image(self) -> bytes:
        """The bytes of the ROM's file."""
        if len(self.words) > MAX_WORDS or len(self.templates) > MAX_TEMPLATES:
            raise RomError(f"a ROM holds at most {MAX_WORDS} words and {MAX_TEMPLATES} templates")
        if len(self.bands) != BANDS or any("\0" in word for word in self.words):
            raise RomError(f"a ROM needs {BANDS} bands, and word names without NUL")
        try:
            bands = b"".join(_BAND.pack(*band) for band in self.bands)
            rest = _SETTINGS.pack(*astuple(self.settings)) + bands + self._content()
            counts = len(self.words), 0, len(self.templates), len(self.zones) * (not self.spotting)
            return sealed(HEADER.pack(ROM_MAGIC, self.format_version, *counts) + rest)
        except (struct.error, ValueError) as error:
            raise RomError(f"a field does not fit the ROM format: {error}") from error

    @_Once
    def flash_image(self) -> bytes:
        """The bytes that go onto a device, which has no use for the training marks."""
        return replace(self, training_marks=b"").image

    @_Once
    def _opened(self) -> _Opened:
        return _open(self.image)

    @property
    def view(self) -> Any:
        """The engine's `popword_rom *`, valid while this object lives."""
        return self._opened.view

    @property
    def memory_bytes(self) -> int:
        """What `popword_spot_open` needs beside the spotter; 0 in format 1."""
        return self._opened.memory_bytes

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
        """A ROM of format 3 comes out in format 4."""
        image = _in_present_format(bytes(data))
        outputs = _open(image).outputs
        _, version, word_count, size, template_count, zones_size = HEADER.unpack_from(image)
        bands = HEADER.size + _SETTINGS.size
        content = image[SECTIONS_AT : size - CRC_BYTES]
        spotting, sections, rules, phrases = None, {}, None, tuple[Phrase, ...]()
        if version > lib.POPWORD_ROM_VERSION:
            sections = sections_in(image)
            settings, zones, names = map(sections.pop, [b"SPOT", b"ZONE", b"NAME"])
            records = sections.pop(b"TMPL", b"")
            if version == lib.POPWORD_SPOT_ROM_VERSION:
                rules, phrases = unpack_phrases(sections.pop(b"PHRS"), outputs)
            credit, marks = sections.pop(b"cred", b""), sections.pop(b"mark", b"")
            words = names.split(b"\0")[:word_count]
            spotting = replace(
                Spotting(*_SPOTTING.unpack_from(settings)),
                sensitivities=tuple(settings[_SPOTTING.size :]),
            )
        else:
            end = zones_size + template_count * RECORD.size
            zones, records = content[:zones_size], content[zones_size:end]
            *words, notes = content[end:].split(b"\0", word_count)
            credit, _, marks = notes.partition(b"\0")
        try:
            return cls(
                bands=tuple(
                    map(Band._make, _BAND.iter_unpack(image[bands:][: BANDS * _BAND.size]))
                ),
                settings=Settings(*_SETTINGS.unpack_from(image, HEADER.size)),
                zones=zones,
                words=tuple(word.decode() for word in words),
                templates=tuple(map(Template._make, RECORD.iter_unpack(records))),
                credit=credit.decode(),
                training_marks=marks,
                spotting=spotting,
                grammar=unpack_grammar(sections.pop(b"GRAM")) if b"GRAM" in sections else None,
                layers=unpack_table(sections.pop(b"LAYR")) if rules else (),
                verifier=sections.pop(b"VRFY") if rules else b"",
                other_sections=tuple(sections.items()),
                rules=rules,
                phrases=phrases,
            )
        except UnicodeError as error:
            raise RomError("the ROM is malformed: a name is not UTF-8") from error

    @classmethod
    def load(cls, path: PathLike) -> "Rom":
        """Read a file or, where there is none of that name, one of `SHIPPED_ROMS`."""
        if str(path) in SHIPPED_ROMS and not Path(path).is_file():
            path = DATA / f"{_SHIPPED_FILES[str(path)]}.rom"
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
