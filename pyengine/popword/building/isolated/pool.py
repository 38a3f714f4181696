"""Where training's parallel work runs."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from popword.work import Result, thread_count

_TAKES_WORTH_PROCESSES = 250
_MOST_PROCESSES = 6  # each takes about 250 MB


def _end_with(parent: int) -> None:
    """A parent that is killed cannot shut its workers down."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _start_worker(parent: int) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends us, with no traceback
    import numpy  # noqa: F401  (the limit reaches only libraries that are loaded)

    threadpool_limits(1)


class _InTurn(Executor):
    """Even one worker would be a second core, beside the caller's own work."""

    def submit(
        self, function: Callable[..., Result], /, *args: Any, **kwargs: Any
    ) -> Future[Result]:
        done = Future[Result]()
        done.set_result(function(*args, **kwargs))
        return done


@contextmanager
def training_pool(takes: int) -> Iterator[Executor]:
    """Training makes many small numpy calls, and threads would lose half their time to the GIL.

    BLAS is held to one thread throughout: with more, it adds in an order that varies.
    """
    with threadpool_limits(1):
        if thread_count() == 1:
            yield _InTurn()
            return
        if takes < _TAKES_WORTH_PROCESSES:
            threads = ThreadPoolExecutor(thread_count())
            try:
                yield threads
            finally:
                threads.shutdown(wait=False, cancel_futures=True)
            return
        processes = ProcessPoolExecutor(
            min(thread_count(), _MOST_PROCESSES), initializer=_start_worker, initargs=(os.getpid(),)
        )
        try:
            yield processes
        finally:
            # loky would look up the queued jobs after it has dropped them, and print a traceback.
            processes._work_ids.queue.clear()
            processes.shutdown(kill_workers=True)
