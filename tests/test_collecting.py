"""The loop of trying a ROM, collecting what it heard, building it again and measuring it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from popword import Collector, Recognizer, build, evaluate, load_corpus, read_audio, tune, write_wav
from support import ROM, TEST, popword, spoken, typed_rom


def test_listen_keeps_each_wake_and_near_miss_only_if_asked(tmp_path):
    (wake,) = Recognizer(typed_rom()).recognize(audio := spoken("brighter", pause=2))
    for name, threshold in ("keen", wake.distance), ("strict", wake.distance - 3):
        phrases = (typed_rom().phrases[0]._replace(threshold=threshold),)
        replace(typed_rom(), phrases=phrases).save(tmp_path / f"{name}.rom")
    write_wav(tmp_path / "a.wav", np.tile(audio, 2)[: -3 * 8000])
    popword("listen", "keen.rom", "a.wav", cwd=tmp_path)
    assert not list(tmp_path.glob("*/"))
    for name in "keen", "strict", "strict":
        popword("listen", f"{name}.rom", "a.wav", "--save", "kept", cwd=tmp_path)
    heard, missed = (sorted(tmp_path.glob(f"kept/{k}/brighter/*")) for k in ("heard", "missed"))
    assert len(heard) >= 1 and len(missed) >= 2 and len(heard) + len(missed) == 6
    for path in *heard, *missed:
        assert len(read_audio(path).samples) < 2.5 * 16000
        assert [each.word for each in Recognizer(typed_rom()).recognize_file(path)] == ["brighter"]


def test_a_near_miss_that_ends_with_the_stream_is_kept(tmp_path):
    audio = spoken("brighter")[:-9000]
    (wake,) = Recognizer(typed_rom()).recognize(audio)
    phrases = (typed_rom().phrases[0]._replace(threshold=wake.distance - 3),)
    strict = Recognizer(replace(typed_rom(), phrases=phrases))
    assert list(Collector(strict, tmp_path).stream([audio])) == []
    assert len(list(tmp_path.glob("missed/brighter/*"))) == 1


def test_a_words_name_cannot_lead_out_of_the_folder(tmp_path):
    rom = replace(typed_rom(), words=("../../x", *typed_rom().words[1:]))
    assert len(list(Collector(Recognizer(rom), tmp_path / "a/b").stream([spoken("brighter")]))) == 1
    assert [each.parent.parent for each in tmp_path.rglob("*.wav")] == [tmp_path / "a/b/heard"]


def test_eval_lists_every_clip_with_what_came_of_it(tmp_path):
    tune(typed_rom(), {"stop": 0}).save(tmp_path / "a.rom")
    for rom, missed in (tmp_path / "a.rom", 3), (ROM, 0):
        clips = json.loads(popword("eval", rom, TEST, "--json").stdout)["clips"]
        assert sorted(each["file"] for each in clips) == sorted(map(str, TEST.glob("*/*")))
        stops = [each["outcome"] for each in clips if each["said"] == "stop"]
        assert stops.count("right") == 3 - missed
        assert all(each["said"] in each["heard"] for each in clips if each["outcome"] == "right")
        assert {c["outcome"] for c in clips if c["said"] == "_unknown_"} <= {"rejected", "false"}


def halves(clips):
    first = set(sorted({each.speaker for each in clips})[::2])
    return [[each for each in clips if (each.speaker in first) == own] for own in (True, False)]


def test_clips_to_reject_teach_a_typed_command_what_it_is_not(corpora):
    clips = load_corpus(corpora / "commands/train.csv", words=["go", "no"])
    (given, others), (_, said) = (halves([c for c in clips if c.word == w]) for w in ("no", "go"))
    options = {"wake": "computer", "say": ["go"]}
    before, after = (build(unknown=each, **options).rom for each in (None, given))
    assert after.phrases[1].term and not before.phrases[1].term
    old, new = (evaluate(rom, said, others) for rom in (before, after))
    assert new.false_accepts.value < old.false_accepts.value / 2
    assert new.correct_accepts.value > old.correct_accepts.value - 0.25


@pytest.mark.parametrize("size", ["medium-0.3", "medium"])
def test_takes_of_a_typed_command_are_heard_more_and_let_no_more_other_words_in(corpora, size):
    words = ["go", "no", "down"]
    clips = load_corpus(corpora / "commands/train.csv")
    given, others = halves([each for each in clips if each.word in words])
    unknown = [each for each in clips if each.word not in words][::6]

    def figures(takes, size):
        rom = build(takes, wake="computer", say=["computer", *words], size=size).rom
        return {name: each.value for name, each in evaluate(rom, others, unknown).headlines.items()}

    old, new, earlier = figures(None, size), figures(given, size), figures(None, "medium-0.3")
    right, wrong = (new[k] - old[k] for k in ("right_commands", "wrong_commands"))
    assert right > 0.03 and wrong < right / 3
    assert new["right_commands"] > earlier["right_commands"] + 0.08
    assert new["false_commands"] <= old["false_commands"] + 0.02
