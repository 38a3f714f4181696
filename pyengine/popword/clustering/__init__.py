"""The clustering of Mokeddem, Hügli and Pellandini (1984), on any distance matrix.

A partition is an array with each element's cluster, numbered from 0.
"""

from popword.clustering.criteria import (
    DEFAULT_CRITERION,
    criterion_value,
    homogeneity,
    spread,
)
from popword.clustering.exchange import cex
from popword.clustering.representatives import majority, minimax, minimean
from popword.clustering.threshold import at_most, cth, uwa

__all__ = [
    "DEFAULT_CRITERION",
    "at_most",
    "cex",
    "criterion_value",
    "cth",
    "homogeneity",
    "majority",
    "minimax",
    "minimean",
    "spread",
    "uwa",
]
