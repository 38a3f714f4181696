"""Long work: spread over the cores, and reported as it goes."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the work in all, from any thread."""


def silent(stage: str, done: int, total: int) -> None:
    """The Progress that shows nothing."""


def thread_count() -> int:
    """POPWORD_THREADS, or else the cores that this process may use. No result depends on it."""
    asked = os.environ.get("POPWORD_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    stage: str = "",
    progress: Progress = silent,
) -> list[Result]:
    """`function` of each item, in order. Threads suffice: the engine and numba release the GIL."""
    results = []
    pool = ThreadPoolExecutor(thread_count())
    try:
        for result in (pool.map if thread_count() > 1 else map)(function, items):
            results.append(result)
            progress(stage, len(results), len(items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results
