"""`popword export`"""

from typing import Annotated, Literal

from typer import Option

import popword
from popword.cli import options
from popword.cli.output import say, warn


def export(
    rom: options.RomPath,
    output: options.Output,
    format_: Annotated[
        Literal["c", "arduino", "esphome", "uf2", "web", "firmware", "ihex", "srec"],
        Option(
            "--format",
            help="esphome is also for ESP-IDF and PlatformIO, uf2 is for a Raspberry Pi Pico, web "
            "is a page to try the ROM on, and firmware is for `hil` on your own board.",
        ),
    ] = "c",
    address: Annotated[
        int | None,
        Option(
            parser=lambda text: int(text, 0),
            metavar="NUMBER",
            help="For ihex and srec, such as 0x20000.",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(help="Goes into the C names, so that a program can hold several ROMs.")
    ] = None,
    microphone: options.PicoMicrophone = None,
    sensitivity: Annotated[
        int | None, Option(min=0, max=100, help="For uf2, web and esphome; 50 unless given.")
    ] = None,
    pin: Annotated[
        list[str] | None,
        Option(
            metavar="WORD=PIN[:ACTION]",
            help="For uf2: the word drives this GPIO, by toggle, on, off or pulse; repeatable.",
        ),
    ] = None,
    sources: Annotated[
        str | None,
        Option(metavar="FOLDER", help="For uf2 and web: compile the firmware of this clone."),
    ] = None,
) -> None:
    """Write a ROM as C, for Arduino or ESPHome, or as a Pico's firmware, a page or hex records."""
    warn(
        popword.export(
            rom,
            format_,
            output,
            address,
            name,
            microphone=microphone,
            sensitivity=sensitivity,
            pins=pin or (),
            sources=sources,
        )
    )
    say(
        f"Wrote {output}"
        + (f" at address {address or 0:#x}" if format_ in ("ihex", "srec") else "")
    )
