"""One page on which to try a ROM, with the engine as WebAssembly."""

import base64
import math
from pathlib import Path

from popword.exporting.listening import ENGINE, FIRMWARE, program
from popword.exporting.rendering import render
from popword.rom.image import Rom
from popword.runtime.drops import CAUSES
from popword.runtime.enroller import REFUSALS
from popword.runtime.recognizer import Recognizer


def web_page(rom: Rom, sensitivity: int, engine: Path = ENGINE, firmware: Path = FIRMWARE) -> bytes:
    parts = program("web.wasm", engine, firmware), rom.flash_image
    module, image = (base64.b64encode(each).decode() for each in parts)
    gated = rom.spots and Recognizer(rom).open_seconds != math.inf
    facts = {"causes": CAUSES, "refusals": REFUSALS, "gated": gated}
    return render(
        "page.html", rom=rom, sensitivity=sensitivity, module=module, image=image, **facts
    )
