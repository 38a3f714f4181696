from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popword import PopwordError, Recognizer, matching
from popword.rom.format import Settings, Template, pack_bits, unpack_bits
from support import WORDS, say

costs = st.builds(
    Settings,
    step_cost=st.sampled_from([0, 1, 2, 9, 255]),
    skip_cost=st.sampled_from([0, 5, 14, 255]),
)
seeds = st.integers(0, 2**32 - 1)


def related_bits(seed, count, around=None):
    rng = np.random.default_rng(seed)
    base = rng.integers(1 << 14, size=30) if around is None else around
    flips = matching.from_cells(rng.random((count, 30, 14)) < rng.random((count, 1, 1)) / 2)
    return np.array([np.roll(base, rng.integers(-5, 6)) for _ in range(count)], np.uint16) ^ flips


def full_matrix_dtw(a, b, settings):
    total = np.full((31, 31), np.inf)
    for skipped in range(4):
        total[0, skipped] = total[skipped, 0] = skipped * settings.skip_cost
    for i, j in np.ndindex(30, 30):
        if abs(i - j) <= 4:
            cost = int(a[i] ^ b[j]).bit_count()
            sideways = min(total[i, j + 1], total[i + 1, j]) + cost + settings.step_cost
            total[i + 1, j + 1] = min(sideways, total[i, j] + 2 * cost)
    return min(min(total[30, 30 - k], total[30 - k, 30]) + k * settings.skip_cost for k in range(4))


@given(seeds, costs, st.booleans())
def test_distances_equal_a_full_matrix_dtw(seed, settings, portable):
    bits = related_bits(seed, 5)
    expected = [[full_matrix_dtw(a, b, settings) for b in bits[2:]] for a in bits[:2]]
    assert matching.distances(bits[:2], bits[2:], settings, portable=portable).tolist() == expected


def test_threads_and_simd_agree_with_the_portable_code():
    bits = related_bits(0, 1001)
    fast = matching.distances(bits, bits, Settings())
    assert (fast == fast.T).all()
    assert (fast[::9] == matching.distances(bits[::9], bits, Settings(), portable=True)).all()


@given(seeds, costs)
def test_a_path_costs_exactly_its_distance(seed, settings):
    a, b = related_bits(seed, 2)
    path = matching.paths([a], [b], [0, 0], settings)[0].astype(int)
    i, j, weight = path[path[:, 2] > 0].T
    skipped = 60 - weight.sum()
    cost = weight @ np.bitwise_count(a[i] ^ b[j]) + (weight == 1).sum() * settings.step_cost
    assert cost + skipped * settings.skip_cost == matching.distances([a], [b], settings)[0, 0]


@given(seeds, st.sampled_from(WORDS))
def test_early_abandoning_gives_the_answer_of_a_full_search(rom, seed, word):
    rng, (heard,) = np.random.default_rng(seed), Recognizer(rom).recognize(say(word))
    templates = tuple(
        Template(int(rng.integers(5)), int(rng.integers(60)), 200, pack_bits(bits))
        for bits in related_bits(seed, 30, heard.bits)
    )
    other = replace(rom, templates=templates)
    (result,) = Recognizer(other).recognize(say(word))
    by_word = matching.word_distances(other, [heard.bits])[0]
    assert [result.distance, result.runner_up_distance] == sorted(by_word)[:2]
    assert by_word[rom.words.index(result.nearest)] == result.distance
    assert by_word[rom.words.index(result.runner_up)] == result.runner_up_distance


@given(seeds)
def test_a_template_packs_into_53_bytes(seed):
    (bits,) = related_bits(seed, 1)
    assert len(pack_bits(bits)) == 53
    assert (unpack_bits(pack_bits(bits)) == bits).all()


@pytest.mark.parametrize(
    "bad",
    [np.zeros((2, 29), int), np.zeros((2, 30)), np.full((1, 30), 1 << 14), np.full((1, 30), -1)],
)
def test_bits_that_the_engine_would_misread_are_refused(bad):
    with pytest.raises(PopwordError):
        matching.distances(bad, bad, Settings())
