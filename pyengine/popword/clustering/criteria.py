"""The paper's section 3.5: L_q, M_pq, and the criteria FA, FB and FC."""

import re

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword.errors import PopwordError

Matrix = NDArray[np.float64]
Partition = NDArray[np.int64]

DEFAULT_CRITERION = "FB22"  # the best in docs/papers/clustering.md's cross-validation
ORDERS = (1, 2, np.inf)


def as_matrix(distances: ArrayLike) -> Matrix:
    """Square, finite and not negative. It need not be symmetric; its diagonal is ignored."""
    matrix = np.array(distances, np.float64, order="C")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise PopwordError("a distance matrix is square and not empty")
    np.fill_diagonal(matrix, 0)
    if not 0 <= matrix.min() <= matrix.max() < np.inf:
        raise PopwordError("distances must be finite and not negative")
    return matrix


def transposed(matrix: Matrix) -> Matrix:
    """With contiguous rows, and at no cost in memory where the matrix is symmetric."""
    return matrix if np.array_equal(matrix, matrix.T) else np.ascontiguousarray(matrix.T)


def spread(distances: ArrayLike, members: ArrayLike, q: float) -> NDArray[np.float64]:
    """L_q of each member: its mean, rms or largest distance to the others. Alone, it has 0."""
    if q not in ORDERS:
        raise PopwordError("q is 1, 2 or infinity")
    indices = np.asarray(members)
    within = as_matrix(np.asarray(distances)[np.ix_(indices, indices)])
    if q == np.inf:
        return within.max(axis=1)
    return ((within**q).sum(axis=1) / max(len(within) - 1, 1)) ** (1 / q)


def homogeneity(distances: ArrayLike, members: ArrayLike, p: int, q: float) -> float:
    """M_pq: the least (p = 1), mean (2) or largest (3) L_q of a cluster."""
    if p not in (1, 2, 3):
        raise PopwordError("p is 1, 2 or 3")
    return float((np.min, np.mean, np.max)[p - 1](spread(distances, members, q)))


def parse_criterion(criterion: str) -> NDArray[np.float64]:
    """How often each term occurs in a sum such as "FB11+FB1inf", by [family, p, q]."""
    weights = np.zeros((3, 3, 3))
    for term in criterion.upper().split("+"):
        parts = re.fullmatch(r"F([ABC])([123])(1|2|INF|∞)", term.strip())
        if not parts:
            raise PopwordError(
                f"{criterion!r} is no criterion: write FA, FB or FC, then p (1, 2, 3), "
                "then q (1, 2, inf), as in FB11+FB1inf"
            )
        weights["ABC".index(parts[1]), int(parts[2]) - 1, {"1": 0, "2": 1}.get(parts[3], 2)] += 1
    return weights


def criterion_value(
    distances: ArrayLike, partition: ArrayLike, criterion: str = DEFAULT_CRITERION
) -> float:
    """F of a partition."""
    weights, labels = parse_criterion(criterion), np.asarray(partition)
    total = 0.0
    for cluster in np.unique(labels):
        members = np.flatnonzero(labels == cluster)
        factors = 1, len(members) - 1, len(members) * (len(members) - 1)
        for family, p, q in np.argwhere(weights):
            metric = homogeneity(distances, members, p + 1, ORDERS[q])
            total += weights[family, p, q] * factors[family] * metric
    return total
