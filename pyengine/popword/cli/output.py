"""Results go to stdout; progress and warnings to stderr."""

import errno
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from popword.runtime.recognizer import Utterance
    from popword.work import Progress

_PROBLEMS_SHOWN = 8


def _plain(text: object) -> str:
    """A name from a file must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", str(text))


def _print(line: str, stream: TextIO) -> bool:
    """False once the reader has left, as `head` does. The command may still have files to write."""
    try:
        print(line, file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def say(text: object) -> None:
    _print(_plain(text), sys.stdout)


def say_json(value: object) -> None:
    _print(json.dumps(value), sys.stdout)


def note(text: object) -> None:
    _print(_plain(text), sys.stderr)


def warn(warnings: Iterable[object], kind: str = "warning") -> None:
    for warning in warnings:
        note(f"{kind}: {warning}")


def warn_of_some(
    problems: Sequence[object], kind: str, more: str = "; --json lists them all"
) -> None:
    """The first few, which are the worst where there is an order."""
    warn(problems[:_PROBLEMS_SHOWN], kind)
    if len(problems) > _PROBLEMS_SHOWN:
        note(f"{kind}: and {len(problems) - _PROBLEMS_SHOWN} more{more}")


def say_utterance(file: str, utterance: "Utterance", as_json: bool, **more: Any) -> None:
    """Raises BrokenPipeError if the reader has left, since a stream may never end by itself."""
    if as_json:
        names = "start", "end", "word", "nearest", "distance"
        more |= {"slots": utterance.slots, "text": utterance.text} if utterance.words else {}
        line = json.dumps(
            {"file": file, **{name: getattr(utterance, name) for name in names}, **more}
        )
    else:
        answer = utterance.word or f"(rejected; nearest: {utterance.nearest})"
        if utterance.words:
            slots = (f"  {name}={value}" for name, value in utterance.slots.items())
            answer += f'{"".join(slots)}  "{utterance.text}"'
        times = f"{utterance.start:.2f}-{utterance.end:.2f} s"
        line = _plain(f"{file}  {times}  {answer}  distance {utterance.distance}".lstrip())
    if not _print(line, sys.stdout):
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


@contextmanager
def progress_bars() -> "Iterator[Progress]":
    """Bars on a terminal, and a line for each stage in a log."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    stages: dict[str, Any] = {}
    on_terminal = sys.stderr.isatty()
    console = Console(stderr=True, quiet=not on_terminal)
    with Bars(
        console=console, transient=True, redirect_stdout=False, disable=not on_terminal
    ) as bars:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
                if not on_terminal:
                    note(f"{stage}...")
            bars.update(stages[stage], completed=done, total=total)

        yield report
