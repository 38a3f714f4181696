"""The engine and a ROM, compiled into one program that listens."""

from collections.abc import Sequence
from pathlib import Path

from popword import toolchain
from popword.errors import DeviceError
from popword.rom.format import BUNDLED, Rom

ENGINE, FIRMWARE = BUNDLED / "engine", BUNDLED / "firmware_sim"
SHARED = FIRMWARE / "boards" / "shared"


def engine_sources(engine: Path) -> list[Path]:
    if not (sources := sorted((engine / "src").rglob("*.c"))):
        raise DeviceError(f"{engine} is not a copy of the engine: it has no C in src")
    return sources


def compile_listener(
    command: Sequence[str | Path], rom: Rom, sensitivity: int, output: Path, engine: Path = ENGINE
) -> None:
    """`command` has the compiler, its options and the program's own sources."""
    numbers, source = ",".join(map(str, rom.flash_image)), output.with_name("image.c")
    source.write_text(
        f'#include "image.h"\nconst uint8_t image[] = {{{numbers}}};\n'
        "const uint32_t image_bytes = sizeof image;\n"
    )
    folders = engine / "include", FIRMWARE / "listener", SHARED
    toolchain.run(
        *command,
        *("-std=c99", "-ffreestanding", "-nostdlib", "-ffunction-sections", "-fdata-sections"),
        *(f"-DMEMORY_BYTES={rom.memory_bytes}", f"-DSENSITIVITY={sensitivity}"),
        *(f"-I{folder}" for folder in folders),
        *engine_sources(engine),
        *(source, "-Wl,--gc-sections", "-o", output),
    )
