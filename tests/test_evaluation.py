import json

import numpy as np
import pytest
from scipy import stats

from popword import Clip, FrontEnd, PopwordError, Utterance, build, evaluate, write_wav
from popword.audio.simulation import PRESETS
from popword.scoring.rates import Rate
from popword.scoring.sentences import Order
from support import REPOSITORY, ROM, TEST, TRAIN, path_of, popword, spoken


def test_scoring_follows_the_definitions(rom, tmp_path):
    write_wav(tmp_path / "silent.wav", np.zeros(16000))
    write_wav(tmp_path / "two.wav", spoken("stop", "lights off"))
    clips = [
        Clip(tmp_path / "two.wav", "lights off", "ann"),  # the nearer of its two utterances
        Clip(tmp_path / "silent.wav", "stop", "ann"),
        Clip(path_of("dimmer"), "stop", "bo"),
        Clip(tmp_path / "missing.wav", "stop", "bo"),
        Clip(path_of("stop"), "halt"),
        Clip(tmp_path / "silent.wav", "_silence_"),
    ]
    scored = evaluate(rom, clips)
    assert (scored.accuracy.count, scored.accuracy.total) == (1, 3)
    assert scored.confusions == {("stop", None): 1, ("stop", "dimmer"): 1}
    assert {name: rate.value for name, rate in scored.accuracy_by("speaker").items()} == {
        "ann": 0.5,
        "bo": 0,
    }
    assert (scored.false_accepts.count, scored.false_accepts.total) == (1, 2)
    assert [problem.path.name for problem in scored.unusable] == ["missing.wav"]
    assert scored.warnings == ["not in the ROM, so scored as words to reject: halt"]


def test_the_curve_is_what_the_engine_does_at_each_sensitivity(rom):
    for sensitivity, right, wrong in evaluate(rom, TEST).curve[::5]:
        scored = evaluate(rom, TEST, sensitivity=sensitivity)
        assert right == np.mean([each.answer.word == each.clip.word for each in scored.spoken])
        assert wrong == np.mean([any(u.word for u in each.utterances) for each in scored.rejects])


def test_eval_says_when_its_clips_were_in_training():
    assert "were in training" in popword("eval", ROM, TRAIN).stderr
    done = popword("eval", ROM, TEST, "--json")
    assert "training" not in done.stderr
    assert json.loads(done.stdout)["accuracy"] == 1


def test_the_interval_is_wilsons_and_widens_when_speakers_differ():
    hits = [True] * 80 + [False] * 20
    alone, wilson = (
        Rate.of(hits, [""] * 100),
        stats.binomtest(80, 100).proportion_ci(method="wilson"),
    )
    assert (alone.low, alone.high) == pytest.approx(wilson, abs=1e-4)
    assert Rate.of(hits, [str(i // 20) for i in range(100)]).low < alone.low - 0.2


TONE = np.rint(8000 * np.sin(2 * np.pi * 1000 * np.arange(32000) / 16000)).astype(np.int16)


def decibels(ours, theirs):
    return 20 * np.log10(np.std(ours) / np.std(theirs))


def test_each_simulated_setting_does_what_it_says():
    assert (FrontEnd()(TONE) == TONE).all()
    assert decibels(TONE, FrontEnd(snr_db=10)(TONE) - TONE) == pytest.approx(10, abs=0.1)
    assert decibels(FrontEnd(gain_db=-6)(TONE), TONE) == pytest.approx(-6, abs=0.1)
    assert decibels(FrontEnd(low_cut_hz=1000, high_cut_hz=1000)(TONE), TONE) == pytest.approx(
        -6, abs=0.1
    )
    assert decibels(FrontEnd(hiss_dbfs=-40)(0 * TONE), [-32768, 32768]) == pytest.approx(
        -40, abs=0.2
    )
    assert FrontEnd(dc_offset=0.25)(TONE).mean() == pytest.approx(8192, abs=1)
    assert FrontEnd(clip_level=0.125)(TONE).max() == 4096
    assert set(FrontEnd(bits=12)(TONE) % 16) == {0}
    assert len(FrontEnd(clock_ppm=10000)(TONE)) == 32320
    assert len(FrontEnd(drop_rate=0.5)(TONE)) in range(80 * 160, 120 * 160, 160)
    tail = FrontEnd(rt60=0.6)(np.r_[np.int16(30000), 0 * TONE])[1:].astype(float)
    assert decibels(tail[:800], tail[3200:4000]) == pytest.approx(20, abs=2)


def test_a_simulation_is_seeded_and_checked(rom):
    room = FrontEnd.parse(["snr_db=15", "far-room"])
    assert (room.snr_db, room.rt60) == (15, PRESETS["far-room"].rt60)
    assert (room(TONE) == room(TONE)).all()
    assert (room(TONE) != room.changed("seed", "1")(TONE)).any()
    for bad in "bits=7", "bits=x", "colour=red", "cave", "snr_db=nan":
        with pytest.raises(PopwordError):
            FrontEnd.parse([bad])
    with pytest.raises(PopwordError, match="noise is white"):
        evaluate(rom, TEST, channel=FrontEnd(snr_db=5, noise="missing.wav"))


def test_eval_sweeps_one_setting():
    done = popword(
        "eval", ROM, TEST, "--simulate", "adc12-electret", "--sweep", "snr_db=40,-20", "--json"
    )
    quiet, loud = map(json.loads, done.stdout.splitlines())
    assert (quiet["sweep"], quiet["accuracy"]) == ("snr_db=40", 1)
    assert loud["accuracy"] < 0.5


@pytest.mark.parametrize(
    ("cell", "value", "verdict"),
    [
        ("−18.5", -18.5, "right"),
        ("–18,5", -18.5, "right"),
        ("1\u202f000", 1000, "right"),
        ("−18.5", 18.5, "wrong"),
    ],
)
def test_a_slots_number_may_be_typeset(cell, value, verdict):
    heard = Utterance(0, 1, "Set", "Set", 0, None, None, 0, slots={"degrees": value})
    clip = Clip(path_of("stop"), "Set", columns={"degrees": cell})
    assert Order(clip, [heard], ["degrees"]).verdict == verdict


def test_a_cell_that_no_slot_can_hold_is_named():
    cells = [("30", ""), ("n/a", "Red"), ("15", "-")]
    clips = [
        Clip(path_of("stop"), "SetBrightness", columns={"brightness": number, "colour": colour})
        for number, colour in cells
    ]
    rom = build(grammar=REPOSITORY / "examples/lamp.yaml").rom
    (warning,) = evaluate(rom, clips).warnings
    assert ': brightness "n/a", colour "-". Leave a cell empty' in warning
