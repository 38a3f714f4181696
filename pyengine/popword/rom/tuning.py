"""Settings of run time, stored in a ROM: each word's sensitivity, and which words listen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from popword._native import lib
from popword.errors import PopwordError
from popword.rom.image import Rom, RomLike, SpottingRom, StreamingRom, as_rom
from popword.rom.names import spelled_as
from popword.rom.phrases import Phrase

Kind = TypeVar("Kind", bound=Rom)

NEEDS_WAKE_PHRASES = (
    "only a ROM with wake phrases or typed words has commands to open, and a sensitivity for each "
    "word"
)


def checked_sensitivity(value: int) -> int:
    if value not in range(lib.POPWORD_MAX_SENSITIVITY + 1):
        raise PopwordError(f"sensitivity is a whole number from 0 to {lib.POPWORD_MAX_SENSITIVITY}")
    return int(value)


def tune(
    rom: RomLike, sensitivities: Mapping[str, int], overall: int = lib.POPWORD_DEFAULT_SENSITIVITY
) -> Rom:
    """The ROM with other sensitivities stored in it. It must have an encoder.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        sensitivities: From 0 to 100, by word. The other words keep theirs.
        overall: Then moves them all by as much as it differs from 50, as a recognizer's does.
    """
    rom, shift = as_rom(rom), checked_sensitivity(overall) - lib.POPWORD_DEFAULT_SENSITIVITY
    if not sensitivities and not shift:
        return rom
    if not isinstance(rom, SpottingRom):
        raise PopwordError(NEEDS_WAKE_PHRASES)
    stored = dict(zip(rom.words, rom.sensitivities, strict=True))
    for word, value in sensitivities.items():
        if (name := spelled_as(word, rom.words)) not in stored:
            raise PopwordError(f"there is no word {word!r}")
        stored[name] = checked_sensitivity(value)
    moved = (min(max(each + shift, 0), lib.POPWORD_MAX_SENSITIVITY) for each in stored.values())
    return replace(rom, spotting=replace(rom.spotting, sensitivities=tuple(moved)))


def only(rom: Kind, words: Iterable[str]) -> Kind:
    """A ROM that answers as this one does while only these words are active."""
    names = {spelled_as(word, rom.words) for word in ([words] if isinstance(words, str) else words)}
    if missing := names - set(rom.words):
        raise PopwordError(f"there is no word {min(missing)!r}")
    return rom.with_words([word for word in rom.words if word in names], rom.wake_phrases)


def with_phrases(rom: StreamingRom, added: Sequence[tuple[str, bool, Phrase]]) -> StreamingRom:
    """Each comes with its word, and with whether that is a wake phrase."""
    words = list(dict.fromkeys([*rom.words, *(word for word, _, _ in added)]))
    grown = rom.with_words(words, [*rom.wake_phrases, *(w for w, wake, _ in added if wake)])
    phrases = (each._replace(word=grown.words.index(word)) for word, _, each in added)
    return replace(grown, phrases=(*grown.phrases, *phrases))
