"""A long recording of one word, said many times, cut into takes."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from popword.audio.reading import RawFormat, Samples, read_audio, write_wav
from popword.corpus.takes import prominent
from popword.errors import AudioError, PopwordError
from popword.files import PathLike, make_folder
from popword.rom.format import SAMPLE_RATE, Rom
from popword.rom.names import clean_name
from popword.runtime.recognizer import Recognizer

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


def save_take(corpus: PathLike, word: str, speaker: str, samples: Samples) -> Path:
    """As WORD/SPEAKER_TAKE.wav, under the first number that is free."""
    check_names(word, speaker)
    folder = Path(corpus) / clean_name(word)
    make_folder(folder)
    paths = (folder / f"{clean_name(speaker)}_{take:02}.wav" for take in count(1))
    path = next(path for path in paths if not path.exists())
    write_wav(path, samples)
    return path


def _takes_in(samples: Samples) -> Iterator[Samples]:
    found = Recognizer(Rom.load_starting()).recognize(samples)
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
) -> list[Path]:
    """Add each take in `recording` to the corpus folder, and return the new files."""
    check_names(word, speaker)
    takes = list(_takes_in(read_audio(recording, raw, MAX_SECONDS).samples))
    if not takes:
        raise AudioError(f"{recording}: no speech found")
    return [save_take(corpus, word, speaker, take) for take in takes]
