"""An ESPHome component, whose folder is also one for ESP-IDF and a library for PlatformIO."""

import json
from pathlib import Path

from popword.exporting.listening import FIRMWARE
from popword.exporting.rendering import render
from popword.exporting.sources import library_files, write_all
from popword.rom.format import Rom

_OWN_FILES = "__init__.py", "popword_esphome.h", "popword_esphome.cpp"
_PUBLIC_HEADERS = "popword.h", "popword_spot.h", "popword_mic.h", "popword_image.h"


def _hidden(header: bytes) -> bytes:
    """ESPHome includes every header of a component in its C++, where inner names would clash."""
    return b"#if !defined __cplusplus || defined POPWORD_INSIDE\n" + header + b"#endif\n"


def _kind(rom: Rom, word: str) -> str:
    return "wake" if word in rom.wake_phrases else "intent" if word in rom.intents else "command"


def write_component(folder: Path, rom: Rom, sensitivity: int) -> None:
    """The example's YAML is the user's to edit, so it is never replaced."""
    files = library_files(rom, "popword", spotting=True)
    files["popword_listener.h"] = (FIRMWARE / "listener" / "listener.h").read_bytes()
    for name, text in files.items():
        if name.endswith(".h") and name not in _PUBLIC_HEADERS:
            files[name] = _hidden(text)
    sources = sorted(name for name in files if name.endswith(".c"))
    words = [{"name": word, "kind": _kind(rom, word)} for word in rom.words]
    files |= {name: render(name, sources=sources) for name in ("CMakeLists.txt", "library.json")}
    files |= {name: (FIRMWARE / "esphome" / name).read_bytes() for name in _OWN_FILES}
    files["words.json"] = json.dumps(words, indent=2, ensure_ascii=False).encode()
    paths = {folder / "components" / "popword" / name: text for name, text in files.items()}
    if not (example := folder / "popword.yaml").exists():
        commands = [word["name"] for word in words if word["kind"] == "command"]
        paths[example] = render(example.name, rom=rom, commands=commands, sensitivity=sensitivity)
    write_all(paths)
