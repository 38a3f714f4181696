"""Builds the reference firmware for a board, and runs it behind a serial port."""

import re
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import serial

from popword import toolchain
from popword.errors import DeviceError
from popword.exporting.listening import ENGINE, FIRMWARE, SHARED, engine_sources
from popword.files import PathLike
from popword.hil.ports import over_qemu_uart, over_standard_streams

BOARDS = ("host", "microbit", "mps2-an386", "riscv32")
PICO = "pico"  # it has firmware of its own, which listens to a microphone
USUAL_BAUD = 115200

_SECONDS_TO_COME_BACK = 5  # a USB port vanishes while its board restarts
_BARE_METAL = ["-ffreestanding", "-nostdlib"]
_QEMU = [
    *("-nodefaults", "-display", "none", "-nic", "none"),
    *("-icount", "shift=7,align=off,sleep=off"),
]
_BETWEEN_PAUSES = {
    f"popword_{name}" for name in ("rom_open", "hear", "listen", "flush", "decide", "decide_step")
}
_WAKES_ALONE = ["popword_spot_open_phrases", "popword_spot_flush", "popword_word_name"]
_OVER_SEMIHOSTING = ["-semihosting-config", "enable=on,target=native"]


def _is_words(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) and each for each in value)


_WORDS, _TEXT = ("a list of strings", _is_words), ("a string", lambda value: isinstance(value, str))
_KEYS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(("compiler", "shared", "emulator", "flash"), _WORDS),
    **dict.fromkeys(("packages", "port"), _TEXT),
    "baud": ("a whole number", lambda value: type(value) is int and value > 0),
    "ticks_per_instruction": ("a number", lambda value: type(value) in (int, float) and value > 0),
}


def _described(path: Path) -> dict[str, Any]:
    try:
        found = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise DeviceError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    for key, value in found.items():
        if key not in _KEYS:
            raise DeviceError(f"{path}: {key!r} is no key: choose from {', '.join(_KEYS)}")
        if not _KEYS[key][1](value):
            raise DeviceError(f"{path}: {key} must be {_KEYS[key][0]}")
    if not found.get("compiler"):
        raise DeviceError(
            f'{path} names no compiler, as in compiler = ["arm-none-eabi-gcc", "-Os"]'
        )
    if found.get("emulator") and found.get("flash"):
        raise DeviceError(f"{path}: a board has an emulator or is flashed, not both")
    offered = sorted(each.name for each in SHARED.glob("*.[cS]"))
    if unknown := set(found.get("shared", ())) - set(offered):
        raise DeviceError(
            f"{path}: {min(unknown)!r} is not shared: choose from {', '.join(offered)}"
        )
    return found


@dataclass(frozen=True)
class Board:
    """A folder with a board.toml, whose keys docs/simulation-and-hil.md explains."""

    name: str
    folder: Path
    compiler: Sequence[str]
    shared: Sequence[str] = ()
    packages: str = ""
    emulator: Sequence[str] = ()
    ticks_per_instruction: float | None = None
    flash: Sequence[str] = ()
    port: str | None = None
    baud: int = USUAL_BAUD
    engine: Path = ENGINE
    semihosting: bool = False

    @classmethod
    def named(
        cls, name: PathLike, engine: Path | None = None, semihosting: bool = False
    ) -> "Board":
        """One of BOARDS, or the path of your own folder."""
        folder = FIRMWARE / "boards" / name if name in BOARDS else Path(name).resolve()
        if not folder.is_dir():
            choices = ", ".join([*BOARDS, PICO])
            raise DeviceError(
                f"{str(name)!r} is no board: give a folder with a board.toml, or one of {choices}"
            )
        described, sources = _described(folder / "board.toml"), (engine or ENGINE).resolve()
        return cls(folder.name, folder, engine=sources, semihosting=semihosting, **described)

    @property
    def missing_tools(self) -> str | None:
        """What to install before this board can run, if anything."""
        programs = self.compiler[0], *self.emulator[:1], *self.flash[:1]
        located = (
            str(self.folder / each) if Path(each).name != each else each for each in programs
        )
        return toolchain.missing(self.name, located, self.packages)

    @property
    def _bare_metal(self) -> bool:
        return (self.folder / "link.ld").exists()

    @property
    def can_be_sized(self) -> bool:
        return self._bare_metal and self.compiler[0].endswith("gcc")

    def _compile(self, output: Path, *more: str | Path, left_out: tuple[str, ...] = ()) -> None:
        if self.missing_tools:
            raise DeviceError(self.missing_tools)
        sources = [
            each
            for each in engine_sources(self.engine)
            if not each.name.startswith(("mic_", *left_out))
        ]
        bare, helpers = (_BARE_METAL, ["-lgcc"]) if self._bare_metal else ([], [])
        command = [self.compiler[0], "-std=c99", *self.compiler[1:], *bare]
        command.append(f"-I{self.engine / 'include'}")
        toolchain.run(*command, *sources, *more, *helpers, "-o", output, cwd=self.folder)

    def build(self, output: Path) -> None:
        """Write the firmware as an ELF file."""
        own = self.folder.glob("*.[cS]")
        sources = [*FIRMWARE.glob("*.c"), *own, *(SHARED / each for each in self.shared)]
        linking = ["-L", str(SHARED), "-T", "link.ld"] if self._bare_metal else []
        if self.emulator and self.semihosting:
            linking += [str(SHARED / "semihosting.c"), "-Wl,--wrap=board_read,--wrap=board_write"]
        self._compile(output.resolve(), "-I", FIRMWARE, "-I", SHARED, *sorted(sources), *linking)

    def footprint(self, spotting: bool = False, wakes_alone: bool = False) -> tuple[int, list[str]]:
        """A cross-compiled engine's bytes with its compiler helpers, and every symbol it uses.

        It has every call that applies to that way of listening, or with `wakes_alone` only those
        of firmware that listens for phrases and enrols none.
        """
        tool, options = self.compiler[0].removesuffix("gcc"), ["-Wl,--entry=popword_listen"]
        if spotting:
            names = "popword.h", "popword_spot.h"
            headers = "".join((self.engine / "include" / name).read_text("utf-8") for name in names)
            calls = sorted(set(re.findall(r"(popword_\w+)\(", headers)) - _BETWEEN_PAUSES)
            calls = _WAKES_ALONE if wakes_alone else calls
            options = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
            options += ["-Wl,--entry=popword_spot", *(f"-Wl,--undefined={each}" for each in calls)]
        with tempfile.TemporaryDirectory() as folder:
            linked = Path(folder) / "engine.elf"
            self._compile(linked, *options, left_out=() if spotting else ("spot_",))
            sizes = toolchain.run(tool + "size", linked, cwd=self.folder).splitlines()[1].split()
            return int(sizes[3]), toolchain.run(
                tool + "nm", "--just-symbols", linked, cwd=self.folder
            ).split()

    def flashed(self, port: str | None = None, baud: int | None = None) -> serial.Serial:
        """Build the firmware, put it on the hardware, and open its serial port."""
        if not (url := port or self.port):
            raise DeviceError(f"{self.name} needs a port, in its board.toml or as --port")
        with tempfile.TemporaryDirectory() as folder:
            self.build(image := Path(folder) / "firmware.elf")
            toolchain.run(
                *(each.replace("{firmware}", str(image)) for each in self.flash), cwd=self.folder
            )
        deadline = time.monotonic() + _SECONDS_TO_COME_BACK
        while url.startswith("/") and not Path(url).exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        return serial.serial_for_url(url, baud or self.baud)

    @contextmanager
    def running(self) -> Iterator[serial.Serial]:
        """Build and start the firmware, and give its serial port."""
        if self._bare_metal and not self.emulator:
            raise DeviceError(
                f"{self.name} has a link.ld, so it needs an emulator or a flash command"
            )
        with tempfile.TemporaryDirectory() as folder:
            self.build(image := Path(folder) / "firmware.elf")
            link = _OVER_SEMIHOSTING if self.semihosting else []
            launcher = [*self.emulator, *_QEMU, *link, "-kernel"] if self.emulator else []
            start = over_qemu_uart if self.emulator and not link else over_standard_streams
            with start([*launcher, str(image)], self.folder) as port:
                yield port
