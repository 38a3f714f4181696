"""Against brute force, written straight from the paper's formulas."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popword import PopwordError, clustering

Q = {"1": 1, "2": 2, "inf": np.inf}
TERMS = [f"F{family}{p}{q}" for family, p, q in product("ABC", "123", Q)]


@st.composite
def matrices(draw):
    """Whole numbers with ties, or fractions; symmetric or not."""
    rng, size = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(1, 11))
    matrix = rng.integers(0, 6, (size, size)) if draw(st.booleans()) else rng.random((size, size))
    matrix = matrix + matrix.T if draw(st.booleans()) else matrix
    return matrix * (1 - np.eye(size))


def l_q(d, i, cluster, q):
    others = [d[i, j] for j in cluster if j != i] or [0]
    return max(others) if q == np.inf else (sum(x**q for x in others) / len(others)) ** (1 / q)


def m_pq(d, cluster, p, q):
    values = [l_q(d, i, cluster, q) for i in cluster]
    return (min(values), sum(values) / len(values), max(values))[p - 1]


def clusters_of(partition):
    return [np.flatnonzero(partition == k).tolist() for k in range(partition.max() + 1)]


def f_of(d, partition, criterion):
    return sum(
        m_pq(d, c, int(term[2]), Q[term[3:]])
        * {"A": 1, "B": len(c) - 1, "C": len(c) * (len(c) - 1)}[term[1]]
        for term in criterion.split("+")
        for c in clusters_of(partition)
    )


def h_of(d, cluster, name):
    m11, m1inf, n = m_pq(d, cluster, 1, 1), m_pq(d, cluster, 1, np.inf), len(cluster)
    return [m11 + m1inf, (m11 + m1inf) / n, 1 / n, m11, m1inf, m_pq(d, cluster, 2, 1)][
        int(name[1]) - 1
    ]


@pytest.mark.parametrize("criterion", [*TERMS, "FB11+FB1inf", "FA32+FC2inf+FB12"])
@given(matrices(), st.integers(1, 4), st.integers(0, 99))
def test_cex_ends_where_no_single_transfer_lowers_f(criterion, d, count, seed):
    count = min(count, len(d))
    partition = clustering.cex(d, count, criterion, seed)
    assert set(partition) == set(range(count))
    value = f_of(d, partition, criterion)
    assert clustering.criterion_value(d, partition, criterion) == pytest.approx(value)
    for element, target in product(range(len(d)), range(count)):
        moved = partition.copy()
        moved[element] = target
        assert len(set(moved)) < count or f_of(d, moved, criterion) >= value - 1e-6


@pytest.mark.parametrize("name", ["H1", "H2", "H3", "H4", "H5", "H6"])
@given(matrices(), st.floats(0, 1.1))
def test_cth_takes_out_the_candidate_of_least_h(name, d, share):
    threshold, left = share * d.max(), list(range(len(d)))
    for cluster in clusters_of(clustering.cth(d, threshold, name)):
        candidates = [[j for j in left if d[i, j] < threshold or i == j] for i in left]
        assert cluster in candidates
        assert h_of(d, cluster, name) == pytest.approx(
            min(h_of(d, each, name) for each in candidates)
        )
        left = [each for each in left if each not in cluster]
    assert not left


@given(matrices(), st.floats(0, 1.1))
def test_uwa_recentres_on_the_minimax_until_it_is_stable(d, share):
    threshold, left = share * d.max(), list(range(len(d)))
    for cluster in clusters_of(clustering.uwa(d, threshold)):
        members, centres = left, []
        while (
            centre := min(members, key=lambda i, among=members: l_q(d, i, among, np.inf))
        ) not in centres:
            centres.append(centre)
            members = [j for j in left if d[centre, j] < threshold or j == centre]
        assert cluster == members
        left = [each for each in left if each not in cluster]


@given(matrices(), st.integers(1, 4), st.sampled_from(["H1", "H3", "H6", "UWA"]))
def test_the_search_finds_the_least_threshold_with_at_most_m_clusters(d, most, name):
    partition, threshold = clustering.at_most(d, most, name)
    thresholds = np.nextafter(np.unique(d), np.inf)
    assert threshold == min(t for t in thresholds if clustering.cth(d, t, name).max() < most)
    assert (partition == clustering.cth(d, threshold, name)).all()


@given(matrices())
def test_representatives_minimise_their_metric(d):
    members = list(range(0, len(d), 2))
    for choose, q in (clustering.minimean, 1), (clustering.minimax, np.inf):
        assert l_q(d, choose(d, members), members, q) == pytest.approx(m_pq(d, members, 1, q))


def test_the_mean_is_the_majority_of_each_bit():
    bits = np.array([[0b0111], [0b0011], [0b0101], [0b1001]], np.uint16)
    assert clustering.majority(bits, tie_break=bits[1]).tolist() == [0b0011]


@pytest.mark.parametrize(
    "arguments",
    [
        ([[0, 1]], 1),
        ([[0, -1], [1, 0]], 1),
        ([[0, np.nan], [1, 0]], 1),
        ([[0]], 2),
        ([[0]], 1, "FD11"),
    ],
)
def test_bad_input_is_refused(arguments):
    with pytest.raises(PopwordError):
        clustering.cex(*arguments)
