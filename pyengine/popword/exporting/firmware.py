"""The reference firmware, with a board to fill in."""

import re
from pathlib import Path

from popword.exporting.listening import FIRMWARE, SHARED
from popword.exporting.rendering import render
from popword.exporting.sources import flat_engine, remove_retired, write_all
from popword.rom.image import Rom
from popword.rom.shipped import BUNDLED

_BOARD_FILES = "board.c", "board.toml", "link.ld", "Makefile"
_ENROLMENT_KB = 8
_USUAL_MEMORY_BYTES = 7900  # firmware.h has it, for a board that names none


def _stated(path: Path, pattern: str) -> int | None:
    found = re.search(pattern, path.read_text("utf-8", "replace"))
    return int(found[1]) if found else None


def _lacks_of_room(folder: Path, rom: Rom, storage_kb: int, memory_kb: int) -> list[str]:
    """The board's files may have been written for a smaller ROM."""
    code, description, lacks = folder / "board.c", folder / "board.toml", []
    stored_kb = _stated(code, r"storage\[(\d+) \* 1024\]")
    if stored_kb is not None and stored_kb * 1024 < len(rom.flash_image):
        lacks.append(f"{code} is too small for this ROM: make `storage` {storage_kb} * 1024 bytes")
    memory = _stated(description, r"FIRMWARE_MEMORY_BYTES=(\d+)") or _USUAL_MEMORY_BYTES
    if memory < rom.memory_bytes:
        option = f"-DFIRMWARE_MEMORY_BYTES={memory_kb * 1024}"
        lacks.append(f"{description} has too little memory for this ROM: compile with {option}")
    return [f"{each}, and give link.ld that much more RAM" for each in lacks]


def write_firmware(folder: Path, rom: Rom) -> list[str]:
    """Returns any warnings. The board's own files are the user's, and are never replaced."""
    reference = [*FIRMWARE.glob("*.[ch]"), *SHARED.glob("*.[hS]"), SHARED / "sections.ld"]
    copies = {folder / "popword_reference" / path.name: path for path in reference}
    copies[folder / "popword_license.txt"] = BUNDLED / "LICENSE"
    own = (folder / name for name in _BOARD_FILES if not (folder / name).exists())
    room = {
        "storage_kb": len(rom.flash_image) // 1024 + 1,
        "memory_kb": -(-rom.memory_bytes // 1024) + _ENROLMENT_KB,
    }
    write_all(
        {path: source.read_bytes() for path, source in copies.items()}
        | {folder / "popword_engine" / path: text for path, text in flat_engine().items()}
        | {path: render(path.name, **room) for path in own}
    )
    remove_retired(folder / "popword_engine" / "src", prefix="")
    return _lacks_of_room(folder, rom, **room)
