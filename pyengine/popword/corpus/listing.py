"""Which recordings there are, and of which word and speaker. Nothing here opens audio."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, Literal

from popword.corpus.clips import MAX_RECORDINGS, UNKNOWN, Clip, UnnamedError, check_count
from popword.corpus.folders import PART_FOLDERS, PART_LISTS, read_folder, split_flat_name
from popword.corpus.labels import label_file
from popword.corpus.lists import read_list
from popword.corpus.speakers import person_of
from popword.errors import CorpusError
from popword.files import RECORDING_SUFFIXES, PathLike
from popword.rom.names import name_key, one_spelling, spelled_as

Split = Literal["train", "validation", "test", "all"]
CorpusLike = PathLike | Iterable[Clip | PathLike]
"""A folder or a CSV; or a list of them, of recordings named WORD_SPEAKER_TAKE, and of Clips."""

_NAMES_SHOWN = 12


def _read(path: Path, split: Split, loose_word: str | None) -> list[Clip]:
    try:
        clips = read_folder(path, loose_word) if path.is_dir() else read_list(path)
    except OSError as error:
        raise CorpusError(f"{error.filename or path}: {error.strerror}") from error
    if not clips:
        raise CorpusError(f"{path}: no recordings found")
    return _in_split(clips, split, path)


def _in_split(clips: list[Clip], split: Split, path: Path) -> list[Clip]:
    if split == "all" or not any(clip.part for clip in clips):
        return clips
    if chosen := [clip for clip in clips if (clip.part or "train") == split]:
        return chosen
    raise CorpusError(f"{path} has parts, but no {split} part; choose another with --split")


def _clips_in(source: CorpusLike, split: Split, loose_word: str | None) -> list[Clip]:
    if isinstance(source, str | os.PathLike):
        return _read(Path(source), split, loose_word)
    if not isinstance(source, Iterable):
        raise CorpusError(f"a corpus is a path or a list, not {type(source).__name__}")
    items = list(islice(source, MAX_RECORDINGS + 1))
    check_count(len(items), Path("the list"))
    clips = []
    for item in items:
        if isinstance(item, Clip):
            clips.append(
                item if isinstance(item.path, Path) else replace(item, path=Path(item.path))
            )
        elif not isinstance(item, str | os.PathLike):
            raise CorpusError(f"a corpus lists Clips or paths, not {type(item).__name__}")
        elif (path := Path(item)).suffix.lower() not in RECORDING_SUFFIXES:
            clips += _read(path, split, loose_word)
        elif loose_word is None:
            clips.append(Clip(path, *split_flat_name(path), guessed=True))
        else:
            clips.append(Clip(path, loose_word))
    return clips


def respelled(clips: Sequence[Clip], known: Iterable[str] = ()) -> list[Clip]:
    """With one spelling for each word and speaker. A word in `known` is spelled as there."""
    words = one_spelling((clip.word for clip in clips), known)
    speakers = one_spelling(clip.speaker for clip in clips)
    spellings = ((clip, words[clip.word], speakers[clip.speaker]) for clip in clips)
    return [
        clip if (clip.word, clip.speaker) == (word, who) else replace(clip, word=word, speaker=who)
        for clip, word, who in spellings
    ]


def load_corpus(
    source: CorpusLike,
    split: Split = "all",
    words: Iterable[str] | None = None,
    *,
    channel: int | None = None,
    known: Iterable[str] = (),
) -> list[Clip]:
    """List a corpus's clips, without reading their audio.

    Args:
        source: A folder of word folders, a flat folder of WORD_SPEAKER_TAKE files, a CSV, or a list
            of paths and `Clip`s.
        split: The part to read of a corpus that has parts: "train", "validation", "test" or "all".
        words: The words to keep. Clips of any others become material to reject.
        channel: The one channel to read of each recording, counted from 1.
        known: Spellings to follow, so that a folder "lights_on" gives the word "Lights on".
    """
    clips = respelled(_clips_in(source, split, None), known)
    if channel is not None:
        clips = [replace(clip, channel=channel) for clip in clips]
    if words is None:
        return clips
    present = {name_key(word): word for word in {clip.word for clip in clips}}
    asked = [words] if isinstance(words, str) else list(words)
    if missing := sorted(word for word in asked if name_key(word) not in present):
        raise CorpusError(f"the corpus has no recordings of {', '.join(missing)}")
    wanted = {present[name_key(word)] for word in asked}
    return [c if c.word in wanted or c.to_reject else replace(c, word=UNKNOWN) for c in clips]


def load_rejects(
    source: CorpusLike | None, split: Split = "all", spared: Iterable[str] = ()
) -> list[Clip]:
    """A corpus to reject, but for its takes of the `spared` words. Loose files need no word."""
    if source is None:
        return []
    clips = _clips_in([source] if isinstance(source, str | os.PathLike) else source, split, UNKNOWN)
    own = set(map(name_key, set(spared)))
    others = {word for word in {clip.word for clip in clips} if name_key(word) not in own}
    return [c if c.to_reject else replace(c, word=UNKNOWN) for c in clips if c.word in others]


def load_to_score(
    source: CorpusLike, split: Split, channel: int | None, known: Iterable[str]
) -> list[Clip]:
    """As `load_corpus`, but recordings whose names tell no word get "" as theirs."""
    several = isinstance(source, Iterable) and not isinstance(source, str)
    items: Iterable[Any] = source if several else [source]  # type: ignore[assignment]
    clips, known = list[Clip](), tuple(known)
    recordings = list(islice(filterfalse(_is_label_file, items), MAX_RECORDINGS + 1))
    check_count(len(recordings), Path("the list"))
    for item in recordings:
        try:
            listed = _clips_in([item], split, None)
        except UnnamedError:
            listed = _clips_in([item], split, "")
        folders = {clip.word for clip in listed if not clip.to_reject}
        if (
            all(c.guessed for c in listed)
            and folders
            and all(
                w.lower() in PART_FOLDERS and spelled_as(w, known) not in known for w in folders
            )
        ):
            unnamed = (
                c if c.to_reject else replace(c, word="", part=PART_FOLDERS[c.word.lower()])
                for c in listed
            )
            listed = _in_split(list(unnamed), split, Path(item))
        clips += listed
    if not clips:
        raise CorpusError("there is nothing to score: name the recordings, and not their labels")
    return load_corpus(clips, channel=channel, known=known)


def _is_label_file(item: object) -> bool:
    """As `room.*` names one beside its recording."""
    if not isinstance(item, str | os.PathLike) or Path(item).suffix.lower() != ".txt":
        return False
    return any(Path(item).with_suffix(suffix).exists() for suffix in RECORDING_SUFFIXES)


def gather(sources: Iterable[PathLike], word: str | None, loose: str | None = None) -> list[Clip]:
    """Corpora and audio files as one list, all of `word` if it is given. "" means no label.

    Without `word`, an audio file counts as `loose`, or else must be named WORD_SPEAKER_TAKE.
    """
    clips = _clips_in(sources, "all", loose if word is None else word)
    return clips if word is None else [replace(clip, word=word) for clip in clips]


def files_of(*sources: PathLike | None) -> Iterator[PathLike]:
    """Every file that reading these corpora or recordings would open."""
    for source in filter(None, sources):
        yield from (source, *(Path(source) / name for name in PART_LISTS.values()))
        for clip in _clips_in([source], "all", ""):
            yield from filter(None, (clip.path, label_file(clip.path)))


def some_of(names: Iterable[str]) -> str:
    listed = sorted(names)
    rest = len(listed) - _NAMES_SHOWN
    return ", ".join(listed[:_NAMES_SHOWN]) + f" and {rest} more" * (rest > 0)


def inferences(clips: Sequence[Clip]) -> list[str]:
    """What was read off the names of files and folders, for the user to check."""
    guessed = [clip for clip in clips if clip.guessed and not clip.to_reject]
    found = {
        "parts": {clip.part or "train" for clip in guessed}
        if any(c.part for c in guessed)
        else set(),
        "words": {clip.word for clip in guessed} - {""},
        "speakers": set(map(person_of, guessed)) - {""},
    }
    return [f"{kind} ({len(names)}): {some_of(names)}" for kind, names in found.items() if names]
