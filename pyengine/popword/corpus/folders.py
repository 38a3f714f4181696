"""A corpus as a folder: its words, speakers and parts, from the names in it."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from popword.corpus.clips import Clip, UnnamedError, check_count, names_rejects
from popword.corpus.lists import open_text
from popword.corpus.speakers import is_numbered_speaker, without_occasion
from popword.errors import CorpusError
from popword.files import RECORDING_SUFFIXES
from popword.rom.names import clean_name, name_key

Names = tuple[str, ...]
"""The folders on the way to a recording, and then its file."""

PART_LISTS = {"validation": "validation_list.txt", "test": "testing_list.txt"}
PART_FOLDERS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing", "eval"], "test"),
}
_ALSO_PEOPLE = {"val", "dev"}
_SUFFIXES = tuple(RECORDING_SUFFIXES)


def _recordings(folder: Path, inside: Names, above: frozenset[Path]) -> Iterator[Names]:
    """Through links too, but not round a loop of them."""
    above |= {folder.resolve()}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                if Path(entry).resolve() not in above:
                    yield from _recordings(Path(entry), (*inside, entry.name), above)
            elif entry.name.lower().endswith(_SUFFIXES):
                yield *inside, entry.name


def _is_flat(file: str, folder: str) -> bool:
    """Whether it is WORD_SPEAKER_TAKE of another word than the folder's."""
    return file.count("_") >= 2 and "_nohash_" not in file and not file.startswith(f"{folder}_")


def _part_folders(root: Path, found: list[Names]) -> set[str]:
    """The top folders that are parts. "train" and "test" can also be words."""
    tops = {names[0] for names in found if len(names) > 1 and not names_rejects(names[0])}
    parts = {top for top in tops if top.lower() in PART_FOLDERS}
    parts -= {names[0] for names in found if len(names) == 2 and not _is_flat(names[1], names[0])}
    if parts == tops:
        return parts
    if len(parts) > 1:
        raise _doubt(root, parts, tops - parts)
    return set()


def _inner_part_folders(root: Path, found: list[Names]) -> set[str]:
    """The names that mean a part inside a word's folder. Val and Dev can also be speakers."""
    deep = [names for names in found if len(names) > 2]
    inner = {names[1] for names in deep if not names_rejects(names[0])}
    inner = inner or {names[1] for names in deep}
    parts = {name for name in inner if name.lower() in PART_FOLDERS}
    no_names = {name for name in parts if name.lower() not in _ALSO_PEOPLE}
    if parts != inner and len({PART_FOLDERS[name.lower()] for name in no_names}) > 1:
        raise _doubt(root, no_names, inner - parts)
    return set(PART_FOLDERS) if no_names and parts == inner else set()


def _doubt(root: Path, parts: set[str], others: set[str]) -> CorpusError:
    return CorpusError(
        f"{root}: {' and '.join(sorted(parts))} look like parts of a corpus, but "
        f"{min(others)} does not. Name one part as the corpus, or list the takes in a CSV"
    )


def read_folder(root: Path, loose_word: str | None = None) -> list[Clip]:
    """Files outside any word's folder count as `loose_word`, or else are WORD_SPEAKER_TAKE."""
    found, cleaned, listed = [], cache(clean_name), dict[str, str]()
    for names in _recordings(root, (), frozenset()):
        found.append(names)
        check_count(len(found), root)
    for part, file in PART_LISTS.items():
        if (root / file).is_file():
            with open_text(root / file) as lines:
                listed |= {line.strip(): part for line in lines}
    tops, clips = _part_folders(root, found), []
    inner = set() if tops else _inner_part_folders(root, found)
    for (*folders, _), names in sorted((tuple(map(cleaned, each)), each) for each in found):
        part = listed.get("/".join(names), "")
        if names[0] in tops:
            part = PART_FOLDERS[folders.pop(0).lower()]
        elif len(folders) > 1 and folders[1].lower() in inner:
            part = PART_FOLDERS[folders.pop(1).lower()]
        path = root.joinpath(*names)
        if folders:
            word, speaker = folders[0], _speaker_in(path, folders)
        else:
            word, speaker = split_flat_name(path) if loose_word is None else (loose_word, "")
        clips.append(Clip(path, word, speaker, guessed=True, part=part))
    return clips


def split_flat_name(path: Path) -> tuple[str, str]:
    fields = clean_name(path.stem).split("_")[:-1]
    kept = without_occasion(fields)
    *word, speaker = kept if len(kept) > 1 else [*fields[:1], ""]  # yes_take_1 names no one
    if len(fields) < 2 or not any(word) or (len(word) > 1 and is_numbered_speaker(word[-1])):
        raise UnnamedError(
            f"{path}: cannot tell its word. Put it in a folder named after the word, "
            "or name it WORD_SPEAKER_TAKE"
        )
    return "_".join(word), speaker


def _speaker_in(path: Path, folders: list[str]) -> str:
    word, *deeper = folders
    if deeper:
        return "_".join(without_occasion(deeper[0].split("_")))
    stem = clean_name(path.stem)
    if name_key(stem[: len(word)]) == name_key(word) and stem[len(word) :].startswith("_"):
        stem = stem[len(word) + 1 :]
    named = re.fullmatch(r"(.+?)_(take)?\d+", stem)
    return "_".join(without_occasion(named[1].split("_"))) if named else ""
