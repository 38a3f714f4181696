"""Ctrl-C ends a command quietly, even where compiled code mangles or swallows the exception."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_STATUS = 130
_RETRY_SECONDS = 0.05


def _unraisable(report: Any) -> None:
    """A callback from C, as numba's compiler has them, cannot raise. So try again after it."""
    if isinstance(report.exc_value, KeyboardInterrupt):
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(report)


@contextmanager
def quiet_interrupts() -> Iterator[None]:
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = _unraisable
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if pressed:  # numba raises a SystemError in its place
            sys.exit(_STATUS)
        raise
