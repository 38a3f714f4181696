"""A class for each recognizer's ROM. The engine validates an image; these read and write it."""

import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from popword._native import lib
from popword.errors import RomError
from popword.files import ROM_MAGIC, PathLike, write_atomically
from popword.rom.causal_layers import Layer, pack_table, unpack_table
from popword.rom.format import (
    BANDS,
    FRAMES,
    MAX_TEMPLATES,
    MAX_WORDS,
    RECORD,
    Band,
    Bits,
    Settings,
    Spotting,
    Template,
    unpack_bits,
)
from popword.rom.grammar import Grammar, pack_grammar, unpack_grammar
from popword.rom.opening import Opened, in_present_format, open_image
from popword.rom.phrases import Phrase, Rules, pack_phrases, unpack_phrases
from popword.rom.sections import CRC_BYTES, HEADER, SECTIONS_AT, pack_sections, sealed, sections_in
from popword.rom.shipped import SHIPPED_ROMS, shipped_file

LANGUAGE, PREDECESSOR = b"lang", b"prev"
_SETTINGS, _BAND, _SPOTTING = map(struct.Struct, ("<3H3BH10B", "<BBhh", "<BH7B"))
_MAX_IMAGE_BYTES = 1 << 23

Value = TypeVar("Value")
Fields = dict[str, Any]
Sections = dict[bytes, bytes]


class _Once(Generic[Value]):
    """A cached property whose first value stays, whichever thread made it: C points into it."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, rom: Any, _: type | None = None) -> Value:
        if rom is None:
            return self  # type: ignore[return-value]
        return vars(rom).setdefault(self._compute.__name__, self._compute(rom))


def _templates_in(records: bytes) -> tuple[Template, ...]:
    return tuple(map(Template._make, RECORD.iter_unpack(records)))


@dataclass(frozen=True)
class Rom(ABC):
    """All that recognition depends on. Immutable: change it with `dataclasses.replace`.

    `zones` has the weights of its network: the learned zones, or the encoder.
    """

    format_version: ClassVar[int]
    spots: ClassVar[bool] = False
    """Whether it hears running speech, and not words between pauses."""

    bands: tuple[Band, ...] = field(repr=False)
    settings: Settings = field(default=Settings(), repr=False)
    zones: bytes = field(default=b"", repr=False)
    words: tuple[str, ...] = ()
    templates: tuple[Template, ...] = field(default=(), repr=False)
    credit: str = ""
    training_marks: bytes = field(default=b"", repr=False)

    @property
    def grammar(self) -> Grammar | None:
        return None

    @property
    def language(self) -> str:
        """Of its sentences, as their file has it."""
        return ""

    @property
    def references(self) -> tuple[Template | Phrase, ...]:
        """What its words are matched with: templates, or in format 4 phrases."""
        return self.templates

    @property
    def wake_phrases(self) -> tuple[str, ...]:
        return ()

    @property
    def intents(self) -> tuple[str, ...]:
        """The words that stand for sentences of its grammar."""
        return tuple(self.words[at] for at in sorted(self.grammar.intents if self.grammar else ()))

    @property
    def sensitivities(self) -> tuple[int, ...]:
        """Each word's own, as stored."""
        return (lib.POPWORD_DEFAULT_SENSITIVITY,) * len(self.words)

    def with_words(self, words: Sequence[str], wake_phrases: Collection[str]) -> Self:
        """With these words, the wake phrases first. What belongs to any other word is dropped."""
        words = sorted(words, key=lambda word: word not in wake_phrases)
        numbers = {old: words.index(word) for old, word in enumerate(self.words) if word in words}
        return replace(self, words=tuple(words), **self._renumbered(numbers, words, wake_phrases))

    def _renumbered(
        self, numbers: dict[int, int], words: list[str], wakes: Collection[str]
    ) -> Fields:
        kept = (each for each in self.templates if each.word in numbers)
        return {"templates": tuple(each._replace(word=numbers[each.word]) for each in kept)}

    @property
    def _records(self) -> bytes:
        return b"".join(RECORD.pack(*template) for template in self.templates)

    @property
    def _names(self) -> bytes:
        return b"".join(word.encode() + b"\0" for word in self.words)

    @abstractmethod
    def _content(self) -> bytes:
        """What follows the bands."""

    @classmethod
    @abstractmethod
    def _fields_in(cls, image: bytes, outputs: int) -> Fields:
        """Those of what follows the bands. An embedding has `outputs` numbers."""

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
            counts = len(self.words), 0, len(self.templates), len(self.zones) * (not self.spots)
            return sealed(HEADER.pack(ROM_MAGIC, self.format_version, *counts) + rest)
        except (struct.error, ValueError) as error:
            raise RomError(f"a field does not fit the ROM format: {error}") from error

    @_Once
    def flash_image(self) -> bytes:
        """The bytes that go onto a device, which has no use for the training marks."""
        return replace(self, training_marks=b"").image

    @_Once
    def _opened(self) -> Opened:
        return open_image(self.image)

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

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> "Rom":
        """A ROM of format 3 comes out in format 4."""
        image = in_present_format(bytes(data))
        outputs, kind = open_image(image).outputs, _KINDS[HEADER.unpack_from(image)[1]]
        bands = _BAND.iter_unpack(image[HEADER.size + _SETTINGS.size : SECTIONS_AT])
        settings = Settings(*_SETTINGS.unpack_from(image, HEADER.size))
        try:
            return kind(tuple(map(Band._make, bands)), settings, **kind._fields_in(image, outputs))
        except UnicodeError as error:
            raise RomError("the ROM is malformed: a name is not UTF-8") from error

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file or, where there is none of that name, one of `SHIPPED_ROMS`."""
        if str(path) in SHIPPED_ROMS and not Path(path).is_file():
            path = shipped_file(str(path))
        try:
            with Path(path).open("rb") as file:
                rom = cls.from_bytes(file.read(_MAX_IMAGE_BYTES))
        except OSError as error:
            raise RomError(f"{path}: {error.strerror}") from error
        except RomError as error:
            raise RomError(f"{path}: {error}") from error
        if not isinstance(rom, cls):
            raise RomError(f"{path}: not a ROM of format {cls.format_version}")
        return rom

    @staticmethod
    def load_starting() -> "IsolatedRom":
        """The shipped filters and zones, with no words."""
        return IsolatedRom.load(shipped_file("starting"))

    def save(self, path: PathLike) -> None:
        open_image(self.image)
        write_atomically(path, self.image)


@dataclass(frozen=True)
class IsolatedRom(Rom):
    """For words between pauses."""

    format_version = 1

    def _content(self) -> bytes:
        notes = self.credit.encode() + b"\0" + self.training_marks
        return self.zones + self._records + self._names + notes

    @classmethod
    def _fields_in(cls, image: bytes, outputs: int) -> Fields:
        _, _, word_count, size, template_count, zones_size = HEADER.unpack_from(image)
        content, end = (
            image[SECTIONS_AT : size - CRC_BYTES],
            zones_size + template_count * RECORD.size,
        )
        *words, notes = content[end:].split(b"\0", word_count)
        credit, _, marks = notes.partition(b"\0")
        return {
            "zones": content[:zones_size],
            "words": tuple(word.decode() for word in words),
            "templates": _templates_in(content[zones_size:end]),
            "credit": credit.decode(),
            "training_marks": marks,
        }


@dataclass(frozen=True)
class SpottingRom(Rom):
    """For running speech. As it is, it has the templates of format 2, which are no longer built."""

    format_version = 2
    spots = True

    spotting: Spotting = field(default=Spotting(), repr=False)
    other_sections: tuple[tuple[bytes, bytes], ...] = field(default=(), repr=False)

    @property
    def language(self) -> str:
        return dict(self.other_sections).get(LANGUAGE, b"").decode(errors="replace")

    @property
    def wake_phrases(self) -> tuple[str, ...]:
        return self.words[: self.spotting.wake_count]

    @property
    def sensitivities(self) -> tuple[int, ...]:
        return (self.spotting.sensitivities + super().sensitivities)[: len(self.words)]

    def _renumbered(
        self, numbers: dict[int, int], words: list[str], wakes: Collection[str]
    ) -> Fields:
        stored = dict(zip(self.words, self.sensitivities, strict=True))
        usual = tuple(stored.get(word, lib.POPWORD_DEFAULT_SENSITIVITY) for word in words)
        count = sum(word in wakes for word in words)
        spotting = replace(self.spotting, wake_count=count, sensitivities=usual)
        return super()._renumbered(numbers, words, wakes) | {"spotting": spotting}

    def _needed(self) -> Sections:
        settings = _SPOTTING.pack(*astuple(self.spotting)[:-1]) + bytes(self.sensitivities)
        return {
            b"SPOT": settings,
            b"ZONE": self.zones,
            b"TMPL": self._records,
            b"NAME": self._names,
        }

    def _content(self) -> bytes:
        optional = {b"cred": self.credit.encode(), b"mark": self.training_marks}
        sections = [*self._needed().items(), *(each for each in optional.items() if each[1])]
        return pack_sections([*sections, *self.other_sections])

    @classmethod
    def _take_matching(cls, sections: Sections, outputs: int) -> Fields:
        return {"templates": _templates_in(sections.pop(b"TMPL", b""))}

    @classmethod
    def _fields_in(cls, image: bytes, outputs: int) -> Fields:
        sections = sections_in(image)
        settings, zones, names = map(sections.pop, [b"SPOT", b"ZONE", b"NAME"])
        spotting = Spotting(*_SPOTTING.unpack_from(settings))
        return cls._take_matching(sections, outputs) | {
            "zones": zones,
            "words": tuple(w.decode() for w in names.split(b"\0")[: HEADER.unpack_from(image)[2]]),
            "credit": sections.pop(b"cred", b"").decode(),
            "training_marks": sections.pop(b"mark", b""),
            "spotting": replace(spotting, sensitivities=tuple(settings[_SPOTTING.size :])),
            "other_sections": tuple(sections.items()),
        }


@dataclass(frozen=True)
class StreamingRom(SpottingRom):
    """With an encoder, a verifier, phrases and perhaps a grammar."""

    format_version = 4

    rules: Rules = field(default=Rules(), repr=False)
    phrases: tuple[Phrase, ...] = field(default=(), repr=False)
    grammar: Grammar | None = field(default=None, repr=False)
    layers: tuple[Layer, ...] = field(default=(), repr=False)
    verifier: bytes = field(default=b"", repr=False)

    @property
    def references(self) -> tuple[Phrase, ...]:
        return self.phrases

    def _renumbered(
        self, numbers: dict[int, int], words: list[str], wakes: Collection[str]
    ) -> Fields:
        kept = (each for each in self.phrases if each.word in numbers)
        return super()._renumbered(numbers, words, wakes) | {
            "phrases": tuple(each._replace(word=numbers[each.word]) for each in kept),
            "grammar": self.grammar and self.grammar.renumbered(numbers),
        }

    def _needed(self) -> Sections:
        needed = super()._needed()
        del needed[b"TMPL"]
        needed[b"PHRS"] = pack_phrases(self.rules, self.phrases)
        needed |= {b"LAYR": pack_table(self.layers), b"VRFY": self.verifier}
        return needed | ({b"GRAM": pack_grammar(self.grammar)} if self.grammar else {})

    @classmethod
    def _take_matching(cls, sections: Sections, outputs: int) -> Fields:
        rules, phrases = unpack_phrases(sections.pop(b"PHRS"), outputs)
        return super()._take_matching(sections, outputs) | {
            "rules": rules,
            "phrases": phrases,
            "grammar": unpack_grammar(sections.pop(b"GRAM")) if b"GRAM" in sections else None,
            "layers": unpack_table(sections.pop(b"LAYR")),
            "verifier": sections.pop(b"VRFY"),
        }


_KINDS: dict[int, type[Rom]] = {
    each.format_version: each for each in (IsolatedRom, SpottingRom, StreamingRom)
}

SomeRom = TypeVar("SomeRom", bound=Rom, covariant=True)
RomLike = Rom | PathLike
"""A ROM, its file, or the name of a shipped one."""


def as_rom(rom: RomLike) -> Rom:
    if isinstance(rom, str | os.PathLike):
        return Rom.load(rom)
    if not isinstance(rom, Rom):
        raise RomError(f"a ROM is a Rom, a path or a shipped name, not {type(rom).__name__}")
    return rom
