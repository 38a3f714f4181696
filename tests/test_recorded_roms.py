"""ROMs of format 4 from recordings, alone and beside typed words."""

import numpy as np
import pytest

from popword import PopwordError, Recognizer, build, evaluate, load_corpus, spotting
from popword.building.streaming.recorded import Windows
from support import ROM, TEST, TRAIN, WAKE_ROM, copy_takes, popword, spoken, typed_rom


def test_real_takes_give_a_wake_phrase_that_other_speakers_can_use(corpora):
    clips = load_corpus(corpora / "wake/train.csv", words=["smart mirror"])
    own = [each for each in clips if not each.to_reject]
    others = set(sorted({each.speaker for each in own})[::3])
    built = build([c for c in own if c.speaker not in others][::2], wake="smart mirror")
    assert (built.rom.format_version, built.rom.fingerprint) == (4, typed_rom().fingerprint)
    assert "not in training" in built.estimate.held_out
    heard = evaluate(built.rom, [c for c in own if c.speaker in others])
    assert heard.correct_accepts.value >= 0.85
    talk = sorted(corpora.glob("speech/train/ls*"))[:3]
    assert sum(len(list(Recognizer(built.rom).recognize_file(path))) for path in talk) <= 1


def test_a_build_fits_its_size_and_does_not_depend_on_the_cores(tmp_path, monkeypatch):
    options = {"wake": "Brighter", "max_bytes": 31_000, "templates": 2}
    rom = build(copy_takes(tmp_path, ["stop", "brighter"], "*"), **options).rom
    assert (rom.words, len(rom.phrases)) == (("brighter", "stop"), 6)
    assert len(rom.image) <= 31_000
    assert "CC BY" in rom.credit
    heard = Recognizer(rom).recognize(spoken("stop", "brighter", "stop"))
    assert [each.word for each in heard] == ["brighter", "stop"]
    monkeypatch.setenv("POPWORD_THREADS", "1")
    assert build(tmp_path, **options).rom == rom


def test_one_speakers_takes_cost_a_typed_word_no_other_voices(tmp_path):
    typed = typed_rom("medium")
    mixed = build(copy_takes(tmp_path), say=typed.words, wake="brighter", size="medium").rom
    assert [each.layer for each in mixed.phrases[:5]] == [each.layer for each in typed.phrases]
    assert all(each.term for each in mixed.phrases)
    assert [each.word for each in mixed.phrases[5:]] == [0, 1, 2, 3, 4]
    assert (
        evaluate(mixed, TEST).correct_accepts.value >= evaluate(typed, TEST).correct_accepts.value
    )


def test_a_path_finds_a_template_inside_its_window():
    template = np.c_[8 * np.eye(6), np.full(6, -3)].astype(np.float32)
    said = [-1, -1, 0, 1, 1, 2, 3, 4, 4, 5, -1]
    frames = np.c_[np.equal.outer(said * 2, range(6)), np.ones(22)].astype(np.float32)
    windows = Windows(frames, np.array([0, 11, 22]))
    assert spotting.align(frames @ template.T, windows.bounds, 0, 1).tolist() == said * 2
    means, frames = windows.means_along(template)
    assert (means == np.c_[np.eye(6), np.ones(6)]).all() and frames.tolist() == [2, 4, 2, 2, 4, 2]


def test_a_recorded_word_is_typed_too_only_if_its_name_spells_it(tmp_path):
    copy_takes(tmp_path, ["stop", "brighter", "lights on", "dimmer"])
    for name, other in ("stop", "halt"), ("lights on", "lights"), ("dimmer", "🙂"):
        (tmp_path / name).rename(tmp_path / other)
    built = build(tmp_path, wake="brighter")
    assert list(built.pronunciations) == ["brighter"]
    assert any(each.startswith("not typed, so learned from the") for each in built.warnings)
    heard = Recognizer(built.rom).recognize(spoken("brighter", "stop", "dimmer"))
    assert [each.word for each in heard] == ["brighter", "halt", "🙂"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wake": ["hey"]}, "no recordings of the wake phrase hey"),
        ({"wake": ["stop"], "max_bytes": 9000}, "with --size small"),
        ({"wake": ["stop"], "classic": True}, "classic"),
        ({"wake": ["stop"], "zones": ROM}, "older ROM"),
        ({"zones": WAKE_ROM}, "older ROM"),
        ({"false_wakes_per_hour": 2}, "needs a wake phrase"),
        ({"wake": ["stop"], "false_wakes_per_hour": float("nan")}, "between"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(PopwordError, match=cause):
        build(TRAIN, **options)


def test_the_command_passes_its_options_on(tmp_path):
    arguments = TRAIN, "-o", tmp_path / "a.rom", "--wake", "stop", "--false-wakes-per-hour", 0
    assert "between" in popword("build", *arguments, status=1).stderr
