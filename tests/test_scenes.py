"""Typed words on the benchmark's scenes, made small and from the train parts."""

import csv
import sys
from dataclasses import replace

import numpy as np
import pytest

from popword import Recognizer, build, load_corpus, read_audio
from popword.corpus.labels import read_labels
from popword.scoring.streams import pair_up
from support import run
from tools.benchmarks.conditions import Scene, at_tempo, in_part
from tools.benchmarks.hearing import hits_of
from tools.benchmarks.scenes import ENGLISH, PHRASES


@pytest.fixture(scope="module")
def scenes(corpora, tmp_path_factory):
    """Each scene's 126 wake phrases: alone, and with a command after each."""
    folder = tmp_path_factory.mktemp("scenes")
    for name, step in ("wake", 8), ("commands", 5):
        clips = load_corpus(corpora / name / "train.csv")[::step]
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("path", "word"), *((c.path, c.word) for c in clips)])
    script = sys.executable, corpora.parent / "scenes.py", folder / "wake.csv"
    speech = "--speech", folder / "speech"
    speech[1].mkdir()
    for path in sorted(corpora.glob("speech/train/ls*"))[:4]:
        (speech[1] / path.name).symlink_to(path)
    run(*script, folder / "alone", *speech)
    run(*script, folder / "followed", *speech, "--then", folder / "commands.csv")

    def scene(name):
        return Scene(
            read_audio(folder / f"{name}.wav").samples, read_labels(folder / f"{name}.txt")
        )

    return scene


@pytest.fixture(scope="module")
def rom():
    return build(wake=PHRASES, say=ENGLISH).rom


def test_wakes_commands_and_the_gate_hold_in_every_scene(scenes, rom):
    for name, least in ("quiet", 96), ("noise", 88), ("talk", 81), ("inside", 84):
        scene = scenes(f"alone/{name}")
        heard = Recognizer(rom).recognize(scene.samples)
        assert 100 * np.mean(pair_up(scene.labels, heard)[0]) >= least, name
        assert sum(each.word in ENGLISH for each in heard) <= 8, name
    for name, least, most in ("quiet", 83, 6), ("noise", 70, 12), ("talk", 60, 10):
        scene = scenes(f"followed/{name}")
        hit, spare = pair_up(scene.labels, Recognizer(rom).recognize(scene.samples))
        woke, right = np.reshape(hit, (-1, 2)).T
        assert 100 * right[woke].mean() >= least, name
        assert 100 * sum(each.word in ENGLISH for each in spare) / woke.sum() <= most, name
    held_open = replace(rom, spotting=replace(rom.spotting, opening_q4=0, staying_q4=0))
    noisy, quiet = scenes("alone/noise"), scenes("alone/quiet")
    assert hits_of(rom, noisy) >= hits_of(held_open, noisy) - 2
    assert hits_of(rom, at_tempo(quiet, 1.4)) >= 88
    assert hits_of(rom, in_part(quiet, 0, 0.6)) <= 7
    assert hits_of(rom, in_part(quiet, 0.4, 1)) <= 5
