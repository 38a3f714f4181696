"""Has the engine open an image, which is also how an image is validated."""

import struct
from typing import Any, NamedTuple

from popword._native import ffi, lib
from popword.errors import RomError
from popword.rom.migration import migrated
from popword.rom.shipped import FORMAT_3_ENCODERS, sentence_verifier_file, shipped_file

_MOST_ENCODER_MEMORY = 1 << 18
_FAULTS = {
    lib.POPWORD_ERROR_MAGIC: "not a popword ROM",
    lib.POPWORD_ERROR_VERSION: "a ROM of a newer format than this popword reads; upgrade popword",
    lib.POPWORD_ERROR_TRUNCATED: "the ROM is cut short",
    lib.POPWORD_ERROR_CRC: "the ROM is damaged: its CRC does not match",
    lib.POPWORD_ERROR_FULL: "the ROM needs more memory than it was given",
    lib.POPWORD_ERROR_MALFORMED: "the ROM is malformed: a field is out of range",
    lib.POPWORD_ERROR_FORMAT_3: "a ROM of format 3, which `Rom.load` converts",
}


class Opened(NamedTuple):
    """`view` is a `popword_rom *`, which points into what is `alive`."""

    view: Any
    memory_bytes: int
    outputs: int
    alive: object


def _check(status: int) -> None:
    if status:
        raise RomError(_FAULTS[status])


def open_spotter(image: bytes, memory_bytes: int) -> tuple[Any, Any]:
    """A `popword_spotter *` with its memory. The caller keeps both alive, and `image` too."""
    spotter, memory = ffi.new("popword_spotter *"), ffi.new("uint8_t[]", memory_bytes)
    _check(lib.popword_spot_open(spotter, ffi.from_buffer(image), len(image), memory, memory_bytes))
    lib.popword_spot_use_kernel(spotter, lib.popword_best_kernel())
    return spotter, memory


def open_image(image: bytes) -> Opened:
    if int.from_bytes(image[4:6], "little") > lib.POPWORD_ROM_VERSION:
        spotter, memory = open_spotter(image, _MOST_ENCODER_MEMORY + 2 * len(image))
        sizes = lib.popword_spot_memory_bytes(spotter), spotter.encoder.outputs
        return Opened(ffi.addressof(spotter, "rom"), *sizes, (image, spotter, memory))
    view = ffi.new("popword_rom *")
    _check(lib.popword_rom_open(view, ffi.from_buffer(image), len(image)))
    return Opened(view, 0, 0, image)


def in_present_format(image: bytes) -> bytes:
    spotter, given = ffi.new("popword_spotter *"), ffi.from_buffer(image)
    if lib.popword_spot_open(spotter, given, len(image), ffi.NULL, 0) != lib.POPWORD_ERROR_FORMAT_3:
        return image
    encoders = [
        (shipped_file(size).read_bytes(), sentence_verifier_file(size).read_bytes())
        for size in FORMAT_3_ENCODERS
    ]
    try:
        return migrated(image, encoders)
    except (LookupError, ValueError, struct.error) as error:
        raise RomError(_FAULTS[lib.POPWORD_ERROR_MALFORMED]) from error
