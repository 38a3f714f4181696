"""A ROM in the forms that firmware projects take."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import bincopy
import jinja2

from popword import __version__
from popword.errors import PopwordError
from popword.exporting.identifiers import identifiers
from popword.files import PathLike, check_output, make_folder, write_atomically
from popword.rom.format import BUNDLED, Rom, RomLike, Spotting, as_rom

Format = Literal["c", "arduino", "ihex", "srec"]


def _comment(text: str) -> str:
    """Only what can neither end a comment nor hide code."""
    return "".join(
        each if unicodedata.category(each)[0] in "LMN" or each in " ,.:;()'-" else "_"
        for each in text
    )


def _render(template: str, rom: Rom, prefix: str) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = _comment
    words = zip(identifiers(rom.words, f"{prefix.upper()}_WORD"), rom.words, strict=True)
    values = {"rom": rom, "words": words, "prefix": prefix, "version": __version__}
    return environment.get_template(f"{template}.jinja").render(values).encode()


def _library(rom: Rom, prefix: str, spotting: bool) -> dict[str, bytes]:
    """Every name starts with "popword", so that none replaces a file of the user's project."""
    files = {
        "popword_license.txt": (BUNDLED / "LICENSE").read_bytes(),
        **{f"{prefix}_{name}": _render(name, rom, prefix) for name in ("image.h", "image.c")},
    }
    for source in sorted(BUNDLED.glob("engine/*/*.[ch]")):
        name = source.name if source.name.startswith("popword") else f"popword_{source.name}"
        if spotting or not name.startswith("popword_spot"):
            files[name] = re.sub(
                rb'#include "(?!popword)', b'#include "popword_', source.read_bytes()
            )
    return files


def _write_folder(folder: Path, format: Format, rom: Rom, prefix: str) -> list[str]:
    """The example is the user's to edit or delete, so only the first export writes it."""
    arduino = format == "arduino"
    sources = folder / "src" if arduino else folder
    spotting = bool(rom.spotting) or (sources / "popword_spot.h").exists()  # for another ROM there
    files = {sources / name: text for name, text in _library(rom, prefix, spotting).items()}
    starters = [folder / "library.properties"] if arduino else []
    example = folder / "examples" / ("Listen/Listen.ino" if arduino else "example.c")
    text, warnings = example.read_bytes() if example.is_file() else b"", []
    if not (sources / "popword.h").exists():
        starters.append(example)
    elif text == _render(
        example.name, replace(rom, spotting=None if rom.spotting else Spotting()), prefix
    ):
        files[example] = _render(example.name, rom, prefix)  # unedited, and for the other kind
    elif f"{prefix}_image.h".encode() in text and (b"popword_spot" in text) != bool(rom.spotting):
        call = "popword_spot_open" if rom.spotting else "popword_rom_open"
        warnings.append(f"{example} was edited, so it stays. This ROM must be opened with {call}")
    files |= {path: _render(path.name, rom, prefix) for path in starters if not path.exists()}
    for path in files:
        make_folder(path.parent)
        check_output(path)
    for path, content in files.items():
        write_atomically(path, content)
    return warnings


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
) -> list[str]:
    """Write a folder for "c" and "arduino", or a file at `address` for "ihex" and "srec".

    `name` goes into the ROM's file names and identifiers, so that a program can hold several.
    Returns any warnings.
    """
    if format not in get_args(Format):
        raise PopwordError(f"{format!r} is no format: choose from {', '.join(get_args(Format))}")
    if format in ("ihex", "srec"):
        if name is not None:
            raise PopwordError("a name applies to c and arduino only")
        write_atomically(path, _records(as_rom(rom).flash_image, format, address))
        return []
    if address is not None:
        raise PopwordError("an address applies to ihex and srec only")
    if name is not None and (not re.fullmatch("[a-z][a-z0-9]{0,30}", name) or name == "word"):
        raise PopwordError('a name is small letters and digits, such as "lights", but not "word"')
    return _write_folder(Path(path), format, as_rom(rom), f"popword_{name}" if name else "popword")
