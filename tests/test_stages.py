"""The stages of format 4, each against a plain reading of docs/rom-format.md."""

from dataclasses import replace

import numpy as np
import pytest

from popword import Recognizer, Rom, RomError, spotting
from popword.rom.causal_layers import Kind, Layer, dense_bytes, depthwise_bytes
from popword.rom.phrases import ENDS_WORD, GROUP_STATES, ZERO_GAIN, term_inputs
from popword.runtime.cached_features import CachedFeatures
from popword.runtime.examining import ANY_GAIN, ROW_INPUTS, SUMMARY_INPUTS, Examiner
from popword.runtime.replaying import ROW_HEAD, codes_of, record_energies
from support import chatter, noise, pcm, spoken, tight, typed_rom

GATED = 65535


def dense(content, at, inputs, units):
    """A layer's outputs before they are limited, and where the layer ends."""
    count = inputs.shape[-1] * units
    weights = np.frombuffer(content, np.uint8, count, at).reshape(-1, units).astype(int) - 128
    heads = np.frombuffer(content, "<i2", units, at + count).astype(int)
    return (inputs @ weights >> (heads & 15)) + (heads >> 4), at + count + 2 * units


@pytest.fixture(scope="module")
def heard():
    rom = typed_rom("small", "lights on")
    audio = pcm(chatter(1), tight("lights on"), chatter(1), tight("lights off"), chatter(1))
    rows = CachedFeatures(Recognizer(rom), [audio]).rows
    return rom, rows[codes_of(rows) != GATED]


def random_encoder(span, stride, rng):
    layers, zones, units = [], b"\0", 16

    def add(layer, inputs):
        nonlocal zones
        layers.append(layer._replace(offset=len(zones)))
        if layer.kind == Kind.BLOCK:
            zones += depthwise_bytes(rng.integers(-40, 40, (3, units)), rng.integers(0, 9, units))
        weights = rng.integers(-60, 60, (inputs, layer.width))
        zones += dense_bytes(weights, np.full(layer.width, 8), np.full(layer.width, 60))

    add(Layer(Kind.INPUT, span, stride, 1, 0, units, 0), span * 29)
    for dilation, shift in (1, 1), (3, 0):
        add(Layer(Kind.BLOCK, 3, 1, dilation, shift, units, 0), units)
    add(Layer(Kind.OUTPUT, 1, 1, 1, 0, 24 * stride, 0), units)
    small = Rom.load("small")
    always = replace(small.spotting, opening_q4=0, staying_q4=0)
    return replace(small, layers=tuple(layers), zones=zones, spotting=always)


@pytest.mark.parametrize(("span", "stride"), [(3, 1), (4, 2), (1, 1)])
def test_an_encoder_of_any_shape_follows_its_table(span, stride):
    rom = random_encoder(span, stride, np.random.default_rng(span))
    energies = spotting.energies(rom, pcm(chatter(1) + noise(1)), halves=2)
    inputs = spotting.normalise(energies, halves=2).astype(int)
    inputs = np.pad(inputs, ((span - 1, 0), (0, 0)), "edge")
    windows = np.array([inputs[at : at + span].ravel() for at in range(0, 50, stride)])
    first, *blocks, last = rom.layers
    trunk = dense(rom.zones, first.offset, windows, first.width)[0].clip(0, 255)
    for block in blocks:
        taps = np.frombuffer(rom.zones, np.int8, 4 * block.width, block.offset).reshape(-1, 4)
        earlier = (np.arange(len(trunk))[:, None] - block.dilation * np.array([2, 1, 0])).clip(0)
        mixed = (trunk[earlier] * taps[:, :3].T).sum(axis=1) >> 6
        branch = (mixed + 4 * taps[:, 3].astype(int)).clip(0, 255)
        added = dense(rom.zones, block.offset + taps.size, branch, block.width)[0]
        trunk = ((trunk >> block.shift) + added).clip(0, 255)
    expected = dense(rom.zones, last.offset, trunk, last.width)[0].clip(0, 255).reshape(50, 24)
    assert len(np.unique(expected)) > 50
    rows = record_energies(Recognizer(Rom.from_bytes(rom.image)), energies)
    assert (rows[:, ROW_HEAD:] == expected).all()


@pytest.mark.parametrize(
    ("at", "change", "cause"),
    [
        (1, {"kind": 9}, "newer format"),
        (0, {"stride": 3}, "newer format"),
        (1, {"dilation": 17}, "malformed"),
        (2, {"offset": 2**32 - 1}, "malformed"),
        (-1, {"width": 20}, "malformed"),
    ],
)
def test_a_table_that_the_engine_cannot_run_is_refused(at, change, cause):
    layers = list((rom := Rom.load("small")).layers)
    layers[at] = layers[at]._replace(**change)
    with pytest.raises(RomError, match=cause):
        Rom.from_bytes(replace(rom, layers=tuple(layers)).image)


def specified_ends(rom, phrase, embeddings):
    """The evidence of the path in the last state, and its first frame, after each frame."""
    rules, size = rom.rules, (embeddings.shape[1] + 2) * GROUP_STATES
    groups = range(0, len(phrase.layer), size)
    scores = np.hstack([dense(phrase.layer, at, embeddings, GROUP_STATES)[0] for at in groups])
    word_ends = {3 * at + 2 for at, each in enumerate(phrase.sounds) if each >= ENDS_WORD}

    def staying(state, score, age):
        gain = score - rules.stay_cost
        gain = -rules.entry_cost if gain > 0 and age >= 6 + 4 * (state + 1) else gain
        return max(gain, -rules.gap_cost) if state in word_ends else gain

    paths = [none := (-(10**6), 0)] * phrase.states
    for now, row in enumerate((scores.clip(0, 255) - ZERO_GAIN).tolist()):
        before, entered = (0, now), none
        for state, (score, last) in enumerate(zip(row, paths, strict=False)):
            gain = score - rules.entry_cost
            ways = [
                (last[0] + staying(state, score, now - last[1]), last[1]),
                (before[0] + gain, before[1]),
                (entered[0] + gain - rom.spotting.step_cost, entered[1]),
            ]
            best = max(ways, key=lambda way: way[0])
            paths[state] = best if best[0] >= -2 * rules.beam else none
            before, entered = last, ways[1]
        yield paths[-1]


def test_the_search_gives_the_specified_candidates(heard):
    rom, rows = heard
    expected, waiting, before = [], None, -(10**6)
    ends = specified_ends(rom, rom.phrases[0], rows[:, ROW_HEAD:].astype(int))
    for now, (evidence, start) in enumerate(ends):
        if evidence > before and (not waiting or evidence > waiting[2]):
            waiting = now + 1, now + 1 - start, evidence
        if waiting and now + 1 - waiting[0] == rom.spotting.wake_wait:
            expected, waiting = [*expected, waiting], None
        before = evidence
    found = Examiner(Recognizer(rom), rom.phrases[0], True, ANY_GAIN).findings(rows)
    assert len(expected) > 2 and found["evidence"].max() > 500
    assert found[["end", "frames", "evidence"]].tolist() == expected


def test_the_verifier_and_a_term_give_the_specified_distances(heard):
    (rom, rows), rng = heard, np.random.default_rng(0)
    count = len(rom.phrases[0].sounds) * term_inputs(rows.shape[1] - ROW_HEAD)
    term = dense_bytes(rng.integers(-127, 127, (count, 1)), np.array([13]), np.array([5]))
    examiner = Examiner(Recognizer(rom), rom.phrases[0]._replace(term=term), True, ANY_GAIN)
    found = examiner.findings(rows)
    summaries, numbers = (each.astype(int) for each in examiner.measure(rows, found))
    units, at = dense(rom.verifier, 3, numbers[..., :ROW_INPUTS], rom.verifier[0])
    padded = np.pad(units.clip(0, 255), ((0, 0), (1, 1), (0, 0)))
    beside = np.concatenate([padded[:, 2:], padded[:, 1:-1], padded[:, :-2]], axis=-1)
    mixed, at = dense(rom.verifier, at, beside, rom.verifier[1])
    mixed = mixed.clip(0, 255)
    means = mixed.sum(axis=1) * (2**16 // mixed.shape[1]) + 2**15 >> 16
    pooled = np.c_[means, mixed.max(axis=1), summaries]
    judged, at = dense(rom.verifier, at, pooled, rom.verifier[2])
    last, at = dense(rom.verifier, at, judged.clip(0, 255), 1)
    own = dense(term, 0, numbers.reshape(len(found), -1) - 128, 1)[0]
    assert (at, summaries.shape[1]) == (len(rom.verifier), SUMMARY_INPUTS)
    assert len(np.unique(found["distance"])) > 2 and own.std() > 0
    assert found["distance"].tolist() == (last + own)[:, 0].clip(0, 255).tolist()


def test_the_rows_measure_the_frames_that_the_search_found(heard):
    rom, rows = heard
    examiner = Examiner(Recognizer(rom), rom.phrases[0], True)
    best = np.sort(examiner.findings(rows), order="distance")[:1]
    (own,) = examiner.measure(rows, best)[1].astype(float)
    frames = (2 ** (own[:, 6:9].ravel() / 16) - 1) / 2
    assert frames.sum() == pytest.approx(best["frames"][0], rel=0.05)
    embeddings = rows[best["end"][0] - best["frames"][0] : best["end"][0], ROW_HEAD:]
    means = own[:, ROW_INPUTS:].reshape(len(frames), -1)
    assert frames @ means / frames.sum() == pytest.approx(embeddings.mean(axis=0), abs=5)
    assert own[:, :3].mean() > ZERO_GAIN + 16


def test_the_gate_lets_through_what_came_just_before_it_opened():
    rom, audio = typed_rom("small"), pcm(noise(3, 3), spoken("brighter", pause=0))
    late = replace(rom, rules=replace(rom.rules, look_back=0))
    shut = [
        codes_of(CachedFeatures(Recognizer(each), [audio]).rows) == GATED for each in (rom, late)
    ]
    first, later = (60 + each[60:].argmin() for each in shut)
    assert later >= 150 and later - first == rom.rules.look_back
    assert len(shut[0]) == len(shut[1])
