"""A long recording cut into takes, at its pauses or by its labels."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path

from popword.audio.reading import RawFormat, Samples, encode_wav, read_audio
from popword.corpus.labels import Label, read_labels
from popword.corpus.takes import prominent
from popword.errors import AudioError, CorpusError, PopwordError
from popword.files import PathLike, make_folder, write_atomically
from popword.rom.format import SAMPLE_RATE
from popword.rom.image import Rom
from popword.rom.names import clean_name, spelled_as
from popword.runtime.drops import NO_SPEECH
from popword.runtime.recognizer import Recognizer, Utterance

MAX_SECONDS = 3600
ROOM_SECONDS = 0.4  # kept on each side, for the endpointer to learn the noise from


def check_names(word: str, speaker: str) -> None:
    for name in map(clean_name, (word, speaker)):
        if (
            not name
            or name.startswith(".")
            or re.search(r"[/\\\0]", name)
            or len(name.encode()) > 200
        ):
            raise PopwordError(f"{name!r} cannot name a folder or a file")


class WordFolder:
    """A corpus's folder for one word, to which no take is added twice."""

    def __init__(self, corpus: PathLike, word: str, speaker: str) -> None:
        check_names(word, speaker)
        siblings = sorted(path.name for path in Path(corpus).glob("*/"))
        self._path = Path(corpus) / spelled_as(word, siblings)
        self._free = (self._path / f"{clean_name(speaker)}_{take:02}.wav" for take in count(1))
        self._digests = {sha256(path.read_bytes()).digest() for path in self._path.glob("*.wav")}

    def add(self, samples: Samples) -> Path | None:
        """As SPEAKER_TAKE.wav, under the first number that is free. None if it is there already."""
        content = encode_wav(samples)
        if sha256(content).digest() in self._digests:
            return None
        make_folder(self._path)
        write_atomically(path := next(path for path in self._free if not path.exists()), content)
        return path


def _takes_in(samples: Samples, found: list[Utterance]) -> Iterator[Samples]:
    wanted = {each.start for each in prominent(found)}
    for index, utterance in enumerate(found):
        if utterance.start in wanted:
            start = max(utterance.start - ROOM_SECONDS, found[index - 1].end if index else 0)
            end = min(
                [utterance.end + ROOM_SECONDS, *(each.start for each in found[index + 1 :][:1])]
            )
            yield samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def split(
    recording: PathLike,
    corpus: PathLike,
    word: str,
    speaker: str = "me",
    raw: RawFormat | None = None,
    channel: int | None = None,
) -> list[Path | None]:
    """Add each take in `recording` to the corpus: its new file, or None if it was there already."""
    folder = WordFolder(corpus, word, speaker)
    samples = read_audio(recording, raw, MAX_SECONDS, channel).samples
    found, dropped = Recognizer(Rom.load_starting()).sounds(samples)
    if not (takes := list(_takes_in(samples, found))):
        raise AudioError(f"{recording}: {dropped or NO_SPEECH}")
    return [folder.add(take) for take in takes]


def _labelled_takes(samples: Samples, labels: list[Label]) -> Iterator[Samples]:
    """With room on each side, but none that belongs to a neighbour."""
    for index, label in enumerate(labels):
        start = max(
            label.start - ROOM_SECONDS, min(labels[index - 1].end, label.start) if index else 0
        )
        end = min(
            [
                label.end + ROOM_SECONDS,
                *(max(each.start, label.end) for each in labels[index + 1 : index + 2]),
            ]
        )
        yield samples[round(max(start, 0) * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def split_by_labels(
    recording: PathLike,
    corpus: PathLike,
    label_file: PathLike,
    word: str | None = None,
    speaker: str = "me",
    raw: RawFormat | None = None,
    channel: int | None = None,
) -> list[Path | None]:
    """As `split`, with a take for each Audacity label.

    One that has no text is of `word`. If none has any, the recording's name stands in for `word`.
    """
    named = any(label.word for label in read_labels(Path(label_file)))
    labels = read_labels(Path(label_file), need_text=named and not word)
    word = word or Path(recording).stem
    samples = read_audio(recording, raw, MAX_SECONDS, channel).samples
    if not labels:
        raise CorpusError(f"{label_file} has no labels")
    for label in labels:
        check_names(label.word or word, speaker)
        if not max(label.start, 0) < min(label.end, len(samples) / SAMPLE_RATE):
            cause = "is a point, or lies outside the recording"
            raise CorpusError(f"{label_file}: the label at {label.start:g} s {cause}")
    folder_of = cache(lambda name: WordFolder(corpus, name, speaker))
    takes = zip(labels, _labelled_takes(samples, labels), strict=True)
    return [folder_of(label.word or word).add(take) for label, take in takes]
