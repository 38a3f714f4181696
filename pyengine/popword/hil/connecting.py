"""From a board's name, its folder or a port to a rig."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import serial

from popword.errors import DeviceError
from popword.exporting.pico import Microphone
from popword.files import PathLike
from popword.hil.boards import PICO, USUAL_BAUD, Board
from popword.hil.comparison import Rig
from popword.hil.device import Device
from popword.hil.pico import PicoRig
from popword.rom.image import RomLike, as_rom


@contextmanager
def connect(
    rom: RomLike,
    *,
    board: PathLike | None = None,
    port: str | None = None,
    baud: int | None = None,
    timeout: float = 2,
    engine: Path | None = None,
    semihosting: bool = False,
    microphone: Microphone | None = None,
) -> Iterator[Any]:
    """Build and start `board` from the sources in `engine`, or open the pyserial URL `port`.

    Gives a Rig or, for "pico", a PicoRig. A board that is flashed may be given a `port` too.
    """
    if board is None and port is None:
        raise DeviceError("give a board or a port")
    if microphone and board != PICO:
        raise DeviceError(f"only the board {PICO} has a microphone to choose")
    rom = as_rom(rom)
    built = None if board in (None, PICO) else Board.named(board or "", engine, semihosting)
    if board and port and not (built and built.flash):
        raise DeviceError("give a board or a port: only a board that is flashed takes both")
    if board == PICO:
        yield PicoRig(rom, microphone or "adc", engine)
        return
    with ExitStack() as stack:
        try:
            if built and not built.flash:
                line = stack.enter_context(built.running())
            elif built:
                line = stack.enter_context(built.flashed(port, baud))
            else:
                line = stack.enter_context(serial.serial_for_url(port, baud or USUAL_BAUD))
        except (OSError, ValueError) as error:
            raise DeviceError(f"cannot open {port or board}: {error}") from error
        yield Rig(Device(line, rom, timeout), built)
