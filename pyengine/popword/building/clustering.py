"""A word's takes in clusters, by the methods of 1984."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from popword import clustering, matching
from popword.clustering.criteria import parse_criterion
from popword.clustering.threshold import H_CRITERIA
from popword.errors import PopwordError
from popword.rom.format import Bits, Settings

Method = Literal["cex", "cth", "uwa"]
Representative = Literal["mean", "minimean", "minimax"]

# Takes of one word that are clustered. CEX's time grows as their square, and CTh's as the cube.
_MOST_CLUSTERED = {"cex": 4000, "cth": 300, "uwa": 1000}


@dataclass(frozen=True)
class Clustering:
    """`criterion` is one such as FB11+FB1inf for CEX, or H1 to H6 for CTh."""

    method: Method = "cex"
    criterion: str | None = None
    representative: Representative = "mean"

    def __post_init__(self) -> None:
        if self.method not in _MOST_CLUSTERED:
            raise PopwordError(f"{self.method!r} is no method: choose from cex, cth, uwa")
        if self.representative not in ("mean", "minimean", "minimax"):
            raise PopwordError("a representative is the mean, minimean or minimax")
        if self.criterion and self.method == "cex":
            parse_criterion(self.criterion)
        elif self.criterion and (self.method == "uwa" or self.criterion.upper() not in H_CRITERIA):
            raise PopwordError("CTh's criteria are H1 to H6, and UWA has none")

    def partition(self, distances: NDArray[np.uint16], count: int, seed: int) -> NDArray[np.int64]:
        if self.method == "cex":
            criterion = self.criterion or clustering.DEFAULT_CRITERION
            return clustering.cex(distances, min(count, len(distances)), criterion, seed)
        criterion = "UWA" if self.method == "uwa" else self.criterion or "H1"
        return clustering.at_most(distances, count, criterion)[0]

    def represent(
        self, bits: Bits, distances: NDArray[np.uint16], partition: NDArray[np.int64]
    ) -> Bits:
        found = []
        for cluster in range(partition.max() + 1):
            members = np.flatnonzero(partition == cluster)
            choose = clustering.minimax if self.representative == "minimax" else clustering.minimean
            centre = bits[choose(distances, members)]
            mean = self.representative == "mean"
            found.append(clustering.majority(bits[members], centre) if mean else centre)
        return np.array(found)

    def templates(self, bits: Bits, count: int, settings: Settings, seed: int) -> Bits:
        """At most `count`, and no two alike."""
        chosen = np.random.default_rng(seed).permutation(len(bits))[: _MOST_CLUSTERED[self.method]]
        bits = bits[np.sort(chosen)]
        distances = matching.distances(bits, bits, settings)
        found = self.represent(bits, distances, self.partition(distances, count, seed))
        return found[np.sort(np.unique(found, axis=0, return_index=True)[1])]
