"""What `build` hands to the maker of either kind of ROM, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from popword.building.clustering import Clustering
from popword.building.estimates import Estimate, Outlook
from popword.building.streaming.grammar.compiler import Compiled
from popword.corpus.clips import Clip, Problem
from popword.corpus.takes import Take
from popword.rom.image import Rom, SomeRom
from popword.text.pronouncing import Pronunciation
from popword.work import Progress, silent


@dataclass(frozen=True)
class BuildConfig:
    """`start` has the front end and the words, of which the first `wake_count` are wake phrases.

    `labels` has the word of each of the `takes`. Words that will join a finished ROM get only a
    `share_of_rate` of its false commands.
    """

    start: Rom
    takes: list[Take] = field(default_factory=list)
    labels: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    to_reject: list[Clip] = field(default_factory=list)
    typed: Mapping[str, Sequence[Pronunciation]] = field(default_factory=dict)
    wake_count: int = 0
    false_wakes_per_hour: float = 0
    share_of_rate: float = 1
    unusable: list[Problem] = field(default_factory=list)
    inferred: list[str] = field(default_factory=list)
    grammar: Compiled | None = None
    keep_zones: bool = False
    clustering: Clustering = Clustering()  # noqa: RUF009
    templates: int | None = None
    max_bytes: int | None = None
    credit: str = ""
    seed: int = 0
    progress: Progress = silent


@dataclass(frozen=True)
class BuildResult(Generic[SomeRom]):
    """`judge` has zones for words between pauses, with which to compare the takes."""

    rom: SomeRom
    estimate: Estimate | None
    judge: Rom | None = None
    unusable: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    outlook: dict[str, Outlook] = field(default_factory=dict)
    confused: list[tuple[str, str, float]] = field(default_factory=list)
