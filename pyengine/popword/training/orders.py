"""What `build` hands to the trainer of either kind of ROM, and what it gets back."""

from dataclasses import dataclass, field

from popword.corpus.clips import Clip, Problem
from popword.corpus.takes import Take
from popword.rom.format import Rom
from popword.training.calibration import Estimate
from popword.training.material.batches import Indices
from popword.training.material.typed.takes import Script
from popword.training.model.templates import Clustering
from popword.work import Progress


@dataclass(frozen=True)
class Order:
    """`start` has the front end and the words. `labels` has the word of each of the `takes`."""

    start: Rom
    takes: list[Take]
    labels: Indices
    to_reject: list[Clip]
    script: Script
    keep_zones: bool
    clustering: Clustering
    templates: int | None
    max_bytes: int | None
    credit: str
    seed: int
    progress: Progress


@dataclass(frozen=True)
class Made:
    """`judge` has zones for words between pauses, with which to compare the takes."""

    rom: Rom
    estimate: Estimate | None
    judge: Rom | None = None
    unusable: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
