"""The sketches, against the stand-ins of tests/arduino."""

import re

import pytest

from popword import export
from support import REPOSITORY, ROM, WAKE_ROM, WORDS, need, popword, run, spoken

STAND_INS = REPOSITORY / "tests" / "arduino"
# Each with the bytes that its driver hands over at once, or else the version of the ESP32 core.
DRIVERS = [
    ("ListenPDM", 512, 0),  # nRF52840
    ("ListenPDM", 128, 0),  # RP2040
    *((name, 0, core) for name in ("ListenI2S", "ListenESP32PDM") for core in (2, 3)),
]


def sketch_in(library, name, core=0):
    need("c++", "build-essential")
    run("cc", "-c", *library.glob("src/*.c"), cwd=library)
    options = (
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-DESP_ARDUINO_VERSION_MAJOR={core}",
        "-DCONFIG_IDF_TARGET_ESP32" + "S3" * (core == 3),
        "-Isrc",
        "-I.",
        f"-I{STAND_INS}",
        "-Wl,--wrap=popword_hear",
    )
    sources = f'-DSKETCH="examples/{name}/{name}.ino"', STAND_INS / "main.cpp", *library.glob("*.o")
    run("c++", *options, *sources, "-o", name, cwd=library)

    def lines(audio, **settings):
        environment = {key: str(value) for key, value in settings.items()}
        return run(library / name, input=audio, env=environment).stdout.splitlines()

    return lines


def test_the_serial_sketch_finds_its_step_again(tmp_path):
    popword("export", ROM, "--format", "arduino", "-o", tmp_path)
    properties = (tmp_path / "library.properties").read_text()
    assert re.search("^url=https://", properties, re.MULTILINE)
    assert not re.search(r"architectures=.*(\*|avr)", properties)
    lines, audio = sketch_in(tmp_path, "Listen"), spoken(*WORDS).tobytes()
    for stream in audio, audio[1:], audio[:5001] + audio[5002:]:
        assert lines(stream) == list(WORDS)
    assert "stop" in lines((spoken(*WORDS) & -256).tobytes())


@pytest.mark.parametrize(("name", "block", "core"), DRIVERS)
def test_a_sketch_outlasts_slow_deciding_and_recovers_from_lost_audio(tmp_path, name, block, core):
    export(ROM, "arduino", tmp_path)
    lines, audio = sketch_in(tmp_path, name, core), spoken(*WORDS, pause=1).tobytes()
    assert lines(audio, BLOCK_BYTES=block, DECIDING_MS=50, PRINTING_MS=5) == list(WORDS)
    stalled = lines(audio, BLOCK_BYTES=block, PRINTING_MS=500)
    assert [line for line in stalled if line[0] != "!"] == list(WORDS)
    assert ("! audio was lost" in stalled) == bool(block)


@pytest.mark.parametrize(("name", "block", "core"), [*DRIVERS[1::2], ("Listen", 0, 0)])
def test_each_sketch_follows_a_rom_with_wake_phrases(tmp_path, name, block, core):
    export(ROM, "arduino", tmp_path)
    export(WAKE_ROM, "arduino", tmp_path)
    audio = spoken("dimmer", "brighter", "stop").tobytes()
    assert sketch_in(tmp_path, name, core)(audio, BLOCK_BYTES=block) == ["brighter", "stop"]
