"""The slots and the words of the sentence that a spotter has just heard."""

import json
from typing import Any, NamedTuple

from popword._native import ffi, lib
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE


class SentenceWord(NamedTuple):
    """Times are in seconds."""

    text: str
    start: float
    end: float

    @classmethod
    def at_frames(cls, text: str, start: int, end: int) -> "SentenceWord":
        return cls(text, start * FRAME_SAMPLES / SAMPLE_RATE, end * FRAME_SAMPLES / SAMPLE_RATE)


def _text(pointer: Any) -> str:
    return ffi.string(pointer).decode(errors="replace")


def slots_of(spotter: Any) -> dict[str, Any]:
    slot, found, index = ffi.new("popword_slot *"), {}, 0
    while lib.popword_spot_slot(spotter, index, slot):
        text, index = _text(slot.text), index + 1
        found[_text(slot.name)] = text if slot.is_text else json.loads(text)
    return found


def words_of(spotter: Any, wrapped_frames: int = 0) -> tuple[SentenceWord, ...]:
    word, found = ffi.new("popword_sentence_word *"), list[SentenceWord]()
    while lib.popword_spot_sentence_word(spotter, len(found), word):
        times = word.start + wrapped_frames, word.end + wrapped_frames
        found.append(SentenceWord.at_frames(_text(word.text), *times))
    return tuple(found)
