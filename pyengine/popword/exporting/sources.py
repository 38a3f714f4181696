"""Folders of sources: the engine with a ROM, as plain C or as a library for Arduino."""

import json
import re
from pathlib import Path

from popword.exporting.identifiers import identifiers
from popword.exporting.listening import ENGINE
from popword.exporting.rendering import render
from popword.files import make_folder, write_together
from popword.rom.image import IsolatedRom, Rom, SpottingRom
from popword.rom.shipped import BUNDLED

_SKETCHES = "Listen", "ListenPDM", "ListenI2S", "ListenESP32PDM"
# The engine's files in earlier releases. An export removes those that the engine no longer has,
# which would not compile, and leaves every other file alone.
_ONCE_EXPORTED = """
    basics.c dtw.c endpointer.c engine.c enrolment.c filterbank.c floors.c input.c layers.c
    mic_pdm.c mic_rates.c parts.c pattern.c resonators.c rom.c rom_checks.h rom_format.h rows.c
    spot_decoder.c spot_dtw.c spot_enrolment.c spot_format.h spot_gate.c spot_grammar.c
    spot_grammar.h spot_input.c spot_layers.c spot_layers_dsp.c spot_layers_m0.c spot_match.c
    spot_pauses.c spot_phrases.c spot_rom.c spot_sentences.c spot_stages.h spot_stream.c
    spot_takes.c spot_templates.c spot_viterbi.c spot_zones.c stages.h trim.c words.c zones.c
"""


def remove_retired(folder: Path, prefix: str = "popword_") -> None:
    for name in set(_ONCE_EXPORTED.split()) - {each.name for each in ENGINE.rglob("*.[ch]")}:
        (folder / f"{prefix}{name}").unlink(missing_ok=True)


def _render(template: str, rom: Rom, prefix: str) -> bytes:
    words = zip(identifiers(rom.words, f"{prefix.upper()}_WORD"), rom.words, strict=True)
    enums = {}
    if grammar := rom.grammar:
        values = map(json.loads, grammar.values)
        texts = {at: each for at, each in enumerate(values) if isinstance(each, str)}
        for kind, names in ("slot", dict(enumerate(grammar.slots))), ("value", texts):
            own = identifiers(list(names.values()), f"{prefix}_{kind}".upper())
            enums[kind] = list(zip(own, names, names.values(), strict=True))
    return render(template, rom=rom, words=words, prefix=prefix, enums=enums)


def flat_engine() -> dict[Path, bytes]:
    """The engine's files in just `include` and `src`, so that one wildcard finds its sources."""
    return {
        Path(path.relative_to(ENGINE).parts[0], path.name): re.sub(
            rb'#include "[\w./]*/', b'#include "', path.read_bytes()
        )
        for path in sorted(ENGINE.rglob("*.[ch]"))
    }


def library_files(rom: Rom, prefix: str, spotting: bool) -> dict[str, bytes]:
    """Every name starts with "popword", so that none replaces a file of the user's project."""
    files = {
        "popword_license.txt": (BUNDLED / "LICENSE").read_bytes(),
        **{f"{prefix}_{name}": _render(name, rom, prefix) for name in ("image.h", "image.c")},
    }
    for source, text in flat_engine().items():
        name = source.name if source.name.startswith("popword") else f"popword_{source.name}"
        if spotting or not name.startswith("popword_spot"):
            files[name] = re.sub(rb'#include "(?!popword)', b'#include "popword_', text)
    return files


def write_all(files: dict[Path, bytes]) -> None:
    for path in files:
        make_folder(path.parent)
    write_together(files)


def write_library(folder: Path, arduino: bool, rom: Rom, prefix: str) -> list[str]:
    """The examples are the user's to edit or delete, so only the first export writes them."""
    sources = folder / "src" if arduino else folder
    spotting = rom.spots or (sources / "popword_spot.h").exists()  # for another ROM there
    files = {sources / name: text for name, text in library_files(rom, prefix, spotting).items()}
    starters, warnings = [folder / "library.properties"] * arduino, []
    kind = IsolatedRom if rom.spots else SpottingRom
    other_kind = kind(rom.bands, words=rom.words)
    for name in [f"{each}/{each}.ino" for each in _SKETCHES] if arduino else ["example.c"]:
        example = folder / "examples" / name
        text = example.read_bytes() if example.is_file() else b""
        if not (sources / "popword.h").exists():
            starters.append(example)
        elif text == _render(example.name, other_kind, prefix):
            files[example] = _render(example.name, rom, prefix)  # it was never edited
        elif f"{prefix}_image.h".encode() in text and (b"popword_spot" in text) != rom.spots:
            call = "popword_spot_open" if rom.spots else "popword_rom_open"
            warnings.append(
                f"{example} was edited, so it stays. This ROM must be opened with {call}"
            )
    write_all(
        files | {path: _render(path.name, rom, prefix) for path in starters if not path.exists()}
    )
    remove_retired(sources)
    return warnings
