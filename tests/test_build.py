import os
import shutil
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile

from popword import (
    Clip,
    CorpusError,
    Enroller,
    FrontEnd,
    PopwordError,
    Recognizer,
    Rom,
    build,
    evaluate,
    load_corpus,
    write_wav,
)
from popword.building.isolated import assembly, pool
from popword.rom.layers import read_layers
from support import TEST, TRAIN, WORDS, copy_takes, noise, pcm, popword, say, spoken


def test_the_demo_recognizes_other_voices_and_rejects_other_words(tmp_path):
    printed = popword("demo", "-o", tmp_path / "demo.rom").stdout
    assert "2 speakers not in training" in printed
    scored = evaluate(Rom.load(tmp_path / "demo.rom"), TEST)
    assert (scored.accuracy.count, scored.false_accepts.count) == (15, 0)
    assert scored.correct_accepts.count >= 14


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "cth"},
        {"method": "uwa", "representative": "minimax"},
        {"criterion": "FC21", "representative": "minimean"},
    ],
)
def test_classic_builds_have_fixed_zones_and_reject_nothing(options):
    rom = build(TRAIN, classic=True, templates=3, **options).rom
    scored = evaluate(rom, TEST)
    assert not rom.zones
    assert len(rom.templates) <= 15
    assert scored.accuracy.count >= 12
    assert scored.false_accepts.value == 1


@pytest.mark.parametrize("options", [["--classic"], []])
def test_a_seed_gives_the_same_bytes_with_any_number_of_threads(tmp_path, options):
    corpus, images = copy_takes(tmp_path / "takes", WORDS[:2], "m*"), []
    for threads, seed in (1, 0), (3, 0), (3, 1):
        environment = os.environ | {
            "POPWORD_THREADS": str(threads),
            "OPENBLAS_NUM_THREADS": str(threads),
        }
        popword(
            "build",
            corpus,
            "-o",
            tmp_path / "a.rom",
            "--seed",
            seed,
            "--templates",
            3,
            *options,
            env=environment,
        )
        images.append((tmp_path / "a.rom").read_bytes())
    assert images[0] == images[1] != images[2]


def test_worker_processes_give_the_bytes_that_one_thread_gives(monkeypatch):
    monkeypatch.setattr(pool, "_TAKES_WORTH_PROCESSES", 10)
    start_processes = Mock(wraps=pool.ProcessPoolExecutor)
    monkeypatch.setattr(pool, "ProcessPoolExecutor", start_processes)
    clips = [clip for clip in load_corpus(TRAIN) if clip.word in WORDS[:3]]
    monkeypatch.setenv("POPWORD_THREADS", "2")
    spread = build(clips)
    assert start_processes.call_count == 1
    assert spread.estimate
    monkeypatch.setenv("POPWORD_THREADS", "1")
    monkeypatch.setattr(
        threading.Thread, "start", Mock(side_effect=AssertionError("a second core"))
    )
    assert build(clips).rom.image == spread.rom.image


def test_an_estimate_names_the_words_that_it_leaves_out(tmp_path):
    copy_takes(copy_takes(tmp_path / "takes", WORDS[:3], "*"), WORDS[3:])
    done = popword("build", tmp_path / "takes", "--classic", "-o", tmp_path / "a.rom")
    assert 'leave out "lights on", "stop"' in done.stdout
    assert "inferred: speakers (8): f1, f2" in done.stderr


def test_zones_that_do_not_fit_give_way_to_smaller_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "_TAKES_FOR_NEW_ZONES", 10)
    rom = build(copy_takes(tmp_path, pattern="[fm][12]_*"), max_bytes=2600).rom
    assert [len(layer.biases) for layer in read_layers(rom.zones)] == [10, 14]
    assert len(rom.image) <= 2600
    assert evaluate(rom, TEST).accuracy.count >= 13


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize(("words", "copies"), [(WORDS, 1), (WORDS[:1], 1), (WORDS[:2], 3)])
def test_one_take_one_word_and_identical_takes_all_work(classic, words, copies):
    built = build(
        [Clip(TEST / word / "m4_1.flac", word) for word in words] * copies, classic=classic
    )
    assert built.estimate is None
    assert [Recognizer(built.rom).recognize(say(word))[0].word for word in words] == list(words)
    assert classic or Recognizer(built.rom).recognize(say("stop")[::-1])[0].word is None


def test_what_is_wrong_with_recordings_is_listed_by_name(tmp_path):
    stop = copy_takes(tmp_path / "takes", pattern="m*") / "stop"
    (stop / "broken.wav").write_text("not audio")
    write_wav(stop / "silent.wav", np.zeros(16000))
    write_wav(stop / "hiss.wav", pcm(noise(1)))
    write_wav(stop / "many.wav", spoken(*["stop"] * 4))
    write_wav(stop / "loud.wav", pcm(say("stop") * 40.0))
    write_wav(stop / "cut.wav", say("stop")[: np.abs(say("stop")).argmax() + 600])
    shutil.copy(TRAIN / "dimmer" / "m1_1.flac", stop / "misfiled.flac")
    done = popword("build", stop.parent, "--classic", "-o", tmp_path / "a.rom")
    for line in (
        "broken.wav: cannot be read",
        "silent.wav: silent",
        "hiss.wav: no speech",
        "many.wav: holds 4 takes, not one; cut it with `popword split`",
        "loud.wav: clipped",
        "cut.wav: cut off at the end",
        'misfiled.flac: probably under the wrong word: it sounds like "dimmer"',
    ):
        assert line in done.stderr
    assert "4 unusable" in done.stdout


def test_words_that_sound_alike_are_named(tmp_path):
    copy_takes(tmp_path, ["stop", "dimmer"], "m*_1.flac")
    (tmp_path / "halt").mkdir()
    for path in (TRAIN / "stop").glob("m*_2.flac"):
        shutil.copy(path, tmp_path / "halt")
    assert [pair[:2] for pair in build(tmp_path, classic=True).confused] == [("halt", "stop")]


def test_a_word_with_no_usable_recording_is_an_error(tmp_path):
    (copy_takes(tmp_path) / "go").mkdir()
    (tmp_path / "go" / "a.wav").touch()
    with pytest.raises(CorpusError, match=r"no usable recording of go:\n.*a\.wav"):
        build(tmp_path)


@pytest.mark.parametrize("most", [5000, 1200])
def test_a_rom_fits_its_budget(tmp_path, most):
    rom = build(copy_takes(tmp_path, pattern="[fm][12]_*"), max_bytes=most).rom
    assert most / 2 < len(rom.image) <= most  # templates that win no clip are left out
    assert evaluate(rom, TEST).accuracy.count >= 13
    with pytest.raises(PopwordError, match="needs at least"):
        build(tmp_path, max_bytes=300)


def test_a_rom_that_keeps_its_zones_keeps_its_enrolments(tmp_path, rom):
    old = Enroller(rom)
    old.enrol("stop", say("stop"))
    old.enrol("backwards", say("dimmer")[::-1])
    new = Enroller(build(copy_takes(tmp_path, ["stop", "lights on"]), zones=rom).rom)
    new.restore(old.save())
    assert new.enrolled() == {"stop": 1, "backwards": 1}
    assert [new.recognize(audio)[0].word for audio in (say("stop"), say("dimmer")[::-1])] == [
        "stop",
        "backwards",
    ]


def test_training_through_a_simulated_microphone_helps_behind_it(tmp_path):
    muffled, corpus = FrontEnd(high_cut_hz=500, low_cut_hz=400, hiss_dbfs=-70), copy_takes(tmp_path)
    plain, through = (
        evaluate(build(corpus, channel=each).rom, TEST, channel=muffled) for each in (None, muffled)
    )
    assert (
        np.mean([each.answer.distance for each in through.spoken])
        < np.mean([each.answer.distance for each in plain.spoken]) - 10
    )


def test_an_8_khz_corpus_mutes_the_bands_that_it_lacks(tmp_path):
    for word in WORDS:
        soundfile.write(tmp_path / f"{word}_ann_1.wav", say(word)[::2], 8000)
    built = build(tmp_path, classic=True)
    assert built.rom.top_hz < 4000
    assert "recorded at 8000 Hz" in built.warnings[0]


def test_long_noise_and_long_speech_serve_as_material_to_reject(tmp_path):
    corpus = copy_takes(tmp_path / "takes", WORDS[:2])
    (corpus / "_background_noise_").mkdir()
    write_wav(corpus / "_background_noise_" / "fan.wav", pcm(noise(70, 300)))
    (tmp_path / "other").mkdir()
    write_wav(tmp_path / "other" / "talk.wav", spoken(*WORDS[2:] * 3))
    built = build(corpus, tmp_path / "other")
    assert (built.rom.words, built.unusable) == (WORDS[:2], [])
    assert [each.word for each in Recognizer(built.rom).recognize(spoken(*WORDS[2:]))] == [None] * 3
    scored = evaluate(built.rom, TEST, tmp_path / "other")
    assert "clips to reject were in training" in scored.warnings[0]


@pytest.mark.parametrize(
    ("clips", "options", "limit"),
    [
        ([Clip(Path("a.wav"), str(word)) for word in range(256)], {}, "255"),
        ([Clip(Path("a.wav"), "a")] * 10001, {}, "10000 takes"),
        ([Clip(Path("a.wav"), "a")], {"templates": 65}, "1 to 64"),
    ],
)
def test_limits_are_refused_before_any_file_is_read(clips, options, limit):
    with pytest.raises(PopwordError, match=limit):
        build(clips, **options)


def test_a_rom_of_one_phrase_rejects_one_that_differs_in_a_part(tmp_path):
    rom = build(copy_takes(tmp_path, ["lights on"])).rom
    for word, answer in ("lights on", "lights on"), ("lights off", None):
        for path in (TRAIN / word).glob("m1_*"):
            assert next(Recognizer(rom).recognize_file(path)).word == answer
