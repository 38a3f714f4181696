"""The spotter's behaviour, on a ROM of the example corpus whose wake phrase is "brighter"."""

import json
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popword import (
    Enroller,
    PopwordError,
    Recognizer,
    Rom,
    RomError,
    TakeRefused,
    adapt,
    enroll,
    read_audio,
    spotting,
    tune,
    write_wav,
)
from popword.rom import image as rom_image
from popword.rom.format import FRAMES, Spotting, pack_bits
from popword.runtime.cached_features import CachedFeatures
from popword.runtime.recognizer import in_frames
from popword.runtime.tracing import trace
from support import (
    RELEASED,
    REPOSITORY,
    ROM,
    TEST,
    WAKE_ROM,
    chatter,
    copy_takes,
    noise,
    pcm,
    popword,
    say,
    spoken,
    strict_wake_rom,
    tight,
)


def words(recognizer, audio):
    return [each.word for each in recognizer.recognize(audio)]


@pytest.fixture
def spotter():
    return Recognizer(WAKE_ROM)


def test_the_released_rom_opens_whole():
    rom = Rom.load(WAKE_ROM)
    assert rom.image == WAKE_ROM.read_bytes()
    assert (rom.format_version, rom.wake_phrases) == (2, ("brighter",))


def test_a_phrase_is_heard_once_inside_speech_and_promptly(spotter):
    before = np.r_[np.zeros(8000), chatter(2), tight("brighter")]
    audio, heard = pcm(before, chatter(2)), []
    for at in range(0, len(audio), 160):
        heard += [(each.word, at + 160) for each in spotter.feed(audio[at : at + 160])]
    ((_, when),) = [each for each in heard if each[0] == "brighter"]
    assert -0.1 < (when - len(before)) / 16000 <= 0.3
    assert words(spotter.fork(), pcm(*[tight("brighter")] * 3)).count("brighter") == 3


def test_commands_are_heard_only_for_a_while_after_a_wake(spotter):
    audio = pcm(spoken("dimmer", "brighter", "lights on"), spoken("stop", pause=4))
    assert words(spotter, audio) == ["brighter", "lights on"]
    unbroken = pcm(np.zeros(8000), tight("brighter"), tight("lights off"))
    assert words(spotter, unbroken) == ["brighter", "lights off"]


def test_a_call_opens_the_commands(spotter):
    assert not spotter.commands_open
    spotter.open_commands()
    assert spotter.commands_open
    assert [each.word for each in spotter.feed(spoken("stop", pause=1))] == ["stop"]
    spotter.feed(pcm(noise(2, 3)))
    assert not spotter.commands_open
    with pytest.raises(PopwordError, match="wake phrases"):
        Recognizer(ROM).open_commands()


@given(st.lists(st.integers(0, 48000), max_size=12))
def test_chunks_of_any_size_give_the_same_words(cuts):
    audio, spotter = spoken("brighter", "stop", pause=0.2), Recognizer(WAKE_ROM)
    expected = spotter.recognize(audio)
    assert list(spotter.stream(np.split(audio, sorted(cuts)))) == expected
    assert len(expected) == 2


@pytest.mark.parametrize("sensitivity", [20, 50, 80])
def test_kept_bits_give_what_the_stream_gives(sensitivity):
    audio = pcm(chatter(3), spoken("brighter", "stop"), tight("brighter")[:-77])
    hearing = CachedFeatures(Recognizer(WAKE_ROM), np.array_split(audio, 7))
    assert hearing.at(sensitivity) == Recognizer(WAKE_ROM, sensitivity).recognize(audio)
    assert hearing.at(50)


def test_a_quiet_room_shuts_the_gate_and_speech_opens_it(spotter):
    shut = trace(spotter, pcm(noise(3, 30), say("brighter"))).spot_frames["code"] == 65535
    assert shut[40:150].all()
    assert not shut[170:185].any()


def test_each_word_has_a_sensitivity_that_a_rom_can_store(tmp_path):
    strict_wake_rom().save(strict := tmp_path / "strict.rom")
    spotter = Recognizer(strict)
    audio = spoken("brighter", "stop", "dimmer")
    spotter.set_sensitivity("Stop", 0)
    assert words(spotter, audio) == ["brighter", "dimmer"]
    popword("tune", strict, "stop=0", "-o", tmp_path / "a.rom")
    assert Recognizer(tmp_path / "a.rom").recognize(audio) == spotter.recognize(audio)
    assert "sensitivity 0, command" in popword("inspect", tmp_path / "a.rom").stdout
    write_wav(tmp_path / "a.wav", audio)
    printed = popword("recognize", strict, tmp_path / "a.wav", "--sensitivity", "stop=0", "--json")
    assert [json.loads(line)["word"] for line in printed.stdout.splitlines()] == words(
        spotter, audio
    )
    for rom, setting, cause in (WAKE_ROM, "halt", "no word"), (ROM, "stop", "wake phrases"):
        with pytest.raises(PopwordError, match=cause):
            tune(rom, {setting: 60})


def test_commands_are_enrolled_and_wake_phrases_refused(tmp_path):
    enroller, new = (
        Enroller(strict_wake_rom()),
        read_audio(TEST / "_unknown_" / "m4_3.flac").samples,
    )
    audio = pcm(spoken("brighter"), new)
    assert "hello" not in words(enroller, audio)
    enroller.enrol("hello", new)
    with pytest.raises(TakeRefused, match="wake phrase"):
        enroller.enrol("brighter", say("brighter"))
    (restored := Enroller(strict_wake_rom())).restore(enroller.save())
    for each in enroller, restored, Recognizer(enroller.to_rom()):
        assert words(each, audio) == ["brighter", "hello"]
        assert words(each, new) == []
    with pytest.raises(RomError, match="other filters"):
        restored.restore((RELEASED / "format-1.enrolment").read_bytes())
    assert enroll(WAKE_ROM, copy_takes(tmp_path, ["stop"])).enrolled == {"stop": 2}
    with pytest.raises(PopwordError, match="with an encoder"):
        enroll(WAKE_ROM, tmp_path, fresh=True)
    with pytest.raises(PopwordError, match="cannot be adapted"):
        adapt(WAKE_ROM, tmp_path)


def test_an_unknown_section_is_kept_if_optional_and_refused_if_not():
    rom = Rom.load(WAKE_ROM)
    grown = replace(rom, other_sections=((b"xtra", b"later"),))
    assert Rom.from_bytes(grown.image).image == grown.image
    with pytest.raises(RomError, match="newer format"):
        Rom.from_bytes(replace(rom, other_sections=((b"Xtra", b""),)).image)


@pytest.mark.parametrize("tag", [b"SPOT", b"ZONE", b"TMPL", b"NAME"])
@pytest.mark.parametrize("damage", ["missing", "too long"])
def test_a_bad_section_under_a_good_crc_is_refused(tag, damage):
    body = bytearray(WAKE_ROM.read_bytes()[:-4])
    at = body.index(tag)
    if damage == "missing":
        body[at : at + 4] = tag.lower()
    else:
        body[at + 4 : at + 8] = b"\xf8\xff\xff\xff"
    with pytest.raises(RomError, match="malformed"):
        Rom.from_bytes(body + struct.pack("<I", zlib.crc32(body)))


def least_costs(template, stream, step):
    """Straight from docs/rom-format.md: `stayed` is whether the last move was by 0."""
    costs = np.bitwise_count(template[:, None] ^ stream).astype(float)
    moved, stayed = costs[0], np.full(len(stream), np.inf)
    for cost in costs[1:]:
        best = np.r_[np.inf, np.inf, np.minimum(moved, stayed)]
        moved, stayed = cost + np.minimum(best[1:-1], best[:-2] + step), cost + moved + step
    return np.minimum(np.minimum(moved, stayed), 255)


@pytest.mark.parametrize("step", [0, 1, 5])
def test_the_streaming_dtw_follows_the_specification(step):
    stream = np.random.default_rng(step).integers(1 << 14, size=200).astype(np.uint16)
    template = stream[np.linspace(50, 92, FRAMES).astype(int)] ^ 5
    expected, packed = least_costs(template, stream, step), pack_bits(template)
    for portable in True, False:
        assert (spotting.distances(stream, packed, step, portable=portable)[0] == expected).all()


def test_why_draws_a_spotted_phrase_and_a_miss(tmp_path):
    write_wav(tmp_path / "a.wav", spoken("brighter", "stop"))
    assert 'Heard "brighter"' in popword("why", WAKE_ROM, "a.wav", cwd=tmp_path).stdout
    strict_wake_rom().save(tmp_path / "strict.rom")
    missed = popword("why", "strict.rom", "a.wav", "--sensitivity", 0, cwd=tmp_path).stdout
    assert 'No wake phrase: "brighter" came nearest' in missed
    assert (
        'Heard "stop"'
        in popword("why", WAKE_ROM, TEST / "stop/m4_1.flac", "--open-commands", cwd=tmp_path).stdout
    )


def test_a_restored_word_has_the_default_sensitivity_and_a_roms_word_is_no_new_one():
    enroller, new = Enroller(WAKE_ROM), read_audio(TEST / "_unknown_" / "f4_1.flac").samples
    enroller.enrol("window", new)
    enroller.set_sensitivity("window", 7)
    assert enroller.to_rom().sensitivities[-1] == 7
    with pytest.raises(RomError):
        enroller.restore(b"damaged")
    assert enroller.sensitivities["window"] == 7
    enroller.restore(enroller.save())
    assert enroller.sensitivities["window"] == 50
    for word in "stop", "brighter":
        with pytest.raises(TakeRefused, match="too like"):
            enroller.enrol("other", say(word))


def test_a_clip_does_not_inherit_the_commands_that_the_stream_opened(spotter):
    assert [each.word for each in spotter.feed(spoken("brighter"))] == ["brighter"]
    assert spotter.commands_open
    assert words(spotter, spoken("stop")) == []


@pytest.mark.parametrize("change", ["remove", "deactivate"])
def test_a_word_that_goes_while_it_is_the_candidate_is_not_heard(change):
    enroller, new = Enroller(strict_wake_rom()), read_audio(TEST / "_unknown_/m4_3.flac").samples
    enroller.enrol("hello", new)
    enroller.open_commands()
    frames, decision = in_frames(pcm(new, noise(1, 3))), enroller.spotter.decision
    while decision.best.word != enroller.word_index("hello"):
        assert enroller.feed(next(frames)) == []
    enroller.remove("hello") if change == "remove" else enroller.set_active(["brighter"])
    assert list(enroller.stream(frames)) == []


def test_a_take_that_is_restored_as_a_wake_phrase_is_matched_like_any_other():
    enroller, new = Enroller(strict_wake_rom()), read_audio(TEST / "_unknown_/m4_3.flac").samples
    enroller.enrol("hello", new)
    renamed = Enroller(replace(enroller.rom, words=("hello", *enroller.rom.words[1:])))
    renamed.restore(enroller.save())
    assert renamed.feed(pcm(noise(3, 300))) == []
    assert [each.word for each in renamed.stream([pcm(noise(1, 3), new)])] == ["hello"]


@pytest.mark.parametrize("rom", ["computer", WAKE_ROM, "starting"])
def test_hiss_with_a_dropout_is_no_take(rom):
    with pytest.raises(TakeRefused):
        Enroller(rom).enrol("hiss", pcm(noise(1, 300), np.zeros(1600), noise(1, 300, seed=1)))


@pytest.mark.parametrize(
    "change",
    [
        {"spotting": Spotting(wake_count=1, hang_frames=0)},
        {"spotting": Spotting(wake_count=1, sensitivities=(50, 101))},
        {"words": ("a", "", "c", "d", "e")},
        {"words": ("a", "bb", "b", "d", "bb")},
    ],
)
def test_settings_and_names_that_cannot_work_are_refused(change):
    assert Rom.from_bytes(replace(Rom.load(WAKE_ROM), words=("a", "bb", "b", "d", "bbb")).image)
    with pytest.raises(RomError, match="malformed"):
        Rom.from_bytes(replace(Rom.load(WAKE_ROM), **change).image)


def test_threads_that_open_one_rom_at_once_share_one_view(monkeypatch):
    rom, together, opener = Rom.load(ROM), threading.Barrier(2), rom_image.open_image

    def open_together(image):
        together.wait(timeout=30)
        return opener(image)

    monkeypatch.setattr(rom_image, "open_image", open_together)
    with ThreadPoolExecutor(2) as pool:
        recognizers = list(pool.map(Recognizer, [rom, rom]))
    assert [each._state.rom for each in recognizers] == [rom.view] * 2


def test_a_recording_that_is_too_quiet_is_told(tmp_path):
    write_wav(tmp_path / "brighter_ann_1.wav", spoken("brighter") // 400)
    assert (
        "too quiet" in popword("recognize", "computer-0.1", tmp_path / "brighter_ann_1.wav").stderr
    )
    assert "1 of 1 clips: too quiet" in popword("eval", WAKE_ROM, tmp_path).stderr
    assert "too quiet" not in popword("recognize", "computer-0.1", TEST / "stop/m4_1.flac").stderr


def test_a_mask_without_a_wake_phrase_is_refused():
    assert (
        "every wake phrase"
        in popword("recognize", WAKE_ROM, "a.wav", "--active", "stop", status=2).stderr
    )


def test_the_shipped_rom_finds_its_phrase_inside_a_sentence():
    heard = Recognizer("computer").recognize_file(REPOSITORY / "examples" / "sentence.flac")
    assert [each.word for each in heard] == ["computer", "stop"]
