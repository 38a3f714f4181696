"""A ROM in the forms that firmware projects take."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import bincopy
import jinja2

from popword.errors import PopwordError
from popword.files import PathLike, check_output, make_folder, write_atomically
from popword.rom.format import BUNDLED, Rom

Format = Literal["c", "arduino", "ihex", "srec"]


def identifiers(words: Sequence[str]) -> list[str]:
    """A distinct C identifier for each word. One with no Latin letters goes by its number."""
    taken = ["POPWORD_WORD_NONE"]
    for number, word in enumerate(words):
        latin = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall("[A-Z0-9]+", latin.upper()[:40])) or str(number)
        name = f"POPWORD_WORD_{stem}"
        while name in taken:
            name += f"_{number}"
        taken.append(name)
    return taken[1:]


def _comment(text: str) -> str:
    """Only what can neither end a comment nor hide code."""
    return "".join(
        each if unicodedata.category(each)[0] in "LMN" or each in " ,.:;()'-" else "_"
        for each in text
    )


def _render(template: str, rom: Rom) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = _comment
    words = zip(identifiers(rom.words), rom.words, strict=True)
    return environment.get_template(f"{template}.jinja").render(rom=rom, words=words).encode()


def _library(rom: Rom) -> dict[str, bytes]:
    """Every name starts with "popword", so that none replaces a file of the user's project."""
    files = {
        "popword.h": (BUNDLED / "engine/include/popword.h").read_bytes(),
        "popword_license.txt": (BUNDLED / "LICENSE").read_bytes(),
        **{name: _render(name, rom) for name in ("popword_image.h", "popword_image.c")},
    }
    for source in sorted((BUNDLED / "engine/src").glob("*.[ch]")):
        text = re.sub(rb'#include "(?!popword)', b'#include "popword_', source.read_bytes())
        files[f"popword_{source.name}"] = text
    return files


def _write_folder(folder: Path, generated: dict[str, bytes], starters: dict[str, bytes]) -> None:
    """`starters` are the user's to edit, and are written only once."""
    files = generated | {
        name: text for name, text in starters.items() if not (folder / name).exists()
    }
    for name in files:
        make_folder((folder / name).parent)
        check_output(folder / name)
    for name, content in files.items():
        write_atomically(folder / name, content)


def _records(image: bytes, format: Format, address: int | None) -> bytes:
    if address is not None and not 0 <= address <= 2**32 - len(image):
        raise PopwordError("the ROM must lie within 32 bits of address")
    records = bincopy.BinFile()
    records.add_binary(image, address or 0)
    return (records.as_ihex() if format == "ihex" else records.as_srec()).encode()


def export(rom: Rom, format: Format, path: PathLike, address: int | None = None) -> None:
    """Write a folder for "c" and "arduino", or a file at `address` for "ihex" and "srec"."""
    if format in ("ihex", "srec"):
        write_atomically(path, _records(rom.image, format, address))
    elif format not in ("c", "arduino"):
        raise PopwordError(f"{format!r} is no format: choose from c, arduino, ihex, srec")
    elif address is not None:
        raise PopwordError("an address applies to ihex and srec only")
    elif format == "c":
        _write_folder(Path(path), _library(rom), {"example.c": _render("example.c", rom)})
    else:
        starters = {
            "library.properties": _render("library.properties", rom),
            "examples/Listen/Listen.ino": _render("Listen.ino", rom),
        }
        _write_folder(Path(path), {f"src/{n}": text for n, text in _library(rom).items()}, starters)
