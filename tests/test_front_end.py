"""The C filterbank, pattern and zones against floating-point oracles."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from popword import Recognizer, RomError, matching
from popword.building.filters import headroom, log_spaced_bands, transfer_function
from popword.building.isolated import quantisation
from popword.building.isolated.front_ends import classic_front_end, learned_front_end
from popword.rom.format import PATTERN
from popword.runtime.tracing import trace
from support import WORDS, pcm, say

FRONTS = classic_front_end(), learned_front_end()
TIME = np.arange(8000) / 16000
seeds = st.integers(0, 2**32 - 1)


def energies(front, samples):
    return trace(Recognizer(front), samples).frames["energy"].astype(float)


def filtered_energies(front, samples):
    """Each band's rectified output by scipy, at the band's own rate."""
    columns = []
    for band in front.bands:
        output = signal.lfilter(*transfer_function(band, front.settings.preemphasis_q8), samples)
        kept = output[(1 << band.halvings) - 1 :: 1 << band.halvings]
        columns.append(
            np.abs(kept).reshape(len(samples) // 160, -1).sum(axis=1) * band.gain / 2**14
        )
    return np.transpose(columns)


def test_the_classic_bands_are_log_spaced_from_75_to_4800_hz():
    centres = [band.centre_hz for band in FRONTS[0].bands]
    assert centres == pytest.approx(np.geomspace(75, 4800, 14), rel=0.01)


@pytest.mark.parametrize("front", FRONTS)
def test_a_tone_at_a_centre_has_the_level_of_the_preemphasis_alone(front):
    for index, band in enumerate(front.bands):
        heard = energies(front, pcm(8000 * np.sin(2 * np.pi * band.centre_hz * 1.001 * TIME)))[
            20:
        ].mean(axis=0)
        _, (emphasis,) = signal.freqz(
            [1, -front.settings.preemphasis_q8 / 256], worN=[band.centre_hz], fs=16000
        )
        assert heard.argmax() == index
        assert heard[index] == pytest.approx(64 * 8000 * 2 / np.pi * abs(emphasis), rel=0.04)


@given(st.sampled_from(FRONTS), st.floats(40, 7900), st.floats(30, 32000), seeds)
def test_energies_follow_scipys_filters(front, hz, amplitude, seed):
    wave = np.sin(2 * np.pi * hz * TIME) + np.random.default_rng(seed).normal(0, 0.2, len(TIME))
    samples = pcm([0], amplitude * wave[1:])
    assert energies(front, samples) == pytest.approx(
        filtered_energies(front, samples), rel=0.005, abs=5
    )


@pytest.mark.parametrize("front", FRONTS)
def test_full_scale_squares_sweeps_and_the_worst_input_overflow_nothing(front):
    waves = [
        signal.chirp(TIME, 30, 0.5, 8000),
        *(signal.square(2 * np.pi * b.centre_hz * TIME) for b in front.bands),
    ]
    for band in front.bands:
        assert headroom(band, front.settings.preemphasis_q8) > 1
        response = signal.lfilter(
            *transfer_function(band, front.settings.preemphasis_q8), signal.unit_impulse(8000)
        )
        waves.append(np.sign(response[::-1]))
    for wave in waves:
        samples = pcm([0], 32768 * wave[1:])
        assert energies(front, samples) == pytest.approx(
            filtered_energies(front, samples), rel=0.005, abs=20
        )


def test_the_designer_refuses_filters_that_could_overflow():
    with pytest.raises(RomError, match="overflow"):
        log_spaced_bands(75, 4800, preemphasis_q8=0)


def test_an_offset_changes_nothing():
    assert (energies(FRONTS[0], say("stop") + 20000) == energies(FRONTS[0], say("stop"))).all()


@given(st.sampled_from(FRONTS), st.integers(12, 190), seeds)
def test_the_pattern_is_the_log_of_stretched_energies_over_their_mean(front, frames, seed):
    rng = np.random.default_rng(seed)
    glide = signal.chirp(
        np.arange(frames * 160), rng.uniform(0.01, 0.2), frames * 160, rng.uniform(0.01, 0.2)
    )
    heard = trace(
        Recognizer(front),
        pcm(np.zeros(4000), 3000 * glide + rng.normal(0, 900, len(glide)), np.zeros(8000)),
    )
    (word,) = heard.utterances
    rows = heard.frames["energy"][round(word.start * 100) : round(word.end * 100)]
    errors = []
    for merged in (size for size in (1, 2, 4, 8) if len(rows) % size == 0):
        held = rows.reshape(-1, merged, 14).mean(axis=1)
        cells = np.repeat(held, 30, axis=0).reshape(30, len(held), 14).mean(axis=1)
        floor = cells.mean() * front.settings.pattern_floor_q10 / 1024
        errors.append(np.abs(word.pattern["cells"] - 16 * np.log2(1 + cells / floor)).max())
    assert min(errors) < 4  # a step for the logarithm, and one or two for each 8-bit rounding
    assert word.pattern["duration"] == pytest.approx(16 * np.log2(len(rows)), abs=1)


def random_patterns(seed):
    return (
        np.random.default_rng(seed)
        .integers(0, 1 << (seed % 7 + 2), (4, PATTERN.itemsize), np.uint8)
        .view(PATTERN)[:, 0]
    )


@given(seeds)
def test_fixed_zones_compare_a_cell_with_its_band_and_frame(seed):
    patterns = random_patterns(seed)
    cells = patterns["cells"].astype(float)
    zone = (
        cells.mean(1, keepdims=True)
        + cells.mean(2, keepdims=True)
        - cells.mean((1, 2), keepdims=True)
    )
    assert (
        matching.to_cells(matching.quantise(FRONTS[0], patterns)) == (cells > zone + 1e-9)
    ).all()


@given(
    st.sampled_from([[(5, 30), (3, 14)], [(1, 14)], [(3, 10), (3, 20), (3, 14)], [(13, 14)]]), seeds
)
def test_learned_zones_match_whole_number_convolutions(shape, seed):
    rng, patterns = np.random.default_rng(seed), random_patterns(seed)
    cells = patterns["cells"].astype(np.int64)
    means = cells.sum(axis=1, keepdims=True) * quantisation.MEAN_Q8 * 546 >> 22
    durations = 2 * np.clip(patterns["duration"].astype(np.int64) - 90, -16, 16)
    centred = np.dstack([np.clip(cells - means, -128, 127), np.tile(durations[:, None], 30)])
    assert (quantisation.inputs_of(patterns) * 32 == centred).all()
    values, padding = centred + 128, 128
    image = bytes([len(shape), quantisation.MEAN_Q8])
    for span, units in shape:
        weights = rng.integers(-128, 128, (units // 2, span, values.shape[2], 2))
        padded = np.pad(values, [(0, 0), (span // 2, span // 2), (0, 0)], constant_values=padding)
        sums = sum(
            padded[:, k : k + 30] @ np.concatenate(weights[:, k], axis=1) for k in range(span)
        )
        biases, shifts = -np.median(sums, axis=(0, 1)).astype(int), rng.integers(0, 9, units)
        values, padding = np.clip(sums + biases >> shifts, 0, 255), 0
        heads = (biases * 256 + shifts).astype("<i4").reshape(-1, 2)
        image += bytes([span, units])
        image += b"".join(
            h.tobytes() + (w + 128).astype(np.uint8).tobytes()
            for h, w in zip(heads, weights, strict=True)
        )
    assert (
        matching.to_cells(matching.quantise(replace(FRONTS[1], zones=image), patterns))
        == (values > 0)
    ).all()


@given(st.sampled_from(WORDS), st.lists(st.integers(0, 20000), max_size=12))
def test_chunks_of_any_size_give_the_same_utterances(rom, word, cuts):
    (whole,) = Recognizer(rom).recognize(say(word))
    (pieced,) = Recognizer(rom).stream(np.split(say(word), sorted(cuts)))
    assert pieced == whole
    assert pieced.pattern == whole.pattern
