"""Where a phrase comes near to being heard, in audio in which nobody says it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from popword.building.streaming.negatives import Negatives
from popword.rom.phrases import Phrase
from popword.runtime.examining import Examiner, Findings, best_apart
from popword.runtime.recognizer import Recognizer
from popword.work import map_threads


@dataclass(frozen=True)
class Places:
    """A phrase's findings in each piece of some audio."""

    audio: Negatives
    findings: list[Findings]


def places_of(
    recognizer: Recognizer, phrase: Phrase, negatives: Sequence[Negatives]
) -> list[Places]:
    examiner = Examiner(recognizer, phrase, phrase.word < len(recognizer.rom.wake_phrases))
    found = iter(map_threads(examiner.findings, [p for kind in negatives for p in kind.pieces]))
    return [Places(kind, [next(found) for _ in kind.pieces]) for kind in negatives]


def distances_of(phrases: Sequence[Places]) -> np.ndarray:
    """Of several phrases in the same audio, sorted. Those that overlap count as the nearest one."""
    pieces = (
        np.sort(np.concatenate(own), order="end")
        for own in zip(*(p.findings for p in phrases), strict=True)
    )
    nearest = [best_apart(each)["distance"] for each in pieces]
    return np.sort(np.concatenate([np.empty(0), *nearest]))
