"""A corpus as a CSV, however a spreadsheet saved it."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TextIO

from popword.corpus.clips import Clip, check_count
from popword.errors import CorpusError
from popword.files import RECORDING_SUFFIXES
from popword.rom.names import clean_name

_MAX_BYTES = 1 << 27


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    if path.stat().st_size > _MAX_BYTES or path.suffix.lower() in RECORDING_SUFFIXES:
        raise CorpusError(f"{path}: a corpus is a folder, or a CSV of up to 128 MB")
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.peek(4))
            yield io.TextIOWrapper(file, encoding, newline="")
    except UnicodeError as error:
        raise CorpusError(f'{path}: its encoding is not UTF-8; save it as "CSV UTF-8"') from error


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """From the first line that could be the heading: a title, or "sep=;", may come before it."""
    with open_text(path) as file:
        headings = (each for each in enumerate(file) if re.search(r"(?i)\bpath\b", each[1]))
        skipped, heading = next(headings, (0, ""))
        delimiter = max(",;\t", key=heading.count)
        reader = csv.reader(chain([heading], file), delimiter=delimiter, skipinitialspace=True)
        try:
            for count, row in enumerate(row for row in reader if "".join(row).strip()):
                check_count(count, path)
                yield skipped + reader.line_num, row
        except csv.Error as error:
            raise CorpusError(f"{path}, line {skipped + reader.line_num}: {error}") from error


def read_list(path: Path) -> list[Clip]:
    rows, cleaned, folder = iter(list(_rows(path))), cache(clean_name), path.parent
    headings = ([clean_name(name).lower() for name in row] for _, row in rows)
    columns = next((row for row in headings if row.count("path") == row.count("word") == 1), None)
    if not columns:
        raise CorpusError(f"{path}: no line names the columns path, word[, speaker]")
    clips, others = [], [each for each in columns if each not in ("path", "word", "speaker", "")]
    for line, row in rows:
        cells = dict(zip(columns, row, strict=False))
        file, word = cells.get("path", "").strip(), cleaned(cells.get("word", ""))
        if not file or not word:
            raise CorpusError(f"{path}, line {line}: the {'word' if file else 'path'} is missing")
        if any(map(str.strip, row[len(columns) :])) or re.search(r"[\0\r\n]", file + cells["word"]):
            raise CorpusError(f"{path}, line {line}: a stray separator, quote or line break")
        speaker, own = cleaned(cells.get("speaker", "")), {c: cells.get(c, "") for c in others}
        clips.append(Clip(_locate(folder, file), word, speaker, columns=own))
    return clips


def _locate(folder: Path, name: str) -> Path:
    """A list made on one system names files that another spells differently."""
    name = name.replace("\\", "/")
    if name.isascii():
        return folder / name
    spellings = [name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    paths = [folder / each for each in spellings]
    return next(filter(os.path.exists, paths), paths[0])
