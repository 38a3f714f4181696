"""Builds the reference firmware for a board, and runs it behind a pseudo-terminal."""

import os
import re
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import serial

from popword.errors import DeviceError
from popword.rom.format import BUNDLED

BOARDS = ("host", "microbit", "mps2-an386", "riscv32")
ENGINE = BUNDLED / "engine"

_FIRMWARE = BUNDLED / "firmware_sim"
_BARE_METAL = ["-ffreestanding", "-nostdlib"]
_QEMU = [
    *("-nodefaults", "-display", "none", "-nic", "none"),
    *("-icount", "shift=7,align=off,sleep=off"),
]
_BETWEEN_PAUSES = {
    f"popword_{name}" for name in ("rom_open", "hear", "listen", "flush", "decide", "decide_step")
}
_OVER_UART = ["-chardev", "stdio,id=link,signal=off", "-serial", "chardev:link"]
_OVER_SEMIHOSTING = ["-semihosting-config", "enable=on,target=native"]


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise DeviceError(f"{command[0]} failed:\n{done.stderr.strip()}")
    return done.stdout


@dataclass(frozen=True)
class Board:
    """A folder of firmware_sim/boards, as its board.toml describes it."""

    name: str
    compiler: Sequence[str]
    shared: Sequence[str]
    packages: str
    emulator: Sequence[str] = ()
    ticks_per_instruction: float | None = None
    engine: Path = ENGINE
    semihosting: bool = False

    @classmethod
    def named(cls, name: str, engine: Path | None = None, semihosting: bool = False) -> "Board":
        if name not in BOARDS:
            raise DeviceError(f"{name!r} is no board: choose from {', '.join(BOARDS)}")
        described = tomllib.loads((_FIRMWARE / "boards" / name / "board.toml").read_text())
        return cls(name, engine=engine or ENGINE, semihosting=semihosting, **described)

    @property
    def missing_tools(self) -> str | None:
        """What to install before this board can run, if anything."""
        missing = [
            tool for tool in (self.compiler[0], *self.emulator[:1]) if not shutil.which(tool)
        ]
        if not missing:
            return None
        return f"{self.name} needs {' and '.join(missing)}: on Debian, install {self.packages}"

    def _compile(self, output: Path, *more: str | Path, spotting: bool = True) -> None:
        if self.missing_tools:
            raise DeviceError(self.missing_tools)
        if not (sources := sorted((self.engine / "src").glob("*.c"))):
            raise DeviceError(f"{self.engine} is not a copy of the engine: it has no src/*.c")
        sources = [path for path in sources if spotting or not path.name.startswith("spot_")]
        bare = _BARE_METAL if self.emulator else []
        flags = ["-std=c99", *bare, "-I", str(self.engine / "include")]
        _run(*self.compiler, *flags, *sources, *more, *(["-lgcc"] if bare else []), "-o", output)

    def build(self, output: Path) -> None:
        """Write the firmware as an ELF file."""
        own, shared = _FIRMWARE / "boards" / self.name, _FIRMWARE / "boards" / "shared"
        sources = [*_FIRMWARE.glob("*.c"), *own.glob("*.[cS]"), *(shared / s for s in self.shared)]
        linking = ["-L", str(shared), "-T", str(own / "link.ld")] if self.emulator else []
        if self.emulator and self.semihosting:
            linking += [str(shared / "semihosting.c"), "-Wl,--wrap=board_read,--wrap=board_write"]
        self._compile(output, "-I", _FIRMWARE, "-I", shared, *sorted(sources), *linking)

    def footprint(self, spotting: bool = False) -> tuple[int, list[str]]:
        """A cross-compiled engine's bytes with its compiler helpers, and every symbol it uses.

        It has every call that applies to that way of listening.
        """
        tool, options = self.compiler[0].removesuffix("gcc"), ["-Wl,--entry=popword_listen"]
        if spotting:
            headers = "".join(path.read_text() for path in self.engine.glob("include/*.h"))
            calls = sorted(set(re.findall(r"(popword_\w+)\(", headers)) - _BETWEEN_PAUSES)
            options = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
            options += ["-Wl,--entry=popword_spot", *(f"-Wl,--undefined={each}" for each in calls)]
        with tempfile.TemporaryDirectory() as folder:
            linked = Path(folder) / "engine.elf"
            self._compile(linked, *options, spotting=spotting)
            sizes = _run(tool + "size", linked).splitlines()[1].split()
            return int(sizes[3]), _run(tool + "nm", "--just-symbols", linked).split()

    @contextmanager
    def running(self) -> Iterator[serial.Serial]:
        """Build and start the firmware, and give its serial port."""
        with ExitStack() as stack:
            image = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "firmware.elf"
            self.build(image)
            board_end, host_end = os.openpty()
            try:
                port = stack.enter_context(serial.Serial(os.ttyname(host_end)))
                link = _OVER_SEMIHOSTING if self.semihosting else _OVER_UART
                launcher = [*self.emulator, *_QEMU, *link, "-kernel"] if self.emulator else []
                command = [*launcher, str(image)]
                process = subprocess.Popen(
                    command, stdin=board_end, stdout=board_end, stderr=subprocess.DEVNULL
                )
            finally:
                os.close(board_end)
                os.close(host_end)
            stack.callback(process.wait)
            stack.callback(process.kill)
            yield port
