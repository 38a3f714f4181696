"""What the benchmarks share: timed runs, builds that are kept, and Markdown tables."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import ArrayLike

from popword import Rom
from tools.corpora import REPOSITORY, corpora, credit

OUT = REPOSITORY / "out"
POPWORD = Path(sys.executable).with_name("popword")


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float


def run(*command: object, status: int = 0) -> Run:
    """The wall time and the peak memory, with its children's, of a command that must end so."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while True:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(each.memory_info().rss for each in (process, *process.children(True)))
            )
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.1) != status:
                raise RuntimeError(f"failed: {' '.join(map(str, command))}")
            return Run(time.perf_counter() - start, peak / 1e6)


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def built_from(name: str, *arguments: object) -> tuple[Rom, Run]:
    """`popword build`, kept in out/ until that is deleted."""
    rom = OUT / f"{name}.rom"
    if not (cost := rom.with_suffix(".json")).exists():
        OUT.mkdir(exist_ok=True)
        cost.write_text(json.dumps(asdict(run(POPWORD, "build", *arguments, "-o", rom))))
    return Rom.load(rom), Run(**json.loads(cost.read_text()))


def built(corpus: str, kind: str, seed: int = 0) -> tuple[Rom, Run]:
    """From a corpus's train.csv."""
    folder = corpora() / corpus
    options = {
        "default": ["--unknown", folder / "train-unknown.csv"],
        "no-unknown": [],
        "classic": ["--classic", "--templates", 5],
    }[kind]
    notes = ["--credit", credit(corpus)] if corpus != "digits" else []
    name = f"{corpus}-{kind}-{seed}"
    return built_from(name, folder / "train.csv", "--seed", seed, *options, *notes)


def print_table(title: str, heading: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in heading, ["---"] * len(heading), *rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def print_columns(
    title: str, heading: Iterable[object], columns: Sequence[Mapping[str, object]]
) -> None:
    """Each column has a figure for every row's name."""
    rows = ([name, *(each[name] for each in columns)] for name in columns[0])
    print_table(title, ["", *heading], rows)


def mean_and_deviation(values: ArrayLike) -> str:
    array = np.asarray(values, float)
    return f"{array.mean():.1f} ± {array.std(ddof=1):.1f}"
