"""Accuracy on the public corpora, with one seed. docs/benchmarks.md has the full figures."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from popword import (
    Recognizer,
    Rom,
    adapt,
    best_of,
    build,
    enroll,
    evaluate,
    load_corpus,
    matching,
    read_audio,
)
from popword.building.clustering import Clustering
from popword.building.isolated import quantisation
from popword.building.isolated.examples import Examples
from popword.building.isolated.network import Network, run_plain
from popword.building.isolated.refinement import Recipe, refine
from popword.building.isolated.sampler import Sampler
from popword.building.isolated.templates import cluster_words
from popword.corpus.takes import patterns_of, read_takes
from popword.rom import layers
from tools.benchmarks.shipped import DISTURBANCES, kept_right
from tools.corpora import numbered_takes


@pytest.mark.parametrize(
    ("name", "least"), [("arabic", 0.80), ("commands", 0.58), ("digits", 0.78)]
)
def test_classic(corpora, name, least):
    rom = build(corpora / name / "train.csv", classic=True, templates=5).rom
    assert evaluate(rom, corpora / name / "test.csv").accuracy.value >= least


@pytest.mark.slow
def test_a_default_build_from_scratch(corpora):
    """Below the targets by what one seed on another processor may differ."""
    folder = corpora / "commands"
    built = build(folder / "train.csv", folder / "train-unknown.csv")
    scored = evaluate(built.rom, folder / "test.csv", folder / "test-unknown.csv")
    assert len(built.rom.image) <= 8000
    assert scored.accuracy.value >= 0.875
    assert scored.correct_accepts.value >= 0.7
    assert scored.false_accepts_by_word["_unknown_"].value <= 0.15
    assert built.estimate.impostors == "unknown words not in training"
    assert built.estimate.false_accepts.value <= 0.14
    assert evaluate(built.rom, corpora / "sounds" / "test").streams.false_accepts().count <= 5
    assert built.estimate.evaluation.accuracy.value == pytest.approx(
        scored.accuracy.value, abs=0.04
    )


@pytest.mark.parametrize(
    ("rom", "name", "accuracy", "accepts"),
    [("arabic", "arabic", 0.97, 0.88), ("english", "commands", 0.915, 0.8)],
)
def test_the_shipped_roms(corpora, rom, name, accuracy, accepts):
    scored = evaluate(
        Rom.load(rom), corpora / name / "test.csv", corpora / name / "test-unknown.csv"
    )
    assert not scored.trained_on
    assert scored.accuracy.value >= accuracy
    assert scored.correct_accepts.value >= accepts
    for word, rate in scored.false_accepts_by_word.items():
        assert rate.value <= {"_unknown_": 0.12, "_silence_": 0.02}[word]
    for path in (corpora / "noise").glob("*.flac"):
        assert not any(each.word for each in Recognizer(scored.rom).recognize_file(path))
    assert evaluate(scored.rom, corpora / "sounds" / "test").streams.false_accepts().count <= 2


@pytest.mark.parametrize("name", DISTURBANCES)
def test_words_stay_right_in_a_disturbed_room(corpora, name):
    assert kept_right(Rom.load("english"), name, every=5) >= 0.9


@pytest.mark.slow
def test_three_takes_by_build_and_by_enrolment(corpora):
    enrolled, classic, built = [], [], []
    for rounds in numbered_takes(load_corpus(corpora / "arabic/test.csv")).values():
        given, rest = (list(chain(*part)) for part in (rounds[:3], rounds[3:]))
        enrolled.append(evaluate(enroll("starting", given).rom, rest).accuracy.value)
        classic.append(evaluate(build(given, classic=True).rom, rest).accuracy.value)
        built.append(evaluate(build(given).rom, rest).accuracy.value)
    assert np.mean(enrolled) >= 0.96
    assert np.mean(built) >= max(np.mean(classic), 0.97)
    assert min(built) >= 0.93


def test_speakers_that_the_starting_zones_heard_give_no_estimate(corpora):
    clips = [
        clip for clip in load_corpus(corpora / "arabic/train.csv") if clip.word in ("yes", "no")
    ][::6]
    assert build(clips).estimate is None


def test_quantisation_costs_at_most_half_a_point(corpora):
    start, rng = Rom.load_starting(), np.random.default_rng(0)
    takes, _ = read_takes(load_corpus(corpora / "commands/train.csv"), Recognizer(start))
    words, labels = np.unique([take.clip.word for take in takes], return_inverse=True)
    patterns, held = (
        patterns_of(take.utterance for take in takes),
        np.array([t.clip.speaker < "8" for t in takes]),
    )
    batches = Sampler(Examples(patterns[~held], labels[~held], labels[~held]), rng)
    network = Network.random(layers.INPUTS, quantisation.shape_with(30), rng)
    rom = replace(start, words=tuple(words), zones=quantisation.encode(network, patterns))
    rom = cluster_words(
        rom, matching.quantise(rom, patterns[~held]), labels[~held], 4, Clustering(), 0
    )
    rom = refine(rom, network, batches, Recipe(1500), rng)
    sample = batches.draw(1500)[0]
    whole = matching.quantise(
        replace(rom, zones=quantisation.encode(network, sample)), patterns[held]
    )
    floats = matching.from_cells(
        run_plain(
            network.folded(quantisation.inputs_of(sample)), quantisation.inputs_of(patterns[held])
        )[-1]
        > 0
    )
    in_floats, in_bytes = (
        np.mean(matching.word_distances(rom, bits).argmin(axis=1) == labels[held])
        for bits in (floats, whole)
    )
    assert in_floats > 0.8
    assert in_bytes >= in_floats - 0.005


@pytest.mark.parametrize("under_the_words", [False, True])
def test_a_long_stream_gives_each_word_once(corpora, under_the_words):
    recognizer, rng = Recognizer(Rom.load("arabic")), np.random.default_rng(0)
    clips = load_corpus(corpora / "arabic/test.csv")
    room = read_audio(corpora / "noise/boiler.flac").samples[60 * 16000 :]
    room = (room - room.mean()) / room.std() * 60
    spans, found, at = [], [], 0
    for clip in clips:
        word, gap = read_audio(clip.path).samples, rng.integers(8000, 32000)
        part = room[rng.integers(len(room) - 48000) :][: gap + len(word)].copy()
        part[gap:] = part[gap:] * under_the_words + word
        found += recognizer.feed(part.clip(-32768, 32767).astype(np.int16))
        spans.append(((at + gap) / 16000, (at := at + len(part)) / 16000))
    found += recognizer.flush()
    heard = [
        [each for each in found if each.start < end and each.end > start] for start, end in spans
    ]
    accuracy = np.mean(
        [
            bool(each) and best_of(each).nearest == clip.word
            for each, clip in zip(heard, clips, strict=True)
        ]
    )
    assert np.mean([len(each) == 1 for each in heard]) >= 0.98
    assert accuracy >= evaluate(recognizer.rom, clips).accuracy.value - 0.02


def test_adaptation_removes_errors(corpora):
    """With the classic ROM, whose errors are many enough to count from one take of each speaker."""
    rom, before, after = build(corpora / "arabic/train.csv", classic=True).rom, 0, 0
    for given, *others in numbered_takes(load_corpus(corpora / "arabic/test.csv")).values():
        before += evaluate(rom, list(chain(*others))).confusions.total()
        after += evaluate(adapt(rom, given).rom, list(chain(*others))).confusions.total()
    assert after <= 0.8 * before
