import os
import shutil
import struct
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from popword import (
    DeviceError,
    Enroller,
    PopwordError,
    Rom,
    RomError,
    build,
    export,
    load_corpus,
    read_audio,
)
from popword.hil import PicoRig, connect
from popword.hil.pico import Handling, lowest_clock_hz, node_environment
from support import (
    REPOSITORY,
    ROM,
    WAKE_ROM,
    coffee_rom,
    noise,
    order,
    path_of,
    pcm,
    popword,
    spoken,
    typed_rom,
)
from tools.benchmarks.home import house
from tools.benchmarks.own_phrases import phrase_takes


@pytest.fixture(autouse=True)
def tools():
    try:
        node_environment()
    except DeviceError as missing:
        pytest.skip(str(missing))


def crc_32_mpeg_2(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1 ^ 0x04C11DB7 * (crc >> 31)) & 0xFFFFFFFF
    return crc


@pytest.mark.parametrize("microphone", ["adc", "pdm"])
def test_the_file_is_what_the_boot_rom_takes_and_what_hil_runs(rom, tmp_path, microphone):
    popword("export", ROM, "--format", "uf2", "--microphone", microphone, "-o", tmp_path / "a.uf2")
    blocks = list(
        struct.iter_unpack("<4s7I256s220xI", content := (tmp_path / "a.uf2").read_bytes())
    )
    for number, (*head, _, end) in enumerate(blocks):
        place = [0x10000000 + 256 * number, 256, number, len(blocks)]
        assert (head, end) == ([b"UF2\n", 0x9E5D5157, 0x2000, *place, 0xE48BFF56], 0x0AB16F30)
    flash = b"".join(block[8] for block in blocks)
    assert crc_32_mpeg_2(b"123456789") == 0x0376E6E7
    crc, stack, start = struct.unpack_from("<3I", flash, 252)
    assert (crc, stack, start >> 10, start & 1) == (
        crc_32_mpeg_2(flash[:252]),
        0x20042000,
        0x40000,
        1,
    )
    assert rom.flash_image in flash
    assert content == PicoRig(rom, microphone).firmware.uf2


@pytest.mark.parametrize("microphone", ["adc", "pdm"])
def test_hil_hears_a_word_through_each_microphone(microphone):
    done = popword("hil", ROM, path_of("stop"), "--board", "pico", "--microphone", microphone)
    assert " s  stop  distance" in done.stdout
    assert "1 of 1 runs identical" in done.stderr
    assert "no buffer is lost from" in done.stderr


def test_the_light_is_on_from_a_wake_phrase_until_the_commands_close():
    run = PicoRig(WAKE_ROM).compare(np.pad(spoken("dimmer", "brighter", "stop"), (0, 64000)))
    assert (run.difference, run.words) == (None, ["brighter", "stop"])
    on, _ = np.flatnonzero(np.diff(run.led)) * 0.016
    assert on == pytest.approx(run.utterances[0].end, abs=0.4)


@pytest.mark.parametrize("wake", ["brighter", None])
def test_the_large_encoder_keeps_up_behind_a_pdm_microphone(wake):
    run = PicoRig(typed_rom(wake=wake), "pdm").compare(spoken("brighter", "stop", pause=0.4))
    assert (run.difference, run.words) == (None, ["brighter", "stop"])
    assert run.led.any() and not run.led.all()


def test_a_home_in_quad_flash_leaves_a_third_of_the_time_and_serial_flash_costs_more():
    rig = PicoRig(build(home_assistant=house(), wake="brighter").rom, "pdm")
    audio = spoken("brighter", "lights off")
    quad, serial = rig.compare(audio), rig.compare(audio, handling=Handling(flash_maker=0xC8))
    assert quad.difference is None and quad.words == serial.words and len(quad.words) == 2
    assert rig.summarise([quad])["lowest_clock_hz"] < 128e6 * 2 / 3
    a_miss = (serial.cycles.sum() - quad.cycles.sum()) / quad.misses.sum()
    assert quad.misses.sum() > 10_000 and a_miss == pytest.approx(96 * 4 - 56 * 2, rel=0.05)


def test_it_greets_over_usb_and_the_uart_and_shows_the_level():
    tone = pcm(3277 * np.sin(np.arange(16000) / 3))
    run = PicoRig(WAKE_ROM).compare(tone, handling=Handling(keys="l"))
    for lines in run.printed, run.usb:
        assert {"# wake phrase: brighter", "# stop", "# level: -20 dB at its peak"} <= set(lines)


@pytest.mark.parametrize(
    ("microphone", "pico_w", "high"), [("adc", False, 1), ("adc", True, 0), ("pdm", False, 0)]
)
def test_the_regulator_is_quietened_for_the_adc_but_not_on_a_pico_w(microphone, pico_w, high):
    run = PicoRig(ROM, microphone).compare(np.zeros(1, np.int16), handling=Handling(pico_w=pico_w))
    assert run.pins[-1] >> 23 & 1 == high


def test_words_drive_their_pins():
    rig = PicoRig(ROM, pins=["lights on=16:on", "lights off=16:off", "stop=17", "dimmer=18:pulse"])
    run = rig.compare(spoken("lights on", "stop", "dimmer", "lights off", "stop"))
    states = (run.pins >> 16 & 7).tolist()
    assert [state for state, _ in groupby(states)] == [0, 1, 3, 7, 3, 2, 0]


def test_a_sentence_is_printed_with_its_slots(corpora):
    audio, _ = order(corpora, 1)
    run = PicoRig(coffee_rom(corpora), "pdm").compare(audio)
    assert run.difference is None
    assert "coffeeDrink=mocha" in run.words[0].split("\t")


def flash_after(writes):
    flash = bytearray(b"\xff" * 24576)
    for at, data in writes:
        flash[at : at + (len(data) or 4096)] = data or b"\xff" * 4096
    return bytes(flash)


def test_the_button_enrols_a_wake_phrase_that_outlives_a_power_cut_at_any_moment(corpora):
    rig, (first, second) = PicoRig(rom := typed_rom("small")), phrase_takes("train")[:2]

    def taught(takes, slots):
        audio = pcm(noise(1.5, 23), *(np.r_[take, noise(0.5, 23)] for take in takes[:3]))
        run = rig.compare(audio, handling=Handling([(15, 0.1, 0.3)], slots=slots))
        assert (run.words, run.printed[-1]) == ([], "# Saved.")
        assert np.count_nonzero(np.diff(run.led)) == 6
        return run.flashing

    def woken(slots):
        enroller = Enroller(rom)
        for slot in slots[:12288], slots[12288:]:  # the older first; a torn one changes nothing
            with suppress(RomError):
                enroller.restore(slot)
        return [bool(enroller.recognize(takes[3])) for takes in (first, second)]

    before = taught(first, b"")
    writes = taught(second, flash_after(before))
    cuts = [woken(flash_after(before + writes[:end])) for end in range(len(writes) + 1)]
    assert cuts == [[True, False]] * len(writes) + [[False, True]]
    restarted = Handling(slots=flash_after(before + writes[:-1]))
    assert rig.compare(first[3], handling=restarted).words == ["own phrase"]


def test_real_speech_gives_the_hosts_answers(corpora):
    clips = load_corpus(corpora / "commands/test.csv")[::150]
    with connect("english", board="pico") as rig:
        rig.configure(60)
        run = rig.compare(
            np.concatenate([np.pad(read_audio(c.path).samples, (0, 6000)) for c in clips])
        )
    assert run.difference is None
    assert len({each.nearest for each in run.utterances} & {clip.word for clip in clips}) >= 4
    assert run.led.any()
    costs = rig.summarise([run])
    assert 1_500_000 < costs["instructions_a_second"] < costs["cycles_a_second"] < 6_000_000


def test_the_lowest_clock_loses_nothing_and_a_lower_one_says_what_it_lost():
    rig, audio = PicoRig(ROM), spoken("stop", "dimmer")
    lowest = lowest_clock_hz(rig.compare(audio))
    assert rig.compare(audio, clock_hz=lowest).difference is None
    slow = rig.compare(audio, clock_hz=lowest * 85 // 100)
    assert (slow.difference.stage, "! audio was lost" in slow.printed) == ("samples", True)


def test_a_planted_fault_is_caught(tmp_path):
    (source,) = shutil.copytree(REPOSITORY / "engine", tmp_path / "engine").rglob("dtw.c")
    source.write_text(source.read_text().replace("return handicap +", "return handicap + 1 +"))
    with pytest.raises(DeviceError, match="words differs"):
        PicoRig(ROM, engine=tmp_path / "engine").recognize(spoken("stop"))


def test_what_does_not_fit_or_apply_is_refused(rom, tmp_path):
    for wrong, options, cause in (
        (replace(rom, templates=rom.templates * 150), {}, "the Pico has"),
        (Rom.load_starting(), {}, "no words"),
        (rom, {"microphone": "i2s"}, "no microphone"),
        (rom, {"address": 0}, "ihex and srec only"),
    ):
        with pytest.raises(PopwordError, match=cause):
            export(wrong, "uf2", tmp_path / "a.uf2", **options)
    assert not list(tmp_path.iterdir())


def test_exports_need_no_compiler_and_hil_names_what_it_needs(tmp_path):
    bare = {"env": os.environ | {"PATH": str(tmp_path)}, "cwd": tmp_path}
    for kind in "uf2", "web":
        popword("export", ROM, "--format", kind, "-o", kind, **bare)
        assert (tmp_path / kind).stat().st_size > ROM.stat().st_size
    done = popword("hil", ROM, path_of("stop"), "--board", "pico", status=1, **bare)
    assert "install nodejs npm" in done.stderr


def test_a_missing_emulator_names_its_package(tmp_path):
    bare = os.environ | {"npm_config_prefix": str(tmp_path), "NODE_PATH": ""}
    done = popword("hil", ROM, path_of("stop"), "--board", "pico", status=1, env=bare, cwd=tmp_path)
    assert "npm install --global rp2040js" in done.stderr
