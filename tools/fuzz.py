"""Fuzz the ROM loaders, the enrolment restore and the serial protocol, under ASan and UBSan."""

import argparse
import struct
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from popword._native import lib

from popword import Rom
from popword.hil.link import Request
from popword.rom.causal_layers import Kind, Layer
from popword.rom.grammar import NONE, Ending, Grammar, SentenceRules
from popword.rom.image import PREDECESSOR, SpottingRom, StreamingRom
from popword.rom.phrases import ENDS_WORD, GROUP_STATES, Phrase, Rules, term_inputs
from popword.runtime.examining import ROW_INPUTS, SUMMARY_INPUTS
from tools.corpora import REPOSITORY

TARGETS = "rom", "spotter", "enrolment", "protocol"
RELEASED = REPOSITORY / "tests" / "released"


def tiny_spotter() -> SpottingRom:
    """Zones of 8 units, so that mutations reach the other sections as often."""
    rom, rng = SpottingRom.load(RELEASED / "format-2.rom"), np.random.default_rng(0)
    zones = bytes([8, 1]) + rng.bytes(47 * 8) + b"\1" + rng.bytes(14 * 8 + 10 * 16)
    templates = tuple(each._replace(threshold=230) for each in rom.templates)
    return replace(rom, zones=zones, templates=templates, credit="x")


def tiny_typed() -> StreamingRom:
    """The same in format 4, with a wake phrase of two words and a command that has a term."""
    rng, units, outputs = np.random.default_rng(0), 8, 16
    block, last = 118 * units, (118 + units + 6) * units
    groups, term = (outputs + 2) * GROUP_STATES, rng.bytes(term_inputs(outputs) + 2)
    verifier = (ROW_INPUTS + SUMMARY_INPUTS + 5 * units + 7) * units + 2
    like = tiny_spotter()
    return StreamingRom(
        like.bands,
        like.settings,
        credit=like.credit,
        spotting=like.spotting,
        other_sections=((PREDECESSOR, bytes(4 + (outputs + 2) * outputs)),),
        words=("a", "b"),
        zones=rng.bytes(last + (units + 2) * 2 * outputs),
        layers=(
            Layer(Kind.INPUT, 4, 2, 1, 0, units, 0),
            Layer(Kind.BLOCK, 3, 1, 1, 1, units, block),
            Layer(Kind.OUTPUT, 1, 1, 1, 0, 2 * outputs, last),
        ),
        verifier=bytes([units] * 3) + rng.bytes(verifier),
        rules=Rules(beam=255, least_gain=-128, look_back=3, pause=rng.bytes(outputs + 2)),
        phrases=(
            Phrase(0, 255, (3 + ENDS_WORD, *[3] * 8, 1), rng.bytes(4 * groups)),
            Phrase(1, 255, (3,), rng.bytes(groups), by_direction=True, term=term),
        ),
    )


def tiny_grammar() -> Rom:
    """The same with sentences: the first word, a slot's list, and the second word or not."""
    rng, rom = np.random.default_rng(1), tiny_typed()
    more_inputs = lib.POPWORD_SPOT_WORD_INPUTS - lib.POPWORD_SPOT_SUMMARY_INPUTS
    any_sounds = len(rom.phrases[1].layer) * lib.POPWORD_SPOT_ANY_SOUNDS // GROUP_STATES
    grammar = Grammar(
        SentenceRules(pool_bytes=300, threshold=255, least_evidence=0, wait=4, hesitation=8),
        words=(("x", 3), ("y", 3)),
        nodes=((0, NONE), (1, NONE), (2, 0), (3, 0), (3, NONE), (5, 0), (5, 1)),
        arcs=((0, 1), (2, 2), (1, 3), (0, 5), (1, 6)),
        calls=((4, 0),),
        endings=(Ending(2, 1, 0, 0),),
        values=('"v"', "20.5"),
        slots=("s", "t"),
        layers=rng.bytes(len(rom.phrases[1].layer) * -(-10 // GROUP_STATES)),
        verifier=rom.verifier + rng.bytes(more_inputs * rom.verifier[2] + any_sounds),
    )
    return replace(rom, words=(*rom.words, "c"), grammar=grammar)


def seeds(target: str) -> list[bytes]:
    rom = Rom.load(RELEASED / "format-1.rom")
    learned = replace(rom, templates=rom.templates[::12], credit="", training_marks=b"")
    fixed = replace(learned, zones=b"")
    if target == "rom":
        return [learned.image, fixed.image]
    if target == "spotter":
        return [each().image for each in (tiny_spotter, tiny_typed, tiny_grammar)]
    if target == "enrolment":
        return [(RELEASED / "format-1.enrolment").read_bytes()]
    return [session_with(each) for each in (fixed, tiny_spotter(), tiny_grammar())]


def session_with(rom: Rom) -> bytes:
    noise = np.random.default_rng(0).bytes(1280)
    session = [
        (Request.HELLO, b""),
        (Request.WRITE_ROM, bytes(4) + rom.image + bytes(-len(rom.image) % 4)),
        (Request.OPEN_ROM, b""),
        (Request.CONFIGURE, b"\x32" + bytes(32)),
        (Request.TUNE, b"\1\x50"),
        (Request.OPEN_COMMANDS, b""),
        *((Request.AUDIO, audio) for audio in (bytes(320), noise, noise)),
        (Request.FLUSH, b""),
        (Request.ENROL, b"new\0"),
        (Request.ENROL_WAKE, b"hey\0"),
        (Request.FORGET, b"\5"),
        (Request.COSTS, b""),
    ]
    return b"".join(struct.pack("<BH", kind, len(payload)) + payload for kind, payload in session)


def fuzz(target: str, folder: Path, limit: str) -> int:
    firmware = REPOSITORY / "firmware_sim"
    sources = [REPOSITORY / "tests" / "fuzz" / f"{target}.c", *REPOSITORY.glob("engine/src/**/*.c")]
    if target == "protocol":
        sources += [path for path in firmware.glob("*.c") if path.name != "main.c"]
    program, inputs = folder / target, folder / f"{target}-inputs"
    checks = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-g", "-O1"]
    includes = [f"-I{REPOSITORY / 'engine' / 'include'}", f"-I{firmware}"]
    subprocess.run(["clang", *checks, *includes, *sources, "-o", program], check=True)
    inputs.mkdir()
    for number, seed in enumerate(seeds(target)):
        (inputs / str(number)).write_bytes(seed)
    options = [limit, "-seed=1", "-max_len=8192", "-timeout=20", f"-artifact_prefix=fuzz-{target}-"]
    return subprocess.run([program, *options, inputs], check=False).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--runs", type=int, help="instead of a time")
    arguments = parser.parse_args()
    limit = f"-runs={arguments.runs}" if arguments.runs else f"-max_total_time={arguments.seconds}"
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(any(fuzz(target, Path(folder), limit) for target in arguments.targets))


if __name__ == "__main__":
    main()
