"""ROMs of format 4, from typed words and a shipped encoder."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popword import (
    PopwordError,
    Recognizer,
    Rom,
    RomError,
    build,
    evaluate,
    load_corpus,
    read_audio,
    write_wav,
)
from popword.building.streaming.caching import cached
from popword.building.streaming.thresholds import threshold_for
from popword.runtime.cached_features import CachedFeatures
from support import TEST, WORDS, chatter, noise, pcm, popword, spoken, tight, typed_rom

PHRASES = "alexa", "computer", "smart mirror", "view glass"
COMMANDS = "yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"


def words(rom, audio):
    recognizer = rom if isinstance(rom, Recognizer) else Recognizer(rom)
    return [each.word for each in recognizer.recognize(audio)]


def takes_of(corpora, name, step):
    """Real ones, from the train part, each at an RMS of 1,000 where it is loud."""
    for clip in load_corpus(corpora / name / "train.csv")[::step]:
        samples = read_audio(clip.path).samples.astype(float)
        frames = samples[: len(samples) // 160 * 160].reshape(-1, 160)
        levels = np.diff(frames).std(axis=1)  # so that a hiss counts
        loud = np.flatnonzero(
            levels > max(levels.max() / 25, min(3 * np.quantile(levels, 0.15), levels.max() / 3))
        )
        take = frames[max(loud[0] - 3, 0) : loud[-1] + 4].ravel()
        yield clip.word, (take - take.mean()) * 1000 / take.std()


def in_a_room(*parts, gain=1):
    audio = np.concatenate([np.zeros(16000), *parts, np.zeros(16000)])
    return pcm(gain * (audio + noise(len(audio) / 16000, 10)))


@pytest.mark.parametrize(
    ("size", "most_bytes", "least"),
    [
        ("large", 190_000, 0.96),
        ("fast", 190_000, 0.9),
        ("medium", 60_000, 0.9),
        ("small", 16_384 + 6144, 0.8),
    ],
)
def test_each_size_wakes_for_real_voices_and_hardly_for_talk(corpora, size, most_bytes, least):
    rom = build(wake=PHRASES, size=size).rom
    assert len(rom.image) <= most_bytes
    assert Rom.from_bytes(rom.image).image == rom.image
    heard = [words(rom, in_a_room(take)) == [word] for word, take in takes_of(corpora, "wake", 8)]
    assert np.mean(heard) >= least
    talk = sorted(corpora.glob("speech/train/ls*"))[:3]
    assert sum(len(list(Recognizer(rom).recognize_file(path))) for path in talk) <= 4


def test_speech_is_heard_alike_from_minus_70_to_minus_10_dbfs(corpora):
    rom, takes = build(wake=PHRASES).rom, list(takes_of(corpora, "wake", 16))
    for dbfs in -70, -40, -10:
        gain = 32768 * 10 ** (dbfs / 20) / 1000
        assert np.mean([words(rom, in_a_room(t, gain=gain)) == [w] for w, t in takes]) >= 0.85


def test_a_phrase_at_the_start_of_a_stream_is_heard_as_well_as_later(corpora):
    recognizer, farther = Recognizer(build(wake=PHRASES).rom), []
    for _, take in takes_of(corpora, "wake", 12):
        audio = in_a_room(take)
        late, early = (recognizer.recognize(audio[first:]) for first in (0, 14400))
        farther += [early[0].distance - each.distance if early else 50 for each in late]
    assert len(farther) > 40 and np.mean(farther) < 3


def test_a_part_of_a_phrase_does_not_wake_it(corpora):
    rom, woke = build(wake=PHRASES).rom, []
    for _, take in takes_of(corpora, "wake", 12):
        cut = len(take) * 45 // 100
        woke += [bool(words(rom, in_a_room(part))) for part in (take[:-cut], take[cut:])]
    assert np.mean(woke) <= 0.08


def test_the_readmes_kind_of_rom_hears_a_real_wake_and_command(corpora):
    rom, right = build(wake="computer", say=COMMANDS).rom, []
    wakes = [take for word, take in takes_of(corpora, "wake", 3) if word == "computer"]
    for wake, (word, take) in zip(wakes, takes_of(corpora, "commands", 23), strict=False):
        right.append(words(rom, in_a_room(wake, np.zeros(3000), take)) == ["computer", word])
    assert len(right) > 80
    assert np.mean(right) >= 0.72


def test_of_a_command_and_a_longer_one_the_one_that_was_said_wins(corpora):
    rom, takes = build(say=["go", "left", "go left"]).rom, list(takes_of(corpora, "commands", 6))
    goes, lefts = ([take for word, take in takes if word == own] for own in ("go", "left"))
    alone = [words(rom, in_a_room(go)) for go in goes]
    both = [words(rom, in_a_room(go, left)) for go, left in zip(goes, lefts, strict=False)]
    assert alone.count(["go"]) >= 0.7 * len(alone) and ["go left"] not in alone
    assert both.count(["go left"]) >= 0.55 * len(both)


def test_another_word_before_the_last_one_does_not_wake_it(corpora):
    rom, takes = build(wake="go left").rom, list(takes_of(corpora, "commands", 6))
    lefts = [take for word, take in takes if word == "left"]

    def wakes(*firsts):
        pairs = zip((take for word, take in takes if word in firsts), lefts * 9, strict=False)
        return np.mean([bool(words(rom, in_a_room(*pair))) for pair in pairs])

    assert wakes("go") >= 0.6
    assert wakes("yes", "up", "right", "stop", "on") <= 0.12


@pytest.mark.parametrize("hertz", [440, 880, 1320, 2100])
def test_a_chime_after_the_wake_is_no_command_and_spoils_none(hertz):
    time = np.arange(4000) / 16000
    chime = [3000 * np.sin(2 * np.pi * f * time) * np.exp(-8 * time) for f in (hertz, 1.5 * hertz)]
    audio = in_a_room(tight("brighter"), np.zeros(4000), *chime, np.zeros(1600), tight("stop"))
    assert words(typed_rom(), audio) == ["brighter", "stop"]


def test_a_phrase_may_last_four_seconds():
    text = "lights on lights off brighter dimmer stop lights on"
    parts = [tight(word) for word in ("lights on", "lights off", *WORDS[:2], "stop", "lights on")]
    assert sum(map(len, parts)) > 3 * 16000
    rom = build(wake=text).rom
    assert words(rom, in_a_room(*parts)) == [text]
    assert words(rom, in_a_room(*parts[:-1])) == words(rom, in_a_room(*parts[1:])) == []


def test_with_no_wake_phrase_words_are_always_open_and_stand_between_pauses():
    rom = typed_rom(wake=None)
    assert (rom.format_version, rom.wake_phrases) == (4, ())
    assert words(rom, pcm(spoken("stop", pause=5), spoken("lights on"))) == ["stop", "lights on"]
    assert words(rom, in_a_room(chatter(2), tight("stop"), chatter(2))) == []
    assert evaluate(rom, TEST).accuracy.value >= 0.9


def test_commands_can_be_closed_and_held_open():
    recognizer = Recognizer(typed_rom())
    assert [each.word for each in recognizer.feed(spoken("brighter"))] == ["brighter"]
    recognizer.close_commands()
    assert recognizer.feed(spoken("stop")) == []
    late = pcm(spoken("brighter"), spoken("stop", pause=6))
    for seconds, heard in (4, []), (8, ["stop"]), (math.inf, ["stop"]):
        recognizer.open_seconds = seconds
        assert words(recognizer, late) == ["brighter", *heard]
    with pytest.raises(PopwordError, match="stay open"):
        recognizer.open_seconds = math.nan


@given(st.lists(st.integers(0, 48000), max_size=12))
def test_chunks_of_any_size_and_kept_frames_give_the_same_words(cuts):
    audio, recognizer = spoken("brighter", "stop", pause=0.2), Recognizer(typed_rom("medium"), 60)
    expected, blocks = recognizer.recognize(audio), np.split(audio, sorted(cuts))
    assert (
        list(recognizer.fork().stream(blocks))
        == CachedFeatures(recognizer, blocks).at(60)
        == expected
    )
    assert len(expected) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda phrase: phrase._replace(word=5),
        lambda phrase: phrase._replace(layer=phrase.layer[:-1]),
        lambda phrase: phrase._replace(layer=phrase.layer + b"\0"),
        lambda phrase: phrase._replace(sounds=(), layer=b""),
        lambda phrase: phrase._replace(sounds=(3,) * 66, layer=bytes(200 * 26)),
        lambda phrase: phrase._replace(sounds=(2, 4, *phrase.sounds[2:])),
        lambda phrase: phrase._replace(term=bytes(9)),
    ],
)
def test_a_bad_phrase_under_a_good_crc_is_refused(damage):
    rom = typed_rom("small")
    with pytest.raises(RomError, match="malformed"):
        Rom.from_bytes(replace(rom, phrases=(*rom.phrases[:-1], damage(rom.phrases[-1]))).image)


def test_max_bytes_takes_the_largest_encoder_that_fits_or_says_what_would():
    for size, smaller in pairwise(["large", "medium", "small", None]):
        options = {"say": WORDS, "wake": "brighter"}
        needed = len(typed_rom(size).image)
        assert build(**options, max_bytes=needed).rom == typed_rom(size)
        if smaller:
            assert build(**options, max_bytes=needed - 1).rom == typed_rom(smaller)
    with pytest.raises(PopwordError, match=f"need {needed} with --size small, "):
        build(**options, max_bytes=needed - 1)
    assert build(**options, zones=typed_rom("small")).rom == typed_rom("small")


def test_a_lower_rate_and_recordings_to_reject_lower_a_threshold(tmp_path):
    def threshold(**options):
        return build(wake="lights on", size="medium", **options).rom.phrases[0].threshold

    usual = threshold()
    assert threshold(false_wakes_per_hour=0.05) < usual < threshold(false_wakes_per_hour=20)
    write_wav(tmp_path / "tv.wav", audio := spoken(*["lights off"] * 3))
    strict = build(
        unknown=tmp_path / "tv.wav", wake="lights on", size="medium", false_wakes_per_hour=100
    ).rom
    assert words(build(wake="lights on", size="medium", false_wakes_per_hour=100).rom, audio)
    assert not words(strict, audio)


@pytest.mark.parametrize("events", [0.2, 2, 30])
def test_a_threshold_lets_through_about_as_many_dips_as_asked(events):
    rng = np.random.default_rng(0)
    draws = (np.sort(200 - rng.exponential(6, 5000)) for _ in range(200))
    through = [5000 * np.exp((threshold_for(each, events) - 200) / 6) for each in draws]
    assert 0.6 * events < np.median(through) < 1.4 * events


def test_build_says_what_to_expect_before_it_writes(tmp_path):
    options = ["--wake=hey lamp", "--wake=the", "--say=bat", "--say=pat", "--say=brighter"]
    done = popword("build", *options, "--size", "medium", "-o", tmp_path / "a.rom")
    before = done.stdout.partition("a.rom:")[0]
    assert 'Expect "hey lamp" to be heard' in before and 'confuse "bat" and "pat"' in before
    assert 'confuse "brighter"' not in before
    assert 'warning: "the"' in done.stderr and 'warning: "hey lamp"' not in done.stderr
    told = json.loads(popword("build", *options, "--json", "-o", tmp_path / "b.rom").stdout)
    assert told["outlook"]["hey lamp"]["quiet"] > told["outlook"]["the"]["quiet"]


def test_another_language_is_heard_from_real_voices(corpora):
    say = ["zero=صفر", "one=واحد", "five=خمسة", "six=ستة", "nine=تسعة", "yes=نعم"]
    rom = build(say=say, language="ar").rom
    clips = [each for each in load_corpus(corpora / "arabic/train.csv") if each.word in rom.words]
    assert evaluate(rom, clips[::8]).accuracy.value >= 0.9


def test_every_command_takes_the_rom(tmp_path):
    typed_rom().save(tmp_path / "a.rom")
    write_wav(tmp_path / "a.wav", spoken("brighter", "stop"))

    def printed(*arguments):
        return popword(*arguments, cwd=tmp_path).stdout

    assert "format 4" in printed("inspect", "a.rom")
    assert 'Heard "brighter"' in printed("why", "a.rom", "a.wav")
    assert "100.0%" in printed("eval", "a.rom", TEST, "--report", "a.html")
    assert " stop " in printed("recognize", "a.rom", "a.wav")
    printed("tune", "a.rom", "stop=0", "-o", "b.rom")
    assert " stop " not in printed("recognize", "b.rom", "a.wav")


def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    made = []

    def numbers():
        return cached("a", ["x"], lambda: made.append(1) or {"x": np.arange(1000)})["x"].tolist()

    monkeypatch.setenv("POPWORD_CACHE", str(tmp_path))
    assert (numbers(), numbers(), len(made)) == (list(range(1000)), list(range(1000)), 1)
    content = bytearray((tmp_path / "a.npz").read_bytes())
    content[4000] ^= 1
    (tmp_path / "a.npz").write_bytes(content)
    assert (numbers(), len(made)) == (list(range(1000)), 2)
    monkeypatch.setenv("POPWORD_CACHE", str(tmp_path / "a.npz"))
    assert (numbers(), len(made)) == (list(range(1000)), 3)


def test_no_flipped_bit_in_the_caches_headers_changes_what_it_gives(tmp_path, monkeypatch):
    arrays = {"x": np.arange(3000), "y": np.arange(5)}
    monkeypatch.setenv("POPWORD_CACHE", str(tmp_path))
    cached("a", arrays, arrays.copy)
    whole = (tmp_path / "a.npz").read_bytes()
    for at in *range(130), *range(whole.index(b"PK\1\2"), len(whole)):
        for bit in 1, 2, 64:
            (tmp_path / "a.npz").write_bytes(
                whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1 :]
            )
            np.testing.assert_equal(cached("a", arrays, arrays.copy), arrays)
