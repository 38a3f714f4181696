"""CTh and UWA: take out one cluster after another, each within a threshold of its centre."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from popword.clustering.criteria import Matrix, Partition, as_matrix
from popword.errors import PopwordError

Members = NDArray[np.bool_]
_Chooser = Callable[[Matrix, Members], Members]

H_CRITERIA = ("H1", "H2", "H3", "H4", "H5", "H6")
_MAX_THRESHOLDS = 1024


@njit(cache=True, nogil=True)
def _candidate_metrics(columns: Matrix, near: Members) -> Matrix:
    """M_11, M_1inf and M_21 of each row of `near`."""
    count = len(near)
    metrics = np.zeros((3, count))
    for centre in range(count):
        total, largest = np.zeros(count), np.zeros(count)
        members = np.flatnonzero(near[centre])
        for member in members:
            column = columns[member]
            for i in range(count):
                total[i] += column[i]
                largest[i] = max(largest[i], column[i])
        least_total, least_largest, all_totals = np.inf, np.inf, 0.0
        for member in members:
            least_total = min(least_total, total[member])
            least_largest = min(least_largest, largest[member])
            all_totals += total[member]
        others = max(len(members) - 1, 1)
        metrics[0, centre] = least_total / others
        metrics[1, centre] = least_largest
        metrics[2, centre] = all_totals / (others * len(members))
    return metrics


def _choose_uwa(matrix: Matrix, near: Members) -> Members:
    members, tried = np.ones(len(matrix), bool), set()
    while True:
        inside = np.flatnonzero(members)
        centre = inside[matrix[np.ix_(inside, inside)].max(axis=1).argmin()]
        if centre in tried:  # stable, or going round in a circle
            return members
        tried.add(centre)
        members = near[centre]


def _chooser(name: str) -> _Chooser:
    if name.upper() == "UWA":
        return _choose_uwa
    if name.upper() not in H_CRITERIA:
        raise PopwordError(f"{name!r} is no criterion for CTh: choose from H1 to H6")

    def choose(matrix: Matrix, near: Members) -> Members:
        m11, m1inf, m21 = _candidate_metrics(np.ascontiguousarray(matrix.T), near)
        size = near.sum(axis=1)
        scores = m11 + m1inf, (m11 + m1inf) / size, 1 / size, m11, m1inf, m21
        return near[scores[H_CRITERIA.index(name.upper())].argmin()]

    return choose


def _near(matrix: Matrix, threshold: float) -> Members:
    return (matrix < threshold) | np.eye(len(matrix), dtype=bool)


def _clusters(matrix: Matrix, threshold: float, choose: _Chooser) -> Iterator[Partition]:
    left = np.arange(len(matrix))
    while len(left):
        taken = choose(matrix, _near(matrix, threshold))
        yield left[taken]
        left, matrix = left[~taken], matrix[np.ix_(~taken, ~taken)]


def _as_partition(clusters: list[Partition]) -> Partition:
    labels = np.empty(sum(map(len, clusters)), np.int64)
    for label, members in enumerate(clusters):
        labels[members] = label
    return labels


def cth(distances: ArrayLike, threshold: float, criterion: str = "H1") -> Partition:
    """Of all the clusters nearer than `threshold` to one element, take the one of least H."""
    return _as_partition(list(_clusters(as_matrix(distances), threshold, _chooser(criterion))))


def uwa(distances: ArrayLike, threshold: float) -> Partition:
    """Gather around the minimax centre of what remains, and re-centre until that is stable."""
    return cth(distances, threshold, "UWA")


def at_most(distances: ArrayLike, clusters: int, criterion: str = "H1") -> tuple[Partition, float]:
    """The partition and the least threshold with at most `clusters`, for H1 to H6 or "UWA".

    The count does not fall steadily as the threshold grows, so each distinct distance is tried
    in turn; past 1,024 of them, that many evenly spaced in rank.
    """
    matrix, choose = as_matrix(distances), _chooser(criterion)
    if clusters < 1:
        raise PopwordError("there must be at least one cluster")
    values = np.unique(matrix)
    ranks = np.linspace(0, len(values) - 1, min(len(values), _MAX_THRESHOLDS)).round().astype(int)
    for threshold in np.nextafter(values[ranks], np.inf):
        largest_sizes = np.sort(_near(matrix, threshold).sum(axis=1))[-clusters:]
        if largest_sizes.sum() < len(matrix):
            continue
        found = list(islice(_clusters(matrix, threshold, choose), clusters))
        if sum(map(len, found)) == len(matrix):
            break
    return _as_partition(found), float(threshold)
