"""A ROM in the forms that firmware projects, a Pico and a browser take."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

import bincopy

from popword.errors import PopwordError
from popword.exporting.esphome import write_component
from popword.exporting.firmware import write_firmware
from popword.exporting.listening import ENGINE, FIRMWARE
from popword.exporting.pico import Microphone, pico_firmware
from popword.exporting.sources import write_library
from popword.exporting.web import web_page
from popword.files import PathLike, check_output, write_atomically
from popword.rom.image import RomLike, StreamingRom, as_rom
from popword.rom.tuning import checked_sensitivity
from popword.runtime.recognizer import DEFAULT_SENSITIVITY

Format = Literal["c", "arduino", "esphome", "ihex", "srec", "uf2", "web", "firmware"]

_NO_WORDS = "the ROM has no words to listen for"
_APPLIES_TO = {
    "an address": ("ihex", "srec"),
    "a name": ("c", "arduino"),
    "a microphone": ("uf2",),
    "a sensitivity": ("uf2", "web", "esphome"),
    "a pin": ("uf2",),
    "a folder of sources": ("uf2", "web"),
}


def _records(image: bytes, format: Format, address: int | None) -> bytes:
    if address is not None and not 0 <= address <= 2**32 - len(image):
        raise PopwordError("the ROM must lie within 32 bits of address")
    records = bincopy.BinFile()
    records.add_binary(image, address or 0)
    if format == "ihex":
        return records.as_ihex().encode()
    records.header, records.execution_start_address = "popword", 0  # S0 and S7; data has no entry
    return records.as_srec().encode()


def export(
    rom: RomLike,
    format: Format,
    path: PathLike,
    address: int | None = None,
    name: str | None = None,
    *,
    microphone: Microphone | None = None,
    sensitivity: int | None = None,
    pins: Iterable[str] = (),
    sources: PathLike | None = None,
) -> list[str]:
    """Write a ROM in a form that a project, a board or a browser takes. Returns any warnings.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        format: "c", "arduino", "esphome" or "firmware" for a folder, and "uf2", "web", "ihex" or
            "srec" for a file.
        path: That folder or file.
        address: Where the ROM lies in flash, for "ihex" and "srec"; 0 unless given.
        name: For "c" and "arduino". It goes into the ROM's file names and identifiers, so that a
            program can hold several.
        microphone: The Pico's, for "uf2": "adc" unless it is "pdm".
        sensitivity: From 0 to 100, for "uf2", "web" and "esphome"; 50 unless given.
        pins: For "uf2", the GPIOs that words drive, each as WORD=PIN or WORD=PIN:ACTION.
        sources: For "uf2" and "web", a clone whose firmware is to be compiled.
    """
    if format not in get_args(Format):
        raise PopwordError(f"{format!r} is no format: choose from {', '.join(get_args(Format))}")
    tied = [pins] if isinstance(pins, str) else list(pins)
    given = address, name, microphone, sensitivity, tied or None, sources
    folders = (
        (Path(sources, "engine"), Path(sources, "firmware_sim")) if sources else (ENGINE, FIRMWARE)
    )
    for (option, formats), value in zip(_APPLIES_TO.items(), given, strict=True):
        if value is not None and format not in formats:
            raise PopwordError(f"{option} applies to {' and '.join(formats)} only")
    if name is not None and (not re.fullmatch("[a-z][a-z0-9]{0,30}", name) or name == "word"):
        raise PopwordError('a name is small letters and digits, such as "lights", but not "word"')
    rom, level = (
        as_rom(rom),
        DEFAULT_SENSITIVITY if sensitivity is None else checked_sensitivity(sensitivity),
    )
    if format in ("c", "arduino"):
        prefix = f"popword_{name}" if name else "popword"
        return write_library(Path(path), format == "arduino", rom, prefix)
    if format == "firmware":
        return write_firmware(Path(path), rom)
    if format == "esphome":
        if not rom.words:  # the Pico and the page can enrol under a bare encoder, but this cannot
            raise PopwordError(_NO_WORDS)
        return write_component(Path(path), rom, level)
    check_output(path)
    if format in ("ihex", "srec"):
        write_atomically(path, _records(rom.flash_image, format, address))
    elif not (rom.templates or isinstance(rom, StreamingRom)):
        raise PopwordError(_NO_WORDS)
    elif format == "uf2":
        write_atomically(path, pico_firmware(rom, microphone or "adc", level, *folders, tied).uf2)
    else:
        write_atomically(path, web_page(rom, level, *folders))
    return []
