"""An ESPHome component, whose folder is also one for ESP-IDF and a library for PlatformIO."""

import json
from pathlib import Path

from popword.exporting.listening import FIRMWARE
from popword.exporting.rendering import render
from popword.exporting.sources import library_files, remove_retired, write_all
from popword.rom.image import Rom, StreamingRom

_OWN_FILES = (
    "__init__.py",
    *(f"popword_{part}.{kind}" for part in ("esphome", "enrolling") for kind in ("h", "cpp")),
)


def _hidden(header: bytes) -> bytes:
    """ESPHome includes every header of a component in its C++, where ours would clash with ids."""
    return b"#if !defined ESPHOME_BOARD || defined POPWORD_INSIDE\n" + header + b"#endif\n"


def _kind(rom: Rom, word: str) -> str:
    return "wake" if word in rom.wake_phrases else "intent" if word in rom.intents else "command"


def write_component(folder: Path, rom: Rom, sensitivity: int) -> list[str]:
    """Returns any warnings. The example is replaced only while it equals the component's copy."""
    files = library_files(rom, "popword", spotting=True)
    files["popword_listener.h"] = (FIRMWARE / "listener" / "listener.h").read_bytes()
    files |= {name: _hidden(text) for name, text in files.items() if name.endswith(".h")}
    enrols = isinstance(rom, StreamingRom)
    sources = sorted(name for name in files if name.endswith(".c"))
    words = [{"name": word, "kind": _kind(rom, word)} for word in rom.words]
    files |= {name: render(name, sources=sources) for name in ("CMakeLists.txt", "library.json")}
    files |= {name: (FIRMWARE / "esphome" / name).read_bytes() for name in _OWN_FILES}
    files["words.json"] = json.dumps(
        {"words": words, "enrols": enrols}, indent=2, ensure_ascii=False
    ).encode()
    commands = [word["name"] for word in words if word["kind"] == "command"]
    fresh = render(
        "popword.yaml",
        rom=rom,
        commands=commands,
        sensitivity=sensitivity,
        enrols=enrols and rom.wake_phrases,
        satellite=any(each.startswith("Hass") for each in rom.intents),
    )
    component, example = folder / "components" / "popword", folder / "popword.yaml"
    copy = component / "example.yaml"
    earlier = copy.read_bytes() if copy.is_file() else None
    edited = example.exists() and example.read_bytes() != earlier
    paths = {component / name: text for name, text in files.items()} | {copy: fresh}
    write_all(paths if edited else paths | {example: fresh})
    remove_retired(component)
    if edited and fresh != earlier:
        return [f"{example} was edited, so it stays. The example for this export is {copy}"]
    return []
