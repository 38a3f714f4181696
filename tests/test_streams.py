import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from popword import (
    Clip,
    CorpusError,
    PopwordError,
    Utterance,
    build,
    evaluate,
    load_corpus,
    write_wav,
)
from popword.corpus.labels import Label
from popword.scoring.rates import Hourly
from popword.scoring.streams import pair_up
from support import ROM, TEST, WAKE_ROM, noise, path_of, pcm, popword, say, spoken, strict_wake_rom

SAID = "brighter", "stop", "brighter", "dimmer"


@pytest.fixture
def room(tmp_path):
    """A recording of 36 s, and lines that label all but its last word."""
    parts = [pcm(say(word), noise(2 - len(say(word)) / 16000, 3)) for word in SAID]
    write_wav(tmp_path / "room.wav", pcm(*parts, noise(28, 3)))
    return tmp_path / "room.wav", [f"{2 * n}.2\t{2 * n}.9\t{w}" for n, w in enumerate(SAID[:-1])]


@pytest.mark.parametrize("spotting", [False, True])
def test_labels_give_hits_and_the_rest_false_accepts_an_hour(room, spotting):
    path, lines = room
    strict_wake_rom().save(path.with_suffix(".rom"))
    rom = path.with_suffix(".rom") if spotting else ROM
    assert evaluate(rom, path).streams.false_accepts().value == pytest.approx(400)
    path.with_suffix(".txt").write_text("\n".join([*lines, "20\t21\tstop", "25\t26\tcough"]))
    scored = json.loads(popword("eval", rom, path.parent, "--json").stdout)
    streams = scored["streams"]
    assert (streams["hits"]["count"], streams["hits"]["total"]) == (3, 4)
    assert streams["false_accepts_an_hour"]["value"] == pytest.approx(100)
    assert [each["word"] for each in streams["false_accepts"]] == ["dimmer"]
    assert streams["curve"][0]["hits"] < streams["curve"][-1]["hits"]
    assert "cough" in scored["warnings"][0]
    popword("eval", rom, path, "--report", path.with_suffix(".html"))
    assert path.with_suffix(".html").read_text().count("<audio") == 1
    assert (
        "input" in popword("eval", rom, path, "--report", path.with_suffix(".txt"), status=1).stderr
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(".", ",").upper().encode(),
        lambda text: text.replace("\n", "\n\\\t100.0\t4000.0\n\n").encode(),
        lambda text: "\n".join(reversed(text.splitlines())).replace("\t", " ").encode(),
    ],
)
def test_labels_as_people_save_them(room, save):
    path, lines = room
    path.with_suffix(".txt").write_bytes(save("\n".join(lines)))
    hits = evaluate(WAKE_ROM, path).streams.hits()
    assert (hits.count, hits.total) == (3, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a transcript", "line 1"),
        ("2\t1\tstop", "before it starts"),
        ("99\t100\tstop", "after"),
        ("1\t2\tstop\n3\t4\t", "line 2: the label has no text"),
    ],
)
@pytest.mark.parametrize("rom", [ROM, WAKE_ROM], ids=["pauses", "wake"])
def test_bad_labels_name_their_cause(room, text, cause, rom):
    room[0].with_suffix(".txt").write_text(text)
    with pytest.raises(CorpusError, match=cause):
        evaluate(rom, room[0])


def test_a_long_recording_to_reject_is_no_single_clip(tmp_path):
    write_wav(tmp_path / "tv.wav", spoken(*["stop"] * 8))
    scored = evaluate(ROM, TEST, unknown=tmp_path)
    assert (scored.false_accepts.total, scored.streams.false_accepts("stop").count) == (4, 8)


def test_a_label_is_hit_once():
    heard = [Utterance(at, at + 0.5, "a", "a", 0, None, None, 0) for at in (1, 1.4, 5)]
    assert pair_up([Label(1, 2, "a"), Label(5, 6, "b")], heard) == ([True, False], heard[1:])


def test_the_interval_is_poissons():
    assert Hourly(0, 1).interval == pytest.approx((0, 3.689), abs=1e-3)
    assert Hourly(10, 2).interval == pytest.approx((4.795 / 2, 18.390 / 2), abs=1e-3)


def counts(figures):
    return {name: figure.count for name, figure in figures.items()}


def test_commands_are_as_open_for_clips_to_reject_as_for_their_own():
    labelled = [("stop", "stop"), ("stop", "_unknown_"), ("stop", "dimmer")]
    labelled += [("brighter", "brighter"), ("brighter", "_unknown_")]
    scored = evaluate(strict_wake_rom(), [Clip(path_of(said), word) for said, word in labelled])
    assert counts(scored.headlines) == {
        "wakes": 1,
        "false_wakes": 1,
        "right_commands": 1,
        "wrong_commands": 1,
        "missed_commands": 0,
        "false_commands": 1,
    }
    assert scored.false_accepts.count == 2


def test_a_spotters_tables_and_curve_agree_with_its_headlines(corpora):
    clips = load_corpus(corpora / "commands/train.csv")[::16]
    words = sorted({clip.word for clip in clips if not clip.to_reject})
    others = [replace(clip, word="_unknown_") for clip in clips[::2]]
    scored = evaluate(build(say=words, wake="computer").rom, clips + others)
    outcomes = Counter(each["outcome"] for each in scored.to_json()["clips"])
    right, false = scored.headlines["right_commands"], scored.headlines["false_commands"]
    assert sum(counts(scored.correct_accepts_by("word")).values()) == right.count
    assert sum(counts(scored.false_accepts_by_word).values()) == false.count
    assert (outcomes["right"], outcomes["false"]) == (right.count, false.count)
    assert scored.curve[50] == pytest.approx((50, right.value, false.value))


def test_a_rom_that_never_woke_is_not_called_accurate(tmp_path):
    strict_wake_rom().save(tmp_path / "a.rom")
    command = "eval", tmp_path / "a.rom", TEST, "--sensitivity", 0
    scored = json.loads(popword(*command, "--json").stdout)
    assert scored["accuracy"] > 0.85
    assert scored["wakes"] == 0
    assert scored["missed_commands"] > 0.85
    printed = popword(*command, "--report", tmp_path / "a.html").stdout
    assert printed.split()[:2] == ["Wakes", "0.0%"]
    assert "Wakes <b>0.0%" in (page := (tmp_path / "a.html").read_text())
    assert "Accuracy" not in printed + page


def test_wakes_and_each_fate_of_a_command_are_counted_apart(room):
    path, _ = room
    labels = ["0.2\t0.9\tbrighter", "2.2\t2.9\tlights on", "6.2\t6.9\tdimmer", "20\t21\tstop"]
    path.with_suffix(".txt").write_text("\n".join(labels))
    streams = evaluate(strict_wake_rom(), path).streams
    assert counts(streams.headlines) == {
        "wakes": 1,
        "false_wakes": 1,
        "right_commands": 1,
        "wrong_commands": 1,
        "missed_commands": 1,
        "false_commands": 0,
    }
    assert [(said.word, got.word) for _, said, got in streams.confusions] == [("lights on", "stop")]
    assert (50, 1, pytest.approx(100)) in streams.curve
    assert evaluate(ROM, path).streams.false_accepts("stop").count == 0


def test_the_kinds_of_recording_are_told_apart(room, tmp_path):
    path, _ = room
    for name in "parts/train/tv.wav", "parts/test/tv.wav", "stop_kitchen_1.wav", "words/stop/a.wav":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / name)
    write_wav(tmp_path / "living_room_1.wav", say("stop"))
    (tmp_path / "living_room_1.txt").write_text("0.2\t0.8\tstop")

    def kinds(*names):
        scored = evaluate(ROM, [tmp_path / name for name in names])
        return len(scored.spoken), [
            each.clip.path.parent.name for each in scored.streams.recordings
        ] if scored.streams else []

    assert kinds("parts") == (0, ["test"])
    assert kinds("words") == (1, [])
    assert kinds("stop_kitchen_1.wav", "words/../stop_kitchen_1.wav") == (0, [".."])
    streams = evaluate(ROM, sorted(tmp_path.glob("living_room_1.*"))).streams
    assert streams.hits("Stop").count == 1
    with pytest.raises(PopwordError, match="no word"):
        streams.false_accepts("typo")
