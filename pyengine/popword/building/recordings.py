"""The recordings that a build is given, as clips and then as takes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from popword.building.config import BuildConfig
from popword.corpus.clips import MAX_TAKES, Clip, no_takes_error
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects
from popword.corpus.takes import read_takes
from popword.errors import CorpusError
from popword.rom.format import MAX_WORDS
from popword.rom.image import Rom
from popword.runtime.recognizer import Recognizer

MAX_TAKES_A_WORD = 10_000


@dataclass(frozen=True)
class Recordings:
    """The parameters of `build` that have these names."""

    corpus: CorpusLike | None
    unknown: CorpusLike | None
    words: Sequence[str] | None
    split: Split
    audio_channel: int | None

    def listed(self) -> list[Clip]:
        if self.corpus is None:
            return []
        return load_corpus(self.corpus, self.split, channel=self.audio_channel)

    def sorted_out(
        self, clips: list[Clip], typed: Iterable[str] = ()
    ) -> tuple[list[Clip], list[Clip]]:
        """Of the `listed` clips, those of the ROM's words, and with `unknown` those to reject."""
        if self.words is not None:
            also = {clip.word for clip in clips}.intersection(typed)
            clips = load_corpus(clips, words=[*self.words, *also])
        known = [*typed, *(clip.word for clip in clips if not clip.to_reject)]
        clips = clips + load_rejects(self.unknown, self.split, known)
        return [c for c in clips if not c.to_reject], [c for c in clips if c.to_reject]


def vocabulary_of(clips: Sequence[Clip], typed: Iterable[str]) -> tuple[str, ...]:
    counts = Counter(dict.fromkeys(typed, 0))
    counts.update(clip.word for clip in clips)
    if not counts:
        raise CorpusError("the corpus has only material to reject, and no words")
    if len(counts) > MAX_WORDS:
        raise CorpusError(
            f"the corpus has {len(counts)} words, and a ROM holds at most {MAX_WORDS}"
        )
    if len(clips) > MAX_TAKES or max(counts.values()) > MAX_TAKES_A_WORD:
        raise CorpusError(f"the limit is {MAX_TAKES_A_WORD} takes a word, and {MAX_TAKES} in all")
    return tuple(sorted(counts))


def heard_by(
    front: Rom, clips: Sequence[Clip], config: BuildConfig, words: tuple[str, ...]
) -> BuildConfig:
    """The `config` with this front end and these words, and the clips as it hears them."""
    takes, unusable = read_takes(clips, Recognizer(front), config.progress) if clips else ([], [])
    if missing := {clip.word for clip in clips} - {take.clip.word for take in takes}:
        raise no_takes_error(missing, unusable)
    labels = np.array([words.index(take.clip.word) for take in takes], np.int64)
    return replace(
        config,
        start=replace(front, words=words),
        takes=takes,
        labels=labels,
        unusable=unusable,
        inferred=inferences(clips),
    )
