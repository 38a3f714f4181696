"""CEX: move elements between clusters for as long as that lowers the criterion.

Each element keeps the sum, the sum of squares and the two largest of its distances within its
cluster. One pass over these prices an element's transfer to every other cluster.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from popword.clustering.criteria import (
    DEFAULT_CRITERION,
    Matrix,
    Partition,
    as_matrix,
    parse_criterion,
    transposed,
)
from popword.errors import PopwordError

SUM, SQUARES, LARGEST, SECOND = range(4)
_TOLERANCE = 1e-11  # of F: rounding must not make a transfer and its reverse both look better


@njit(cache=True, nogil=True, inline="always")
def _include(tallies: Matrix, row: int, distance: float) -> None:
    tallies[row, SUM] += distance
    tallies[row, SQUARES] += distance * distance
    tallies[row, SECOND] = max(tallies[row, SECOND], min(tallies[row, LARGEST], distance))
    tallies[row, LARGEST] = max(tallies[row, LARGEST], distance)


@njit(cache=True, nogil=True)
def _recount(tallies: Matrix, matrix: Matrix, labels: Partition, element: int) -> None:
    tallies[element] = 0
    for other in range(len(labels)):
        if labels[other] == labels[element]:
            _include(tallies, element, matrix[element, other])


@njit(cache=True, nogil=True, inline="always")
def _record(
    metrics: Matrix, cluster: int, others: int, total: float, squares: float, largest: float
) -> None:
    """Fold one member's three L_q into its cluster's least, sum and largest."""
    share = 1 / max(others, 1)
    for q, value in enumerate((total * share, np.sqrt(max(squares, 0.0) * share), largest)):
        metrics[cluster, 0, q] = min(metrics[cluster, 0, q], value)
        metrics[cluster, 1, q] += value
        metrics[cluster, 2, q] = max(metrics[cluster, 2, q], value)


@njit(cache=True, nogil=True)
def _terms(
    matrix: Matrix,
    columns: Matrix,
    tallies: Matrix,
    labels: Partition,
    sizes: Partition,
    weights: Matrix,
    moved: int,
) -> Matrix:
    """Each cluster's term of F once `moved` has left its own and joined the others (-1: as is)."""
    source = labels[moved] if moved >= 0 else -1
    metrics = np.zeros((len(sizes), 3, 3))
    metrics[:, 0] = np.inf
    joined = np.zeros((len(sizes), 4))
    for i, cluster in enumerate(labels):
        total, squares, largest = tallies[i, SUM], tallies[i, SQUARES], tallies[i, LARGEST]
        others = sizes[cluster] - 1
        if i == moved:
            continue
        if moved >= 0:
            distance = columns[moved, i]
            sign = -1 if cluster == source else 1
            total += sign * distance
            squares += sign * distance * distance
            others += sign
            leaves = sign < 0 and distance == largest
            largest = tallies[i, SECOND] if leaves else max(largest, distance)
            _include(joined, cluster, matrix[moved, i])
        _record(metrics, cluster, others, total, squares, largest)

    terms = np.zeros(len(sizes))
    for cluster, size in enumerate(sizes):
        if cluster == source:
            size -= 1
        elif moved >= 0:
            own = joined[cluster]
            _record(metrics, cluster, size, own[SUM], own[SQUARES], own[LARGEST])
            size += 1
        for p in range(3):
            for q in range(3):
                factor = weights[0, p, q] + (size - 1) * (
                    weights[1, p, q] + size * weights[2, p, q]
                )
                if size > 1:
                    terms[cluster] += factor * metrics[cluster, p, q] / (size if p == 1 else 1)
    return terms


@njit(cache=True, nogil=True)
def _transfer(
    matrix: Matrix, columns: Matrix, tallies: Matrix, labels: Partition, moved: int, target: int
) -> None:
    source = labels[moved]
    labels[moved] = target
    for i, cluster in enumerate(labels):
        distance = columns[moved, i]
        if i == moved or (cluster == source and distance >= tallies[i, SECOND] and distance > 0):
            _recount(tallies, matrix, labels, i)
        elif cluster == source:
            tallies[i, SUM] -= distance
            tallies[i, SQUARES] -= distance * distance
        elif cluster == target:
            _include(tallies, i, distance)


@njit(cache=True, nogil=True)
def _sweep(
    matrix: Matrix, columns: Matrix, labels: Partition, sizes: Partition, weights: Matrix
) -> tuple[int, float]:
    """Offer each element its best transfer once. Returns how many took it, and F before."""
    tallies = np.zeros((len(labels), 4))
    for element in range(len(labels)):
        _recount(tallies, matrix, labels, element)
    terms = _terms(matrix, columns, tallies, labels, sizes, weights, int(np.int64(-1)))
    before, transfers = terms.sum(), 0
    for element in range(len(labels)):
        source = target = labels[element]
        if sizes[source] == 1:
            continue
        after = _terms(matrix, columns, tallies, labels, sizes, weights, element)
        best = terms[source] - after[source] - _TOLERANCE * before
        for cluster in range(len(sizes)):
            if cluster != source and after[cluster] - terms[cluster] < best:
                best, target = after[cluster] - terms[cluster], cluster
        if target != source:
            _transfer(matrix, columns, tallies, labels, element, target)
            terms[source], terms[target] = after[source], after[target]
            sizes[source] -= 1
            sizes[target] += 1
            transfers += 1
    return transfers, before


def cex(
    distances: ArrayLike,
    clusters: int,
    criterion: str = DEFAULT_CRITERION,
    seed: int = 0,
    start: ArrayLike | None = None,
) -> Partition:
    """A partition into `clusters` non-empty clusters that no single transfer improves.

    It begins from `start`, or else from a random partition into equal clusters.
    """
    matrix, weights = as_matrix(distances), parse_criterion(criterion)
    if not 1 <= clusters <= len(matrix):
        raise PopwordError(f"cannot make {clusters} clusters of {len(matrix)} elements")
    if start is None:
        start = np.random.default_rng(seed).permutation(len(matrix)) % clusters
    labels = np.array(start, np.int64)
    if labels.shape != (len(matrix),) or set(labels) != set(range(clusters)):
        raise PopwordError("the first partition must put every element in a cluster, and use all")
    columns, sizes = transposed(matrix), np.bincount(labels)
    previous = np.inf
    while True:
        transfers, value = _sweep(matrix, columns, labels, sizes, weights)
        if not transfers or value >= previous:  # F is counted afresh, so rounding cannot cycle
            return labels
        previous = value
