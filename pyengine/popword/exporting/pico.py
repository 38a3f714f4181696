"""Firmware for the Raspberry Pi Pico, as the UF2 file that its boot ROM takes."""

import re
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from popword.errors import PopwordError
from popword.exporting.listening import ENGINE, FIRMWARE, program
from popword.rom.image import Rom
from popword.rom.names import clean_name, spelled_as

Microphone = Literal["adc", "pdm"]

SOURCES = FIRMWARE / "pico"
ACTIONS = "toggle", "on", "off", "pulse"
FREE_PINS = (*range(4, 14), *range(16, 23), 27, 28)
_MOST_OUTPUTS, _MOST_FLASH = 62, 2024 * 1024
_MOST_UNCACHED = 48 * 1024  # of an encoder, beside what makes way for enrolling
_FACTS = struct.Struct("<264x4I")  # that boot.S has after its first two words
_FLASH, _PAGE, _CHECKED_BYTES = 0x10000000, 256, 252
_UF2_BLOCK = struct.Struct("<8I476sI")
_UF2_MAGIC, _UF2_END = (0x0A324655, 0x9E5D5157), 0x0AB16F30
_HAS_FAMILY, _RP2040 = 0x2000, 0xE48BFF56


@dataclass(frozen=True)
class PicoFirmware:
    uf2: bytes
    addresses: dict[str, int]


def _mirrored(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)


def _sealed(flash: bytes) -> bytes:
    """The boot ROM's CRC is zlib's with every bit order turned round, and no last inversion."""
    stage = flash[:_CHECKED_BYTES]
    crc = _mirrored(zlib.crc32(bytes(_mirrored(byte, 8) for byte in stage)) ^ 0xFFFFFFFF, 32)
    return stage + struct.pack("<I", crc) + flash[_PAGE:]


def _as_uf2(flash: bytes) -> bytes:
    starts = range(0, len(flash), _PAGE)
    return b"".join(
        _UF2_BLOCK.pack(
            *(*_UF2_MAGIC, _HAS_FAMILY, _FLASH + at, _PAGE, number, len(starts), _RP2040),
            *(flash[at : at + _PAGE], _UF2_END),
        )
        for number, at in enumerate(starts)
    )


def _outputs(rom: Rom, pins: Iterable[str]) -> list[bytes]:
    outputs = []
    for each in pins:
        if not (
            match := re.fullmatch(rf"(.+)=\s*(?:GP)?(\d{{1,3}})(?::({'|'.join(ACTIONS)}))?", each)
        ):
            raise PopwordError(f"{each!r} is no WORD=PIN, nor WORD=PIN:{'|'.join(ACTIONS)}")
        if (word := spelled_as(clean_name(match[1]), rom.words)) not in rom.words:
            raise PopwordError(f"there is no word {match[1]!r}")
        if int(match[2]) not in FREE_PINS:
            raise PopwordError(f"GP{match[2]} is not free. These are: 4 to 13, 16 to 22, 27 and 28")
        action = ACTIONS.index(match[3] or "toggle")
        outputs.append(bytes([rom.words.index(word), int(match[2]), action, 0]))
    if len(outputs) > _MOST_OUTPUTS:
        raise PopwordError(f"at most {_MOST_OUTPUTS} words can be tied to pins")
    return outputs


def pico_firmware(
    rom: Rom,
    microphone: Microphone,
    sensitivity: int,
    engine: Path = ENGINE,
    firmware: Path = FIRMWARE,
    pins: Iterable[str] = (),
) -> PicoFirmware:
    if microphone not in get_args(Microphone):
        raise PopwordError(f"{microphone!r} is no microphone: choose from adc, pdm")
    outputs, image = _outputs(rom, pins), rom.flash_image
    code = program(f"pico-{microphone}.bin", engine, firmware)
    arena_start, arena_end, hear_block, act_on = _FACTS.unpack_from(code)
    needed = rom.memory_bytes + (
        max(len(rom.zones) - _MOST_UNCACHED, 0) if rom.spots else len(image)
    )
    for used, room, kind in (
        (needed, arena_end - arena_start, "RAM"),
        (len(image), _MOST_FLASH - len(code) - _PAGE, "flash"),
    ):
        if used > room:
            raise PopwordError(f"the ROM needs {used:,} bytes of {kind}, and the Pico has {room:,}")
    settings = struct.pack("<I2B2x", len(image), sensitivity, len(outputs)) + b"".join(outputs)
    flash = _sealed(code) + settings.ljust(_PAGE, b"\0") + image
    return PicoFirmware(_as_uf2(flash), {"hear_block": hear_block & ~1, "act_on": act_on & ~1})
