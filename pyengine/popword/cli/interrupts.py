"""Ctrl-C ends a command quietly, even where compiled code mangles or swallows the exception."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_STATUS = 130
_RETRY_SECONDS = 0.05


def _unraisable(report: Any) -> None:
    """A callback from C, as numba's compiler has them, cannot raise. So try again after it."""
    if isinstance(report.exc_value, KeyboardInterrupt):
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(report)


def _raise_outside_numba(frame: FrameType | None, *_: object) -> None:
    """numba unpickles types as it returns arrays. Interrupted there, it returns a broken tuple."""
    callers = (each for each, _ in traceback.walk_stack(frame))
    if any(each.f_globals.get("__name__") == "numba.core.serialize" for each in callers):
        sys.setprofile(_raise_outside_numba)  # which Python calls at each call and return
    else:
        sys.setprofile(None)
        raise KeyboardInterrupt


@contextmanager
def quiet_interrupts() -> Iterator[None]:
    pressed = False

    def interrupt(_: int, frame: FrameType | None) -> None:
        nonlocal pressed
        pressed = True
        _raise_outside_numba(frame)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = _unraisable
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if pressed:  # compiled code may raise another error in its place
            sys.exit(_STATUS)
        raise
