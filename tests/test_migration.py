"""ROMs of format 3, which open as format 4."""

import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from popword._native import ffi, lib

from popword import Enroller, Recognizer, Rom, RomError, build, enroll, write_wav
from popword.rom.sections import SECTIONS_AT, pack_sections, sealed, sections_in
from support import RELEASED, noise, path_of, pcm, popword, spoken

OLD, SAVED = RELEASED / "format-3.rom", RELEASED / "format-3.enrolment"
IMAGE = OLD.read_bytes()
SHIPPED = RELEASED / "release-0.3.0.rom"  # unlike OLD's, its encoder is the one that shipped


def changed(**contents):
    sections = sections_in(IMAGE) | {tag.encode(): each for tag, each in contents.items()}
    return sealed(IMAGE[:SECTIONS_AT] + pack_sections(sections.items()))


def test_it_keeps_its_words_its_sentences_and_its_enrolment():
    (enroller := Enroller(OLD)).restore(SAVED.read_bytes())
    assert (enroller.rom.format_version, enroller.wake_phrases) == (4, ["brighter"])
    assert enroller.rom.intents == ("SetBrightness", "SetColour", "TurnOff", "TurnOn")
    heard = [enroller.recognize(spoken("brighter", w))[1] for w in ("stop", "dimmer", "lights on")]
    assert [each.word for each in heard] == ["stop", "dimmer", "TurnOn"]
    assert enroller.recognize(spoken("stop", "lights off")) == []
    (again := Enroller(Rom.from_bytes(enroller.rom.image))).restore(enroller.save())
    assert again.enrolled() == enroller.enrolled() == {"dimmer": 1}


def test_it_keeps_its_sensitivities_its_strictness_and_its_other_sections():
    settings, phrases = (bytearray(sections_in(IMAGE)[tag]) for tag in (b"SPOT", b"PHRS"))
    settings[10], settings[15] = 44, 61
    phrases[28 + 26 + 2] -= 15  # the wake phrase's threshold, as a lower rate would have set it
    rom = Rom.from_bytes(changed(SPOT=bytes(settings), PHRS=bytes(phrases), xtra=b"more"))
    assert rom.sensitivities == (44, 50, 50, 50, 50, 61)
    assert rom.phrases[0].threshold < Rom.load(OLD).phrases[0].threshold
    assert (rom.language, dict(rom.other_sections)[b"xtra"]) == (Rom.load(OLD).language, b"more")


def test_its_enrolment_is_heard_under_a_new_build():
    enroller = Enroller(build(wake="lights on", size="medium").rom)
    with pytest.raises(RomError, match="other filters or zones"):
        enroller.restore(SAVED.read_bytes())
    enroller.restore(SHIPPED.with_suffix(".enrolment").read_bytes())
    assert enroller.rom.fingerprint != Rom.load(SHIPPED).fingerprint
    heard = enroller.recognize(spoken("lights on", "dimmer"))
    assert [each.word for each in heard] == ["lights on", "dimmer"]


def test_typed_words_join_it_and_builds_keep_its_encoder():
    kept = build(wake="brighter", say="lights off", zones=SHIPPED).rom
    for rom in enroll(SHIPPED, say="off=lights off", fresh=True).rom, kept:
        assert rom.fingerprint == Rom.load(SHIPPED).fingerprint
        assert Recognizer(rom).recognize(spoken("brighter", "lights off"))[-1].word == rom.words[-1]


def test_the_engine_refuses_it_by_name():
    memory = ffi.new("uint8_t[]", 1 << 16)
    for call in lib.popword_spot_open, lib.popword_spot_open_phrases:
        given = ffi.new("popword_spotter *"), ffi.from_buffer(IMAGE), len(IMAGE)
        assert call(*given, memory, len(memory)) == lib.POPWORD_ERROR_FORMAT_3


def test_every_command_takes_it_and_leaves_its_file_alone(tmp_path):
    (old := tmp_path / "old.rom").write_bytes(IMAGE)
    write_wav(tmp_path / "a.wav", spoken("brighter", "stop"))
    for command, expected in (
        (["recognize", old, "a.wav"], " stop "),
        (["why", old, "a.wav"], '"stop"'),
        (["hil", old, "a.wav", "--board", "host"], "stop"),
        (["inspect", old], "format 4"),
        (["tune", old, "stop=55", "-o", "tuned.rom"], ""),
        (["enroll", old, path_of("dimmer"), "--word", "dim", "-o", "grown.rom"], "grown.rom"),
        (["export", old, "--format", "c", "-o", "c"], ""),
    ):
        assert expected in popword(*command, cwd=tmp_path).stdout
    assert "_OPEN popword_spot_open_sentences" in (tmp_path / "c/popword_image.h").read_text()
    assert old.read_bytes() == IMAGE


def test_a_flipped_bit_is_still_told_as_damage():
    with pytest.raises(RomError, match="damaged"):
        Rom.from_bytes(IMAGE[:500] + bytes([IMAGE[500] ^ 1]) + IMAGE[501:])


@pytest.mark.parametrize("tag", ["SPOT", "ZONE", "NAME", "PHRS", "GRAM"])
@settings(max_examples=150)
@given(st.data())
def test_a_malformed_one_is_refused_or_else_runs(tag, data):
    content = bytearray(sections_in(IMAGE)[tag.encode()])
    places = st.integers(0, min(len(content), 80) - 1) | st.integers(0, len(content) - 1)
    for at, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=4)):
        content[at] = value
    image = bytearray(changed(**{tag: bytes(content[: data.draw(st.none() | places)])}))
    if data.draw(st.booleans()):
        image[data.draw(st.integers(6, SECTIONS_AT + 8))] = data.draw(st.integers(0, 255))
        image[-4:] = struct.pack("<I", zlib.crc32(image[:-4]))
    with suppress(RomError):
        rom = Rom.from_bytes(image)
        assert rom.format_version == 4
        (recognizer := Recognizer(rom)).open_commands()
        recognizer.recognize(pcm(noise(0.2, 3000), np.zeros(1600)))
