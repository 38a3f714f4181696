"""Counts with their 95% confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_Z_95 = 1.96


@dataclass(frozen=True)
class Rate:
    """A share of clips, with its 95% confidence interval."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / max(self.total, 1)

    @classmethod
    def of(cls, hits: Sequence[bool], speakers: Sequence[str]) -> "Rate":
        """Wilson's interval, widened where a speaker's clips tend to fail together."""
        count, total = sum(map(bool, hits)), len(hits)
        if not total:
            return cls(0, 0, 0, 1)
        share, effective = count / total, float(total)
        groups = np.unique(speakers, return_inverse=True)[1]
        excess = np.bincount(groups, np.array(hits) - share)
        if len(excess) > 1 and (variance := excess @ excess * len(excess) / (len(excess) - 1)):
            effective = min(effective, float(share * (1 - share) * total**2 / variance))
        pull = _Z_95**2 / effective
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
        return cls(count, total, float(low), float(high))

    def __str__(self) -> str:
        interval = f"{100 * self.low:.1f} to {100 * self.high:.1f}"
        return f"{self.value:.1%} ({self.count} of {self.total}; 95% interval {interval})"

    def to_json(self) -> dict[str, float]:
        return {"value": self.value, **vars(self)}


@dataclass(frozen=True)
class Hourly:
    """Events an hour, with Poisson's exact 95% interval."""

    count: int
    hours: float

    @property
    def value(self) -> float:
        return self.count / self.hours

    @property
    def interval(self) -> tuple[float, float]:
        from scipy.special import gammaincinv  # slow to import, and only this needs it

        low = gammaincinv(self.count, 0.025) if self.count else 0
        return float(low / self.hours), float(gammaincinv(self.count + 1, 0.975) / self.hours)

    def __str__(self) -> str:
        interval = "95% interval {:.2f} to {:.2f}".format(*self.interval)
        return f"{self.value:.2f} an hour ({self.count} in {self.hours:.3g} h; {interval})"

    def to_json(self) -> dict[str, float]:
        low, high = self.interval
        return {"value": self.value, **vars(self), "low": low, "high": high}
