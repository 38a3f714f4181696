from dataclasses import replace

import numpy as np
import pytest

from popword import Clip, CorpusError, PopwordError, Rom, build, calibrate, evaluate, write_wav
from popword.building.isolated.calibration import fitted_thresholds, thresholds_of
from support import ROM, TEST, TRAIN, WAKE_ROM, WORDS, chatter, path_of, popword


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_new_sounds_pass_at_the_rate_that_was_asked_for(share):
    rng, passed = np.random.default_rng(0), []
    labels = np.arange(90) % 3
    for _ in range(60):
        takes = rng.normal(300, 20, (90, 3)).astype(int)
        takes[np.arange(90), labels] = rng.normal(200, 25, 90)
        given, new = rng.normal([240, 260, 280], 25, (2, 99, 3)).astype(int)
        thresholds = fitted_thresholds(takes, labels, [list(given[:, None])], share)
        passed.append(np.mean(new.min(axis=1) <= thresholds[new.argmin(axis=1)]))
    assert 0.7 * share < np.mean(passed) < 1.15 * share
    assert thresholds[0] < thresholds[2]  # the word that attracts impostors is the strictest


def test_only_the_thresholds_change_and_eval_agrees_with_the_figures(tmp_path):
    (classic := build(TRAIN, classic=True).rom).save(path := tmp_path / "a.rom")
    done = popword("calibrate", path, TEST, "--false-accepts", "34%", "-o", path)
    after = Rom.load(path)
    scored = evaluate(after, TEST)
    assert scored.correct_accepts.count > 0 and scored.false_accepts.value <= 0.34
    assert f"-> {scored.correct_accepts}" in done.stdout
    assert f"100.0% -> {scored.false_accepts.value:.1%}" in done.stdout
    assert len(set(thresholds_of(after))) > 1
    loose = tuple(each._replace(threshold=65535) for each in after.templates)
    assert replace(after, templates=loose) == classic


def test_each_sound_of_a_long_recording_counts(tmp_path, rom):
    write_wav(tmp_path / "talk.wav", chatter(40))
    done = calibrate(rom, TEST, tmp_path / "talk.wav")
    assert done.false_accepts[1].total > 30
    assert done.false_accepts[1].value <= 0.05
    assert done.correct_accepts[1].count == 3 * len(WORDS)


def test_what_cannot_be_calibrated_says_why(tmp_path):
    with pytest.raises(CorpusError, match="at least 99 with --unknown"):
        calibrate(ROM, TEST, false_accepts=0.01)
    with pytest.raises(CorpusError, match="from 0 unknown words"):
        calibrate(ROM, [Clip(path_of("stop"), "stop"), *[Clip(path_of("stop"), "_noise_")] * 30])
    with pytest.raises(CorpusError, match="no usable take"):
        calibrate("arabic", [Clip(path_of("dimmer"), "dimmer")], false_accepts=0.2)
    with pytest.raises(PopwordError, match="popword tune"):
        calibrate(WAKE_ROM, TEST)
    for share, status in ("0", 1), ("0.5", 1), ("few", 2):
        popword(
            "calibrate",
            ROM,
            TEST,
            "--false-accepts",
            share,
            "-o",
            tmp_path / "a.rom",
            status=status,
        )
    assert not (tmp_path / "a.rom").exists()
