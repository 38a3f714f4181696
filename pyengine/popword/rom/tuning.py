"""Each word's own sensitivity, as a ROM stores it."""

from collections.abc import Mapping
from dataclasses import replace

from popword._native import lib
from popword.errors import PopwordError
from popword.rom.format import Rom, RomLike, as_rom
from popword.rom.names import spelled_as

NEEDS_WAKE_PHRASES = (
    "only a ROM with wake phrases has commands to open, and a sensitivity for each word"
)


def checked_sensitivity(value: int) -> int:
    if value not in range(lib.POPWORD_MAX_SENSITIVITY + 1):
        raise PopwordError(f"sensitivity is a whole number from 0 to {lib.POPWORD_MAX_SENSITIVITY}")
    return int(value)


def tune(rom: RomLike, sensitivities: Mapping[str, int]) -> Rom:
    """The ROM with these words' sensitivities stored in it. The other words keep theirs."""
    rom = as_rom(rom)
    if not sensitivities:
        return rom
    if not rom.spotting:
        raise PopwordError(NEEDS_WAKE_PHRASES)
    stored = dict(zip(rom.words, rom.sensitivities, strict=True))
    for word, value in sensitivities.items():
        if (name := spelled_as(word, rom.words)) not in stored:
            raise PopwordError(f"there is no word {word!r}")
        stored[name] = checked_sensitivity(value)
    return replace(rom, spotting=replace(rom.spotting, sensitivities=tuple(stored.values())))
