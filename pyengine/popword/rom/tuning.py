"""Settings of run time, stored in a ROM: each word's sensitivity, and which words listen."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from popword._native import lib
from popword.errors import PopwordError
from popword.rom.format import Rom, RomLike, as_rom
from popword.rom.names import spelled_as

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
    """The ROM with these words' sensitivities stored in it. The other words keep theirs.

    `overall` then moves them all by as much as it differs from 50, as a recognizer's does.
    """
    rom, shift = as_rom(rom), checked_sensitivity(overall) - lib.POPWORD_DEFAULT_SENSITIVITY
    if not sensitivities and not shift:
        return rom
    if not rom.spotting:
        raise PopwordError(NEEDS_WAKE_PHRASES)
    stored = dict(zip(rom.words, rom.sensitivities, strict=True))
    for word, value in sensitivities.items():
        if (name := spelled_as(word, rom.words)) not in stored:
            raise PopwordError(f"there is no word {word!r}")
        stored[name] = checked_sensitivity(value)
    moved = (min(max(each + shift, 0), lib.POPWORD_MAX_SENSITIVITY) for each in stored.values())
    return replace(rom, spotting=replace(rom.spotting, sensitivities=tuple(moved)))


def only(rom: Rom, words: Iterable[str]) -> Rom:
    """A ROM that answers as this one does while only these words are active."""
    names = {spelled_as(word, rom.words) for word in ([words] if isinstance(words, str) else words)}
    if missing := names - set(rom.words):
        raise PopwordError(f"there is no word {min(missing)!r}")
    kept = [index for index, word in enumerate(rom.words) if word in names]
    templates = (
        each._replace(word=kept.index(each.word)) for each in rom.templates if each.word in kept
    )
    phrases = (
        each._replace(word=kept.index(each.word)) for each in rom.phrases if each.word in kept
    )
    spotting = rom.spotting and replace(
        rom.spotting,
        wake_count=len(names & set(rom.wake_phrases)),
        sensitivities=tuple(rom.sensitivities[index] for index in kept),
    )
    return replace(
        rom,
        words=tuple(rom.words[index] for index in kept),
        templates=tuple(templates),
        phrases=tuple(phrases),
        spotting=spotting,
    )
