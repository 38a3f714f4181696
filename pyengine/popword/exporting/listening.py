"""The programs that listen: as the wheel has them, or compiled from changed sources."""

from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError

from popword.errors import DeviceError
from popword.exporting.compiling import compile_program
from popword.rom.shipped import BUNDLED

ENGINE, FIRMWARE = BUNDLED / "engine", BUNDLED / "firmware_sim"
SHARED = FIRMWARE / "boards" / "shared"


def engine_sources(engine: Path) -> list[Path]:
    if not (sources := sorted((engine / "src").rglob("*.c"))):
        raise DeviceError(f"{engine} is not a copy of the engine: it has no C in src")
    return sources


def program(name: str, engine: Path = ENGINE, firmware: Path = FIRMWARE) -> bytes:
    if (engine, firmware) == (ENGINE, FIRMWARE):
        return (BUNDLED / "programs" / name).read_bytes()
    engine_sources(engine)
    if not find_spec("ziglang"):
        raise DeviceError("compiling needs Zig: install popword's `firmware` extra")
    try:
        return compile_program(name, engine.resolve(), firmware.resolve())
    except CalledProcessError as error:
        raise DeviceError(
            f"{name} did not compile:\n{error.stderr.decode(errors='replace')}"
        ) from error
