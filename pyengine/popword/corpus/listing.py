"""Which recordings there are, and of which word and speaker. Nothing here opens audio."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from popword.errors import CorpusError
from popword.files import RECORDING_SUFFIXES, PathLike
from popword.rom.names import clean_name

Split = Literal["train", "validation", "test", "all"]

UNKNOWN = "_unknown_"
_NOISE_WORDS = {"_silence_", "_background_noise_", "_noise_"}
_SPLIT_LISTS = {"validation": "validation_list.txt", "test": "testing_list.txt"}
_MAX_CSV_BYTES = 1 << 27


@dataclass(frozen=True)
class Clip:
    """A recording. `speaker` is empty where the corpus does not say."""

    path: Path
    word: str
    speaker: str = ""

    @property
    def to_reject(self) -> bool:
        return len(self.word) > 2 and self.word[0] == self.word[-1] == "_"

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

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def no_takes_error(words: set[str], problems: Iterable[Problem]) -> CorpusError:
    causes = "".join(f"\n  {each}" for each in problems if each.word in words)
    return CorpusError(f"no usable recording of {', '.join(sorted(words))}:{causes}")


CorpusLike = PathLike | Iterable[Clip]


def load_corpus(
    source: CorpusLike, split: Split = "all", words: Iterable[str] | None = None
) -> list[Clip]:
    """List a folder of word folders, a flat folder of WORD_SPEAKER_TAKE files, or a CSV.

    `split` applies where the folder has Speech Commands' lists. Clips of other words than
    `words` become material to reject.
    """
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        try:
            clips = _read_folder(path, split) if path.is_dir() else _read_csv(path)
        except OSError as error:
            raise CorpusError(f"{error.filename or path}: {error.strerror}") from error
        if not clips:
            raise CorpusError(f"{path}: no recordings found")
    else:
        clips = list(source)
    if words is None:
        return clips
    wanted = set(map(clean_name, words))
    if missing := wanted - {clip.word for clip in clips}:
        raise CorpusError(f"the corpus has no recordings of {', '.join(sorted(missing))}")
    return [c if c.word in wanted or c.to_reject else replace(c, word=UNKNOWN) for c in clips]


def load_rejects(source: CorpusLike | None, split: Split = "all") -> list[Clip]:
    """A corpus to reject, whatever its words are called. Loose files need no word in their name."""
    if source is None:
        return []
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        source = _read_folder(Path(source), split, loose_word=UNKNOWN) or source
    return [c if c.to_reject else replace(c, word=UNKNOWN) for c in load_corpus(source, split)]


def gather(sources: Iterable[PathLike], word: str | None, loose: str | None = None) -> list[Clip]:
    """Corpora and audio files as one list, all of `word` if it is given. "" means no label.

    Without `word`, an audio file counts as `loose`, or else must be named WORD_SPEAKER_TAKE.
    """
    clips = []
    for path in map(Path, sources):
        if path.suffix.lower() in RECORDING_SUFFIXES:
            label = loose if word is None else word
            clips.append(_from_flat_name(path) if label is None else Clip(path, label))
        elif path.is_dir():
            clips += _read_folder(path, "all", loose if word is None else word) or load_corpus(path)
        else:
            clips += load_corpus(path)
    return clips if word is None else [replace(clip, word=clean_name(word)) for clip in clips]


def _recordings(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Through links too, but not round a loop of them."""
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir(), key=lambda path: clean_name(path.name)):
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        if path.is_dir():
            if path.resolve() not in above:
                yield from _recordings(path, above)
        elif path.suffix.lower() in RECORDING_SUFFIXES:
            yield path


def _read_folder(root: Path, split: Split, loose_word: str | None = None) -> list[Clip]:
    lists = {name: root / file for name, file in _SPLIT_LISTS.items() if (root / file).is_file()}
    split_of = {
        line.strip(): name for name, file in lists.items() for line in _read_text(file).splitlines()
    }
    clips = []
    for path in _recordings(root):
        inside = path.relative_to(root)
        if len(inside.parts) > 1:
            clip = _from_folders(path, [clean_name(part) for part in inside.parts[:-1]])
        else:
            clip = _from_flat_name(path) if loose_word is None else Clip(path, loose_word)
        if not lists or split in ("all", split_of.get(inside.as_posix(), "train")):
            clips.append(clip)
    return clips


def _from_flat_name(path: Path) -> Clip:
    name = re.fullmatch(r"(.+)_([^_]+)_[^_]+", clean_name(path.stem))
    if not name:
        raise CorpusError(
            f"{path}: cannot tell its word. Put it in a folder named after the word, "
            "or name it WORD_SPEAKER_TAKE"
        )
    return Clip(path, name[1], name[2])


def _from_folders(path: Path, folders: list[str]) -> Clip:
    word, *deeper = folders
    stem = clean_name(path.stem).removeprefix(f"{word}_")
    named = re.fullmatch(r"(.+?)(?:_nohash)?_\d+", stem)
    return Clip(path, word, deeper[0] if deeper else named[1] if named else "")


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_CSV_BYTES + 1)
    if len(data) > _MAX_CSV_BYTES or path.suffix.lower() in RECORDING_SUFFIXES:
        raise CorpusError(f"{path}: a corpus is a folder, or a CSV of up to 128 MB")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise CorpusError(f'{path}: its encoding is not UTF-8; save it as "CSV UTF-8"') from error


def _read_csv(path: Path) -> list[Clip]:
    text = _read_text(path)
    heading = next((line for line in text.splitlines() if re.search(r"(?i)\bpath\b", line)), "")
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=max(",;\t", key=heading.count),
        skipinitialspace=True,
    )
    try:
        rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise CorpusError(f"{path}, line {reader.line_num}: {error}") from error
    rest = iter(rows)  # a title, or Excel's "sep=;", may come before the heading
    headings = ([clean_name(name).lower() for name in row] for _, row in rest)
    columns = next((row for row in headings if row.count("path") == row.count("word") == 1), None)
    if not columns:
        raise CorpusError(f"{path}: no line names the columns path, word[, speaker]")
    clips = []
    for line, row in rest:
        cells = dict(zip(columns, row, strict=False))
        file, word = cells.get("path", "").strip(), clean_name(cells.get("word", ""))
        if not file or not word:
            raise CorpusError(f"{path}, line {line}: the {'word' if file else 'path'} is missing")
        if any(map(str.strip, row[len(columns) :])) or re.search(r"[\0\r\n]", file + cells["word"]):
            raise CorpusError(f"{path}, line {line}: a stray separator, quote or line break")
        clips.append(Clip(_locate(path.parent, file), word, clean_name(cells.get("speaker", ""))))
    return clips


def _locate(folder: Path, name: str) -> Path:
    """A list made on one system names files that another spells differently."""
    name = name.replace("\\", "/")
    spellings = [name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    paths = [folder / each for each in spellings]
    return next(filter(os.path.exists, paths), paths[0])
