"""The `popword_rig` fixture. pytest loads this by itself once popword is installed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from popword.hil import Rig
    from popword.rom.image import RomLike


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("popword")
    group.addoption("--popword-board", default="host", help="the board that popword_rig starts")
    group.addoption("--popword-port", help="a pyserial URL to use instead of a board")
    group.addoption("--popword-baud", type=int, default=115200)


@pytest.fixture
def popword_rig(pytestconfig: pytest.Config) -> Iterator[Callable[["RomLike"], "Rig"]]:
    """Call it with a ROM to get a Rig, which is shut down after the test."""
    from popword.hil import connect

    port = pytestconfig.getoption("popword_port")
    board = None if port else pytestconfig.getoption("popword_board")
    baud = pytestconfig.getoption("popword_baud")
    with ExitStack() as stack:

        def start(rom: "RomLike") -> "Rig":
            return stack.enter_context(connect(rom, board=board, port=port, baud=baud))

        yield start
