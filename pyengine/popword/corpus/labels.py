"""Audacity's label files: a line of start, end and text for each thing said."""

import re
from pathlib import Path
from typing import NamedTuple

from popword.corpus.clips import UnnamedError
from popword.corpus.lists import open_text
from popword.errors import CorpusError
from popword.rom.names import clean_name

_SECONDS = r"(-?\d+(?:[.,]\d*)?)"  # some locales write a decimal comma
_LINE = re.compile(rf"\s*{_SECONDS}[ \t]+{_SECONDS}(?:[ \t](.*))?")


class Label(NamedTuple):
    start: float
    end: float
    word: str


def label_file(recording: Path) -> Path | None:
    """The text file of the same name beside it, if there is one."""
    names = f"{recording.stem}.txt", f"{recording.stem}.TXT", f"{recording.name}.txt"
    return next(filter(Path.is_file, (recording.parent / name for name in names)), None)


def read_labels(path: Path, need_text: bool = False) -> list[Label]:
    """With `need_text`, a label that has none raises UnnamedError."""
    labels = []
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.startswith("\\"):  # a label's range of frequencies
                continue
            if not (fields := _LINE.fullmatch(line.rstrip("\r\n"))):
                raise CorpusError(
                    f"{path}, line {number}: a label is start, end and word, with tabs"
                )
            start, end = (float(each.replace(",", ".")) for each in fields.group(1, 2))
            if end < start:
                raise CorpusError(f"{path}, line {number}: the label ends before it starts")
            if not (word := clean_name(fields[3] or "")) and need_text:
                raise UnnamedError(
                    f"{path}, line {number}: the label has no text; give it its word, or delete it"
                )
            labels.append(Label(start, end, word))
    return sorted(labels)
