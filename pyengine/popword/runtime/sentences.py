"""The slots and the words of the sentence that a spotter has just heard, or has refused."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import Any, NamedTuple

from popword._native import ffi, lib
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE

_UNWRITTEN_SPACE = re.compile("(?<=[\u3000-\u9fff]) | (?=[\u3000-\u9fff])")


class SentenceWord(NamedTuple):
    """Times are in seconds."""

    text: str
    start: float
    end: float

    @classmethod
    def at_frames(cls, text: str, start: int, end: int) -> "SentenceWord":
        return cls(text, start * FRAME_SAMPLES / SAMPLE_RATE, end * FRAME_SAMPLES / SAMPLE_RATE)


def transcript(texts: Iterable[str]) -> str:
    """Chinese and Japanese have no spaces, and hassil would not match one beside a Latin name."""
    return _UNWRITTEN_SPACE.sub("", " ".join(filter(None, texts)))


def _text(pointer: Any) -> str:
    return ffi.string(pointer).decode(errors="replace")


def slots_of(spotter: Any) -> dict[str, Any]:
    slot, found, index = ffi.new("popword_slot *"), {}, 0
    while lib.popword_spot_slot(spotter, index, slot):
        text, index = _text(slot.text), index + 1
        found[_text(slot.name)] = text if slot.is_text else json.loads(text)
    return found


def _words(read: Any, spotter: Any, wrapped_frames: int) -> Iterator[tuple[SentenceWord, int]]:
    """Each with its distance."""
    word = ffi.new("popword_sentence_word *")
    for _ in takewhile(lambda index: read(spotter, index, word), count()):
        times = word.start + wrapped_frames, word.end + wrapped_frames
        yield SentenceWord.at_frames(_text(word.text), *times), word.distance


def words_of(spotter: Any, wrapped_frames: int = 0) -> tuple[SentenceWord, ...]:
    return tuple(
        word for word, _ in _words(lib.popword_spot_sentence_word, spotter, wrapped_frames)
    )


def missed_words_of(
    spotter: Any, wrapped_frames: int
) -> tuple[tuple[SentenceWord, ...], int | None]:
    """With the place of the one that failed, if the spotter's last miss was a sentence."""
    distances = dict(_words(lib.popword_spot_missed_word, spotter, wrapped_frames))
    words = tuple(distances)
    return words, max(range(len(words)), key=lambda at: distances[words[at]], default=None)
