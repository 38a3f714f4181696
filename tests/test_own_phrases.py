"""Enrolment under ROMs of format 4, on real speakers' takes with two words joined as a phrase."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from popword import (
    Clip,
    CorpusError,
    Enroller,
    PopwordError,
    Recognizer,
    Rom,
    RomError,
    TakeRefused,
    enroll,
    write_wav,
)
from popword.building.streaming import growing
from popword.building.streaming.encoders import shipped_encoder
from popword.building.streaming.negatives import encoded_clips
from popword.hil import connect
from support import ROM, available, noise, pcm, popword, say, spoken, typed_rom
from tools.benchmarks.own_phrases import phrase_takes

phrases = cache(phrase_takes)


@pytest.fixture
def takes(corpora):
    """Ten takes of each of two phrases, by one speaker."""
    return phrases("train")[0], phrases("train")[1]


def words(rom, *parts):
    recognizer = rom if isinstance(rom, Recognizer) else Recognizer(rom)
    return [each.word for each in recognizer.recognize(pcm(*parts))]


def enrolled(rom, takes, word="mine", wake=True):
    enroller = rom if isinstance(rom, Enroller) else Enroller(rom)
    for take in takes:
        enroller.enrol(word, take, wake)
    return enroller


@pytest.mark.parametrize(
    ("size", "least"), [("large", 0.9), ("fast", 0.9), ("medium", 0.85), ("small", 0.75)]
)
def test_three_takes_give_a_wake_phrase_that_talk_hardly_wakes(corpora, size, least):
    heard, enroller = [], Enroller(size)
    for at, own in enumerate(phrases("train")[::5]):
        try:
            enrolled(enroller, own[:3], f"phrase {at}")
        except TakeRefused:
            continue
        enroller.set_active([f"phrase {at}"])
        heard += [words(enroller, take) == [f"phrase {at}"] for take in own[3:]]
    assert len(heard) >= 7 * 8
    assert np.mean(heard) >= least
    enroller.set_active(None)
    assert len(list(enroller.recognize_file(min(corpora.glob("speech/train/ls*"))))) <= 2


@pytest.mark.parametrize(
    ("earlier", "size", "least"), [("large", "fast", 0.9), ("medium-0.3", "medium", 0.85)]
)
def test_a_phrase_from_the_encoder_of_format_3_is_heard_under_todays(corpora, earlier, size, least):
    heard, later = [], Enroller(typed_rom(size))
    assert later.rom.fingerprint != Rom.load(earlier).fingerprint
    for own in phrases("train")[::5]:
        with suppress(TakeRefused):
            later.restore(enrolled(earlier, own[:3]).save())
            later.restore(later.save())  # which must not convert it twice
            assert (later.enrolled(), later.rom) == ({"mine": 3}, typed_rom(size))
            heard += [words(later, take) == ["mine"] for take in own[3:]]
    assert len(heard) >= 7 * 8
    assert np.mean(heard) >= least
    assert len(list(later.recognize_file(min(corpora.glob("speech/train/ls*"))))) <= 1


def test_a_wake_phrase_listens_from_its_third_take_and_opens_the_commands(takes):
    enroller = enrolled(typed_rom(), takes[0][:2])
    assert words(enroller, takes[0][3], say("stop")) == []
    enrolled(enroller, takes[0][2:3], wake=False)
    assert (enroller.enrolled(), enroller.wake_phrases) == ({"mine": 3}, ["brighter", "mine"])
    enrolled(enroller, takes[1][:3], "command", wake=False)
    rom = enroller.to_rom()
    assert rom.wake_phrases == ("brighter", "mine")
    for each in enroller, rom:
        assert words(each, takes[1][3]) == []
        assert words(each, takes[0][3], takes[1][3]) == ["mine", "command"]
        assert words(each, spoken("brighter"), takes[1][3]) == ["brighter", "command"]
    enroller.remove("mine")
    assert words(enroller, takes[0][3], spoken("brighter"), takes[1][3]) == ["brighter", "command"]


def test_an_enrolment_loads_under_every_rom_with_its_encoder(takes):
    saved = enrolled(typed_rom(), takes[0][:3]).save()
    for rom in "large", "computer", typed_rom(wake=None):
        (enroller := Enroller(rom)).restore(saved)
        assert words(enroller, takes[0][3]) == ["mine"]
    with pytest.raises(RomError, match="other filters"):
        Enroller("medium").restore(saved)


@pytest.mark.parametrize(
    ("word", "wake", "count"),
    [("stop", True, 3), ("stop", True, 1), ("brighter", False, 3), ("brighter", False, 1)],
)
def test_a_word_that_the_rom_has_as_the_other_kind_is_not_restored(takes, word, wake, count):
    first = enrolled("large", takes[1][:2], "dimmer", wake=False)
    later = enrolled(typed_rom(), takes[0][:3])
    before = later.save()
    with pytest.raises(RomError, match=f'"{word}" was enrolled as a {"wake" if wake else "com"}'):
        later.restore(enrolled(first, takes[0][:count], word, wake).save())
    assert later.save() == before
    first.remove(word)
    later.restore(first.save())
    assert later.enrolled() == {"dimmer": 2}


def test_takes_that_would_work_badly_are_refused_and_change_nothing(takes):
    enroller, time = enrolled(typed_rom(), takes[0][:2]), np.arange(16000) / 16000
    hum = sum(3000 / n * np.sin(2 * np.pi * 130 * n * time) for n in range(1, 20))
    before = enroller.save()
    for word, take, wake, cause in (
        ("mine", takes[1][0], True, "unlike the other takes"),
        ("short", say("stop")[:9000], True, "too short"),
        ("hum", pcm(noise(0.5, 3), hum, noise(0.5, 3)), True, "ordinary speech"),
        ("halt", spoken("lights off"), False, "too like another word"),
        ("stop", takes[1][0], True, "too like another word"),
    ):
        with pytest.raises(TakeRefused, match=cause):
            enroller.enrol(word, take, wake)
    assert enroller.save() == before
    with pytest.raises(TakeRefused, match="no room"):
        Enroller("large", capacity=500).enrol("mine", takes[0][0], True)
    with pytest.raises(TakeRefused, match="needs a ROM with an encoder"):
        Enroller(ROM).enrol("mine", takes[0][0], True)


@pytest.mark.parametrize("board", ["host", "mps2-an386", "riscv32"])
def test_a_board_enrols_as_the_host_does(takes, board):
    with connect(typed_rom("medium"), board=available(board), semihosting=True) as rig:
        for take in takes[0][:3]:
            rig.enrol("mine", take, wake=True)
        with pytest.raises(TakeRefused, match="unlike"):
            rig.enrol("mine", takes[1][0])
        assert [each.word for each in rig.recognize(takes[0][3])] == ["mine"]


def test_the_command_enrols_a_wake_phrase_and_types_a_word(takes, tmp_path):
    files = [tmp_path / f"{at}.wav" for at in range(3)]
    for file, take in zip(files, takes[0], strict=False):
        write_wav(file, take)
    popword("enroll", "large", *files, "--word", "mine", "--wake", "-o", tmp_path / "a.rom")
    popword("enroll", "a.rom", "--say", "lights on", "-o", "b.rom", cwd=tmp_path)
    first, second = (Rom.load(tmp_path / name) for name in ("a.rom", "b.rom"))
    assert second.phrases[:1] == first.phrases
    assert words(second, spoken("lights on")) == []
    assert words(second, takes[0][3], spoken("lights on")) == ["mine", "lights on"]
    few = popword("enroll", "large", files[0], "--word", "a", "--wake", "-o", "c", status=1)
    assert "needs three takes" in few.stderr


def test_a_phrase_is_held_to_the_bank_under_an_encoder_that_is_not_shipped(
    takes, tmp_path, monkeypatch
):
    rom = Rom.load("small")
    rom = replace(rom, bands=(rom.bands[0]._replace(gain=rom.bands[0].gain - 1), *rom.bands[1:]))
    assert not shipped_encoder(rom)
    # A bank that is full of near matches: the phrase itself, in more and more noise.
    near = [
        pcm(take + noise(len(take) / 16000, take.std() * n / 8))
        for n in range(9)
        for take in takes[0][3:]
    ]
    clips = [Clip(tmp_path / f"{at}.wav", "mine") for at in range(4)]
    for clip, audio in zip(clips, [*takes[0][:3], pcm(*near)], strict=True):
        write_wav(clip.path, audio)
    monkeypatch.setattr(growing, "encoded_bank", lambda own, _: [encoded_clips(own, clips[3:])[0]])
    done = enroll(rom, clips[:3], wake=True)
    assert done.rom.phrases[0].threshold < enrolled(rom, takes[0][:3]).to_rom().phrases[0].threshold
    assert "much like ordinary speech" in done.warnings[0]


def test_a_typed_wake_phrase_closes_the_commands_that_were_always_open():
    rom = enroll(typed_rom("medium", None), say="hey=lights on lights off", wake=True).rom
    assert words(rom, spoken("stop")) == []
    assert rom.words == ("hey", *typed_rom("medium", None).words)
    for wrong, options, cause in (
        (rom, {"say": "stop", "wake": True}, "is a command"),
        (ROM, {"say": "stop"}, "with an encoder"),
        (rom, {}, "give recordings"),
    ):
        with pytest.raises((PopwordError, CorpusError), match=cause):
            enroll(wrong, **options)
