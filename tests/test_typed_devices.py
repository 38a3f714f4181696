"""ROMs of format 4 on the boards and in exports."""

from dataclasses import replace

import numpy as np
import pytest

from popword import Recognizer, build, export
from popword.errors import RomError
from popword.hil import BOARDS, Board, connect
from popword.rom.opening import open_spotter
from support import available, chatter, need, noise, pcm, run, spoken, typed_rom


@pytest.mark.parametrize("board", BOARDS)
def test_every_stage_of_the_large_encoder_agrees_with_the_host(board):
    rom = typed_rom()  # a synthetic voice lies near its threshold
    rom = replace(rom, spotting=replace(rom.spotting, sensitivities=(56,)))
    with connect(rom, board=available(board), semihosting=True) as rig:
        audio = pcm(chatter(0.6), spoken("brighter", "stop", pause=0.3))
        assert [each.word for each in rig.recognize(audio)] == ["brighter", "stop"]
        rig.recognize(np.random.default_rng(0).choice([-32768, 32767], 8000).astype(np.int16))


@pytest.mark.parametrize(
    ("size", "board", "instructions", "ram"),
    [
        ("large", "microbit", 19e6, 12_288 + 4096),
        ("large", "mps2-an386", 13e6, 12_288 + 4096),
        ("large", "riscv32", 20e6, 12_288 + 4096),
        ("fast", "microbit", 11e6, 12_288 + 4096),
        ("fast", "mps2-an386", 7e6, 12_288 + 4096),
        ("fast", "riscv32", 11e6, 12_288 + 4096),
        ("medium", "microbit", 6e6, 6400 + 4608),
        ("medium", "mps2-an386", 3.7e6, 6400 + 4608),
        ("small", "microbit", 4.8e6, 5300 + 4608),
        ("small", "mps2-an386", 3e6, 5300 + 4608),
    ],
)
def test_four_phrases_keep_within_the_budgets(size, board, instructions, ram):
    rom = build(wake=["alexa", "computer", "smart mirror", "view glass"], size=size).rom
    with connect(rom, board=available(board), semihosting=True) as rig:
        costs = rig.summarise([compared := rig.compare(chatter(3))])
    assert not compared.difference
    assert instructions / 2 < costs["listening_a_second"] <= instructions
    assert costs["state_bytes"] + costs["stack_bytes"] <= ram


def test_a_quiet_room_costs_little_and_phrases_alone_link_little():
    with connect(typed_rom(), board=available("microbit"), semihosting=True) as rig:
        assert rig.summarise([rig.compare(pcm(noise(10, 23)))])["listening_a_second"] <= 3.2e6
    size, symbols = Board.named("microbit").footprint(spotting=True, wakes_alone=True)
    assert size <= 16_000 and "popword_spot_verify" in symbols
    assert not {"popword_spot_decode", "popword_spot_advance", "popword_spot_add_take"} & {*symbols}
    assert len(typed_rom().verifier) <= 6000


@pytest.mark.parametrize(
    ("format", "stale"),
    [
        ("c", "popword_spot_match.c"),
        ("esphome", "components/popword/popword_spot_match.c"),
        ("firmware", "popword_engine/src/spot_match.c"),
    ],
)
def test_an_export_removes_earlier_releases_sources_and_no_others(tmp_path, format, stale):
    (path := tmp_path / stale).parent.mkdir(parents=True, exist_ok=True)
    own = [path.with_name(name) for name in ("mine.c", "popword_mine.c", "popword_mine.h")]
    for each in path, *own:
        each.write_text("#error")
    export(typed_rom("small"), format, tmp_path)
    assert all(each.exists() for each in own) and not path.exists()


@pytest.mark.parametrize("format", ["uf2", "web", "ihex", "srec", "c", "arduino", "firmware"])
def test_every_export_takes_the_rom(tmp_path, format):
    need("arm-none-eabi-gcc", "gcc-arm-none-eabi")
    need("clang", "clang lld")
    export(rom := typed_rom(), format, tmp_path / "out")
    written = sum(each.stat().st_size for each in tmp_path.rglob("*") if each.is_file())
    assert written > len(rom.image)


def test_too_little_memory_is_refused():
    rom = typed_rom()
    assert open_spotter(rom.image, rom.memory_bytes)
    with pytest.raises(RomError, match="memory"):
        open_spotter(rom.image, rom.memory_bytes - 1)


@pytest.mark.parametrize("wake", ["brighter", None])
def test_the_exported_example_gives_the_hosts_words(tmp_path, wake):
    need("cc", "build-essential")
    rom, audio = typed_rom(wake=wake), spoken("dimmer", "brighter", "stop")
    export(rom, "c", tmp_path / "c")
    run("cc", "-std=c99", *tmp_path.glob("c/**/*.c"), "-o", tmp_path / "example")
    expected = [each.word for each in Recognizer(rom).recognize(audio)]
    assert expected == ["dimmer", "brighter", "stop"][bool(wake) :]
    assert run(tmp_path / "example", input=audio.tobytes()).stdout.split()[::2] == expected
