"""Scoring long recordings: hits on their labels, and false accepts an hour."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from popword.corpus.clips import Clip
from popword.corpus.labels import Label
from popword.errors import PopwordError
from popword.rom.format import Rom
from popword.rom.names import spelled_as
from popword.runtime.hearing import Hearing
from popword.runtime.recognizer import Utterance
from popword.scoring.rates import Hourly, Rate

_SLACK_SECONDS = 0.3
_SPOTTER_CURVE, _ENDPOINT_CURVE = range(30, 71, 2), range(0, 101, 5)


def pair_up(
    labels: Sequence[Label], heard: Sequence[Utterance]
) -> tuple[list[bool], list[Utterance]]:
    """Whether each label was hit, and the false accepts. Both lists are in the order of time.

    A word hits a label of that word which it overlaps. A second hit on one label is a false accept.
    """
    waiting, hits, false = defaultdict(list), [False] * len(labels), []
    for index in reversed(range(len(labels))):
        waiting[labels[index].word].append(index)
    for each in (each for each in heard if each.word is not None):
        queue = waiting[each.word or ""]
        while queue and labels[queue[-1]].end + _SLACK_SECONDS < each.start:
            queue.pop()
        if queue and labels[queue[-1]].start - _SLACK_SECONDS <= each.end:
            hits[queue.pop()] = True
        else:
            false.append(each)
    return hits, false


@dataclass(frozen=True)
class Recording:
    """`labels` are those of the ROM's words. `counts` has hits and false accepts by sensitivity."""

    clip: Clip
    seconds: float
    labels: list[Label]
    hits: list[bool]
    false_accepts: list[Utterance]
    counts: dict[int, tuple[int, int]]

    @classmethod
    def scored(
        cls, clip: Clip, labels: list[Label], hearing: Hearing, rom: Rom, sensitivity: int
    ) -> "Recording":
        counts = {}
        for at in sorted({sensitivity, *(_SPOTTER_CURVE if rom.spotting else _ENDPOINT_CURVE)}):
            hits, false = pair_up(labels, hearing.at(at))
            counts[at] = sum(hits), len(false)
            if at == sensitivity:
                chosen = hits, false
        return cls(clip, hearing.seconds, labels, *chosen, counts)


class Point(NamedTuple):
    sensitivity: int
    hits: float
    false_accepts_an_hour: float


@dataclass(frozen=True)
class Streams:
    words: Sequence[str]
    recordings: Sequence[Recording]

    @property
    def hours(self) -> float:
        return sum(each.seconds for each in self.recordings) / 3600

    def _named(self, word: str | None) -> Sequence[str]:
        if word is not None and spelled_as(word, self.words) not in self.words:
            raise PopwordError(f"there is no word {word!r}")
        return self.words if word is None else [spelled_as(word, self.words)]

    def hits(self, word: str | None = None) -> Rate:
        """Of one word, or of all."""
        words = self._named(word)
        pairs = (
            pair for each in self.recordings for pair in zip(each.labels, each.hits, strict=True)
        )
        hits = [hit for label, hit in pairs if label.word in words]
        return Rate.of(hits, [""] * len(hits))

    @property
    def mistakes(self) -> list[tuple[Clip, Utterance]]:
        return [(each.clip, heard) for each in self.recordings for heard in each.false_accepts]

    def false_accepts(self, word: str | None = None) -> Hourly:
        words = self._named(word)
        return Hourly(sum(heard.word in words for _, heard in self.mistakes), self.hours)

    @property
    def curve(self) -> list[Point]:
        labels, points = max(self.hits().total, 1), []
        for at in self.recordings[0].counts:
            hits, false = map(sum, zip(*(each.counts[at] for each in self.recordings), strict=True))
            points.append(Point(at, hits / labels, false / self.hours))
        return points

    def to_json(self) -> dict[str, Any]:
        def figures(word: str | None) -> dict[str, Any]:
            hits = self.hits(word).to_json() if self.hits(word).total else None
            return {"hits": hits, "false_accepts_an_hour": self.false_accepts(word).to_json()}

        fields = "start", "end", "word", "distance"
        return {
            "recordings": len(self.recordings),
            "hours": self.hours,
            **figures(None),
            "by_word": {word: figures(word) for word in self.words},
            "curve": [point._asdict() for point in self.curve],
            "false_accepts": [
                {"file": str(clip.path), **{name: getattr(heard, name) for name in fields}}
                for clip, heard in self.mistakes
            ],
        }
