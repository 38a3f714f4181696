"""What the experiments need of a recognizer, and of speech."""

from dataclasses import dataclass
from itertools import count
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from popword.corpus.listing import CorpusLike, load_corpus
from popword.corpus.takes import patterns_of, read_takes
from popword.rom.format import Bits
from popword.rom.image import Rom
from popword.runtime.recognizer import Recognizer

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Speech:
    """Takes as the C front end heard them. `rounds` counts a speaker's takes of a word from 0."""

    frames: Vector
    bits: Bits
    labels: NDArray[np.int64]
    speakers: NDArray[np.str_]
    rounds: NDArray[np.int64]

    @classmethod
    def read(cls, corpus: CorpusLike, rom: Rom) -> Self:
        """The usable takes of the ROM's words."""
        clips = [clip for clip in load_corpus(corpus) if clip.word in rom.words]
        takes, _ = read_takes(clips, Recognizer(rom))
        cells = patterns_of(take.utterance for take in takes)["cells"].astype(float)
        keys = [(take.clip.speaker, take.clip.word) for take in takes]
        counters = {key: count() for key in keys}
        return cls(
            (cells - cells.mean(axis=1, keepdims=True)) / 16,
            np.array([take.utterance.bits for take in takes]),
            np.array([rom.words.index(word) for _, word in keys]),
            np.array([speaker for speaker, _ in keys]),
            np.array([next(counters[key]) for key in keys]),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: NDArray[Any]) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    def by(self, *speakers: str) -> Self:
        return self[np.isin(self.speakers, speakers)]


class Model(Protocol):
    """An immutable recognizer. Those trained from one start have comparable parameters."""

    @property
    def parameters(self) -> Vector:
        """Such that a weighted mean of two recognizers' is a recognizer's."""

    def with_parameters(self, parameters: Vector) -> Self: ...

    def trained(self, speech: Speech) -> Self:
        """Trained further from here."""

    def scores(self, speech: Speech) -> Vector:
        """For each take and word; higher is better."""

    def distances(self, others: Vector) -> Vector:
        """To each row of parameters."""


def hits(model: Model, speech: Speech) -> NDArray[np.bool_]:
    return model.scores(speech).argmax(axis=1) == speech.labels
