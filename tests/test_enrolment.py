from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from popword import (
    Clip,
    CorpusError,
    Enroller,
    Recognizer,
    Rom,
    RomError,
    TakeRefused,
    adapt,
    build,
    enroll,
    evaluate,
    load_corpus,
    read_audio,
)
from popword.rom.shipped import EARLIER_EDITIONS
from support import ROM, TEST, TRAIN, WORDS, copy_takes, noise, path_of, pcm, popword, say

NEW_WORD = TEST / "_unknown_" / "m4_3.flac"


@pytest.mark.parametrize(
    ("word", "audio", "reason"),
    [
        ("dimmer", np.zeros(16000), "no speech"),
        ("dimmer", pcm(say("dimmer") + noise(len(say("dimmer")) / 16000, 750)), "too quiet"),
        ("dimmer", pcm(say("dimmer") * 40.0), "clipped"),
        ("stop", say("lights on"), "unlike the other takes"),
        ("halt", say("stop"), "too like another word"),
    ],
    ids=range(5),
)
def test_a_refusal_says_why_and_changes_nothing(word, audio, reason):
    enroller = Enroller(Rom.load_starting())
    for _ in range(2):
        enroller.enrol("stop", say("stop"))
    with pytest.raises(TakeRefused, match=reason):
        enroller.enrol(word, audio)
    assert enroller.enrolled() == {"stop": 2}


def test_a_failed_restore_loses_nothing(rom):
    enroller = Enroller(rom, capacity=100)
    enroller.enrol("stop", say("stop"))
    larger, foreign = Enroller(rom), Enroller(Rom.load_starting())
    for word in WORDS:
        larger.enrol(word, say(word))
    for saved, cause in (
        (foreign.save(), "other filters"),
        (larger.save(), "not fit"),
        (larger.save()[:-1], "damaged"),
    ):
        with pytest.raises(RomError, match=cause):
            enroller.restore(saved)
        assert enroller.enrolled() == {"stop": 1}
    enroller.remove("stop")
    assert enroller.enrolled() == {}


def test_enroll_adds_a_word_and_leaves_the_others_working(tmp_path):
    popword("enroll", ROM, NEW_WORD, "--word", "héllo", "-o", tmp_path / "a.rom")
    new = Rom.load(tmp_path / "a.rom")
    assert next(Recognizer(new).recognize_file(NEW_WORD)).word == "héllo"
    assert evaluate(new, TEST).correct_accepts.count == 15
    assert (
        "too like another word"
        in popword(
            "enroll", ROM, path_of("dimmer"), "--word", "x", "-o", tmp_path / "b.rom", status=1
        ).stderr
    )


def test_enroll_makes_a_rom_from_the_starting_zones(tmp_path):
    popword(
        "enroll",
        "starting",
        copy_takes(tmp_path / "takes", pattern="m1_1.*"),
        "-o",
        tmp_path / "a.rom",
    )
    others = [clip for clip in load_corpus(TRAIN) if clip.path.name == "m1_2.flac"]
    assert evaluate(Rom.load(tmp_path / "a.rom"), others).accuracy.value == 1


@pytest.mark.parametrize("labelled", [True, False])
def test_adapting_brings_a_speakers_other_takes_nearer(tmp_path, labelled):
    rom = build(copy_takes(tmp_path / "takes", pattern="m[23]_*"), classic=True).rom
    rom.save(path := tmp_path / "a.rom")
    given = copy_takes(tmp_path / "given", WORDS[1:], "f3_1.*")
    popword("adapt", path, given, *["--unlabelled"] * (not labelled), "-o", path)
    adapted, others = Rom.load(path), copy_takes(tmp_path / "others", WORDS[1:], "f3_2.*")
    before, after = (evaluate(each, others).spoken for each in (rom, adapted))
    assert sum(each.correct for each in after) >= sum(each.correct for each in before)
    assert sum(each.answer.distance for each in after) < sum(e.answer.distance for e in before)
    kept = adapted.templates[: len(rom.templates)]
    assert (adapted.fingerprint, kept) == (rom.fingerprint, rom.templates)
    assert len(adapted.templates) - len(kept) in ([4] if labelled else [1, 2, 3, 4])


def test_the_spellings_of_a_word_enrol_as_one():
    enroller = Enroller(ROM)
    for name, audio in ("Stop", say("stop")), *[(e, say("dimmer")[::-1]) for e in ("É", "e\u0301")]:
        enroller.enrol(name, audio)
    assert enroller.enrolled() == {"stop": 1, "É": 2}
    enroller.remove("é")
    assert enroller.enrolled() == {"stop": 1}


def test_a_take_of_every_word_retrains_unless_the_zones_are_kept(rom):
    own = [clip for clip in load_corpus(TEST) if clip.speaker == "m6"]
    retrained, kept = adapt(rom, own).rom, adapt(rom, own, keep_zones=True).rom
    assert (retrained.fingerprint != rom.fingerprint, len(retrained.templates)) == (True, 25)
    assert (kept.fingerprint, len(kept.templates)) == (rom.fingerprint, 30)
    for adapted in retrained, kept:
        scored = evaluate(adapted, TEST)
        assert (scored.correct_accepts.count, scored.false_accepts.count) == (15, 0)


def test_adapting_does_not_guess_where_the_rom_is_unsure(rom):
    adapted = adapt(rom, [Clip(NEW_WORD, "")])
    assert replace(adapted.rom, training_marks=rom.training_marks) == rom
    assert "not sure" in adapted.unusable[0].cause
    with pytest.raises(CorpusError, match="no word hello"):
        adapt(rom, [Clip(NEW_WORD, "hello")])


@pytest.mark.parametrize("takes", ["m1_1", "m1_?"])
@pytest.mark.parametrize(("said", "other"), [WORDS[2:4], WORDS[3:1:-1]])
@pytest.mark.parametrize("name", ["lights", "don't", "two words"])
def test_a_phrase_that_differs_in_one_part_is_rejected_whatever_its_name(takes, said, other, name):
    enroller = Enroller("starting")
    for path in (TRAIN / said).glob(f"{takes}.flac"):
        enroller.enrol(name, read_audio(path).samples)
    for recognizer in enroller, Recognizer(enroller.to_rom()):
        for word, answer in (said, name), (other, None):
            heard = (recognizer.recognize_file(path) for path in (TRAIN / word).glob("m1_*"))
            assert {each.word for each in chain(*heard)} == {answer}


@pytest.mark.parametrize(("earlier", "name"), EARLIER_EDITIONS.items())
def test_takes_saved_under_an_earlier_edition_of_a_shipped_rom_still_load(name, earlier):
    old, new = Enroller(earlier), Enroller(name, sensitivity=60)
    old.enrol("dimmer", say("dimmer"))
    new.set_active(new.words[1:])
    with pytest.raises(RomError, match="damaged"):
        new.restore(old.save()[:-1])
    assert new.rom == Rom.load(name) != old.rom
    new.restore(old.save())
    assert (new.rom, new.save(), new.sensitivity) == (old.rom, old.save(), 60)
    if new.rom.wake_phrases:
        new.open_commands()
    assert next(new.stream([say("dimmer"), say("dimmer") * 0])).word == "dimmer"
    assert (0 in new.inactive) == bool(old.rom.words)


def test_adapting_is_checked_on_held_out_takes_and_left_undone_if_they_lose(rom):
    own = [clip for clip in load_corpus(TRAIN) if clip.speaker == "m1" and not clip.to_reject]
    before, after = adapt(rom, own, keep_zones=True).held_out
    assert after.accepted >= before.accepted > len(own) / 2
    misled = adapt(rom, [*own[:2], *(replace(clip, word="stop") for clip in own[:2])][1:] + own[:1])
    assert (misled.rom, misled.takes) == (rom, 0)
    assert "check its label" in adapt(rom, [replace(own[0], word="stop")]).suspect[0].cause


@pytest.mark.parametrize("rom", ["starting", "computer"])
def test_tightly_trimmed_takes_are_not_refused_as_quiet(corpora, rom):
    clips = [Clip(path, path.name[0]) for path in sorted(corpora.glob("digits/*_theo_[567].wav"))]
    done = enroll(rom, clips)
    assert {each.cause for each in done.refused} <= {
        "unlike the other takes",
        "too like another word",
    }
    assert sum(done.enrolled.values()) >= 27
