"""Keeps the audio of what a recognizer hears or nearly hears, to build a better ROM from."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from popword.audio.reading import Samples, as_samples, write_wav
from popword.files import PathLike, make_folder
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE
from popword.runtime.recognizer import Recognizer, Utterance, in_frames

_NOT_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*.]')  # of folders, on some system
_NEAR = 1.2  # times the threshold
_MARGIN_SECONDS, _SETTLED_SECONDS, _KEPT_SECONDS = 0.5, 1.5, 20


class Collector:
    """Listens as `recognizer` does, and writes a WAV file for each word into `folder`.

    A word that is accepted goes into `heard/WORD`, and one that nearly is into `missed/WORD`.
    """

    def __init__(self, recognizer: Recognizer, folder: PathLike) -> None:
        self._recognizer, self._folder = recognizer, Path(folder)
        make_folder(self._folder)

    def stream(self, blocks: Iterable[ArrayLike]) -> Iterator[Utterance]:
        """As `Recognizer.stream`. What is still waiting is written however the stream ends."""
        self._began, self._waiting = datetime.now(), list[Utterance]()
        self._audio = deque[Samples](maxlen=_KEPT_SECONDS * SAMPLE_RATE // FRAME_SAMPLES)
        self._samples, self._last_miss = 0, self._recognizer.last_miss
        try:
            for frame in (each for block in blocks for each in in_frames(as_samples(block))):
                self._audio.append(frame.copy())
                self._samples += len(frame)
                self._note(found := self._recognizer.feed(frame))
                self._write(self._samples / SAMPLE_RATE - _SETTLED_SECONDS)
                yield from found
            self._note(found := self._recognizer.flush())
            yield from found
        finally:
            self._write(np.inf)

    def _note(self, found: Iterable[Utterance]) -> None:
        """Of words that overlap, a near miss gives way to one that is heard or nearer."""
        miss, earlier = self._recognizer.last_miss, self._last_miss
        utterances, self._last_miss = [*found, None if miss is earlier else miss], miss
        for new in (each for each in utterances if each and each.nearest):
            rivals = [each for each in self._waiting if _overlap(each, new)]
            if new.word or (_excess(new) <= _NEAR and all(_beats(new, each) for each in rivals)):
                self._waiting = [e for e in self._waiting if e.word or e not in rivals] + [new]

    def _write(self, before: float) -> None:
        for each in [each for each in self._waiting if each.end < before]:
            self._waiting.remove(each)
            audio = np.concatenate(self._audio)
            times = np.array([each.start - _MARGIN_SECONDS, each.end + _MARGIN_SECONDS])
            first, end = (times * SAMPLE_RATE - self._samples + len(audio)).clip(0).astype(int)
            name = _NOT_IN_NAMES.sub("_", each.nearest or "")[:60].strip() or "_"
            make_folder(folder := self._folder / ("heard" if each.word else "missed") / name)
            stem = f"{self._began + timedelta(seconds=each.start):%Y%m%d-%H%M%S}"
            paths = (folder / f"{stem}-{number}.wav" for number in count(1))
            write_wav(next(path for path in paths if not path.exists()), audio[first:end])


def _excess(utterance: Utterance) -> float:
    return (utterance.distance or 0) / max(utterance.threshold, 1)


def _beats(miss: Utterance, other: Utterance) -> bool:
    return not other.word and _excess(miss) < _excess(other)


def _overlap(first: Utterance, second: Utterance) -> bool:
    """By over half of the shorter."""
    shared = min(first.end, second.end) - max(first.start, second.start)
    return 2 * shared > min(first.end - first.start, second.end - second.start)
