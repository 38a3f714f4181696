"""A recording with its word and speaker, and what may be wrong with one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from popword.errors import CorpusError

UNKNOWN = "_unknown_"
MAX_TAKES = 200_000
MAX_RECORDINGS = 400_000
_NOISE_WORDS = {"_silence_", "_background_noise_", "_noise_"}


class UnnamedError(CorpusError):
    """Nothing tells a recording's word."""


def names_rejects(word: str) -> bool:
    return len(word) > 2 and word[0] == word[-1] == "_"


@dataclass(frozen=True)
class Clip:
    """A recording. `speaker` is empty where the corpus does not say.

    `guessed` marks a word and speaker that were read off the names of files and folders. `part` is
    "train", "validation" or "test" in a corpus that has parts. `channel` counts from 1.
    `columns` are a CSV's other cells, which for a sentence are its slots.
    """

    path: Path
    word: str
    speaker: str = ""
    guessed: bool = field(default=False, compare=False)
    part: str = field(default="", compare=False)
    channel: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def to_reject(self) -> bool:
        return names_rejects(self.word)

    @property
    def is_noise(self) -> bool:
        return self.word.lower() in _NOISE_WORDS


@dataclass(frozen=True)
class Problem:
    """What is wrong with one recording."""

    path: Path
    word: str
    cause: str

    @classmethod
    def of(cls, clip: Clip, cause: object) -> "Problem":
        return cls(clip.path, clip.word, str(cause).removeprefix(f"{clip.path}: "))

    def to_json(self) -> dict[str, str]:
        return {"file": str(self.path), "cause": self.cause}

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def no_takes_error(words: set[str], problems: Iterable[Problem]) -> CorpusError:
    causes = "".join(f"\n  {each}" for each in problems if each.word in words)
    return CorpusError(f"no usable recording of {', '.join(sorted(words))}:{causes}")


def check_count(recordings: int, corpus: Path) -> None:
    """Called while a corpus is listed, so that a huge one is refused at once."""
    if recordings > MAX_RECORDINGS:
        raise CorpusError(
            f"{corpus}: too many recordings. The limit is {MAX_TAKES} takes, and "
            f"{MAX_RECORDINGS} with other parts and material to reject"
        )
