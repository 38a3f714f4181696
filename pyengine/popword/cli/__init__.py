"""The `popword` command. It parses and prints; each command imports only what it needs."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from popword import __version__
from popword.cache import cache_folder
from popword.cli.interrupts import quiet_interrupts
from popword.cli.output import note
from popword.errors import PopwordError

_COMMANDS = """
    demo record split build enroll adapt calibrate tune listen recognize why eval inspect export hil
    serve
"""
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in _COMMANDS.split():
    _module = import_module(f"popword.cli.{_name}")
    app.command(_name)(getattr(_module, _name.replace("eval", "eval_")))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"popword {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Voice commands in any language on the smallest microcontrollers."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads delays every command
    for variable, library in ("NUMBA_CACHE_DIR", "numba"), ("MPLCONFIGDIR", "matplotlib"):
        os.environ.setdefault(variable, str(cache_folder() / library))
    for stream in filter(None, [sys.stdout, sys.stderr]):  # a closed one is None
        # Windows would write a file or a pipe in its old code page, which lacks most scripts.
        encoding = "utf-8" if sys.platform == "win32" else None
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with quiet_interrupts():
            app(prog_name="popword")
    except (PopwordError, OSError) as error:
        note(f"error: {error}")
        sys.exit(1)
