import pickle
import struct
import zlib
from dataclasses import replace

import pytest

from popword import Enroller, Recognizer, Rom, RomError
from popword.rom.shipped import EARLIER_EDITIONS, SHIPPED_ROMS
from support import RELEASED, ROM, WORDS, say


def resealed(image, at, content):
    body = image[:at] + content + image[at + len(content) : -4]
    return body + struct.pack("<I", zlib.crc32(body))


def test_the_released_rom_opens_whole_and_gives_the_same_answers(rom):
    assert rom.image == ROM.read_bytes()
    assert rom.words == WORDS
    answers = [Recognizer(rom).recognize(say(word))[0] for word in WORDS]
    assert [(each.word, each.distance) for each in answers] == list(
        zip(WORDS, (148, 127, 117, 137, 136), strict=True)
    )


def test_the_released_enrolment_opens_whole(rom):
    enroller = Enroller(rom)
    enroller.restore((RELEASED / "format-1.enrolment").read_bytes())
    assert enroller.enrolled() == {"stop": 1, "héllo": 1}
    assert enroller.save() == (RELEASED / "format-1.enrolment").read_bytes()


def test_the_earlier_editions_are_the_released_bytes():
    sums = [zlib.adler32(Rom.load(name).image) for name in EARLIER_EDITIONS]
    assert sums == [4167957345, 1374898366, 2981958170, 1116598375, 1723573794, 485662711]


def test_every_truncation_and_every_flipped_bit_is_refused(rom):
    image = bytearray(rom.image)
    for size in range(len(image)):
        with pytest.raises(RomError):
            Rom.from_bytes(image[:size])
    for bit in range(8 * len(image)):
        image[bit // 8] ^= 1 << bit % 8
        with pytest.raises(RomError):
            Rom.from_bytes(image)
        image[bit // 8] ^= 1 << bit % 8


def test_a_newer_format_says_so(rom):
    with pytest.raises(RomError, match="newer format"):
        Rom.from_bytes(resealed(rom.image, 4, b"\5"))


@pytest.mark.parametrize(
    ("at", "content"),
    [(6, b"\3"), (6, b"\xff"), (12, b"\xff\xff"), (14, b"\1"), (37, b"\5"), (123, b"\4")],
)
def test_a_bad_field_under_a_good_crc_is_refused(rom, at, content):
    with pytest.raises(RomError, match="malformed"):
        Rom.from_bytes(resealed(rom.image, at, content))


def test_names_in_any_script_survive_and_flash_padding_is_ignored(rom):
    named = replace(rom, words=("نعم", "灯", "é", 'a "b"', "🙂"), credit="©")
    assert Rom.from_bytes(named.image + b"\xff" * 100) == named
    assert pickle.loads(pickle.dumps(rom)).fingerprint == rom.fingerprint


def test_the_fingerprint_covers_the_filters_and_zones_alone(rom):
    assert replace(rom, words=(), templates=(), credit="x").fingerprint == rom.fingerprint
    assert replace(rom, zones=b"").fingerprint != rom.fingerprint
    assert (
        replace(rom, bands=(rom.bands[0]._replace(gain=1), *rom.bands[1:])).fingerprint
        != rom.fingerprint
    )


@pytest.mark.parametrize("name", SHIPPED_ROMS)
def test_shipped_roms_carry_their_credit(name):
    assert "CC BY" in Rom.load(name).credit
