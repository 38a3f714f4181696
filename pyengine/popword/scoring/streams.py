"""Scoring long recordings: what came of their labels, and false accepts an hour."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, NamedTuple

from popword.corpus.clips import Clip
from popword.corpus.labels import Label
from popword.errors import PopwordError
from popword.rom.image import Rom
from popword.rom.names import spelled_as
from popword.runtime.cached_features import CachedFeatures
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


def _mistaken(
    labels: Sequence[Label], hits: Sequence[bool], spare: Sequence[Utterance], rom: Rom
) -> tuple[dict[int, Utterance], list[Utterance]]:
    """Of the words that hit no label: the wrong commands by their label's index, and the rest."""
    missed = [i for i, hit in enumerate(hits) if not hit and labels[i].word not in rom.wake_phrases]
    wrong, false = dict[int, Utterance](), []
    for each in spare:
        begun = bisect_right(missed, each.end + _SLACK_SECONDS, key=lambda i: labels[i].start)
        near = [
            index
            for index in missed[max(begun - 2, 0) : begun]  # the slack may reach the next label
            if index not in wrong and labels[index].end + _SLACK_SECONDS >= each.start
        ]
        if near and each.word not in rom.wake_phrases:
            wrong[near[0]] = each
        else:
            false.append(each)
    return wrong, false


@dataclass(frozen=True)
class Recording:
    """`labels` are those of the ROM's words. `wrong` has the commands heard in place of some.

    `counts` has hits and false accepts by sensitivity: the wake phrases', if the ROM has any.
    """

    clip: Clip
    seconds: float
    labels: list[Label]
    hits: list[bool]
    false_accepts: list[Utterance]
    wrong: dict[int, Utterance]
    counts: dict[int, tuple[int, int]]

    @classmethod
    def scored(
        cls, clip: Clip, labels: list[Label], hearing: CachedFeatures, rom: Rom, sensitivity: int
    ) -> "Recording":
        counts, counted = {}, set(rom.wake_phrases or rom.words)
        for at in sorted({sensitivity, *(_SPOTTER_CURVE if rom.spots else _ENDPOINT_CURVE)}):
            hits, spare = pair_up(labels, hearing.at(at))
            wrong, false = _mistaken(labels, hits, spare, rom)
            counts[at] = (
                sum(label.word in counted for label in compress(labels, hits)),
                sum(each.word in counted for each in false),
            )
            if at == sensitivity:
                chosen = hits, false, wrong
        return cls(clip, hearing.seconds, labels, *chosen, counts)


class Point(NamedTuple):
    sensitivity: int
    hits: float
    false_accepts_an_hour: float


@dataclass(frozen=True)
class Streams:
    words: Sequence[str]
    recordings: Sequence[Recording]
    wake_phrases: Sequence[str] = ()

    @property
    def hours(self) -> float:
        return sum(each.seconds for each in self.recordings) / 3600

    def _named(self, word: str | None) -> Sequence[str]:
        if word is not None and spelled_as(word, self.words) not in self.words:
            raise PopwordError(f"there is no word {word!r}")
        return self.words if word is None else [spelled_as(word, self.words)]

    def hits(self, word: str | None = None) -> Rate:
        """Of one word, or of all."""
        return self._share(self._named(word), "hit")

    def _share(self, words: Sequence[str], fate: Literal["hit", "wrong", "missed"]) -> Rate:
        fates = [
            "hit" if each.hits[index] else "wrong" if index in each.wrong else "missed"
            for each in self.recordings
            for index, label in enumerate(each.labels)
            if label.word in words
        ]
        return Rate.of([each == fate for each in fates], [""] * len(fates))

    def _hourly(self, words: Sequence[str]) -> Hourly:
        return Hourly(sum(heard.word in words for _, heard in self.mistakes), self.hours)

    @property
    def headlines(self) -> dict[str, Rate | Hourly]:
        """The wake phrases' figures, and then the commands'. A share needs labels to be there."""
        commands = [word for word in self.words if word not in self.wake_phrases]
        figures = dict[str, Rate | Hourly]()
        if self.wake_phrases:
            figures["wakes"] = self._share(self.wake_phrases, "hit")
            figures["false_wakes"] = self._hourly(self.wake_phrases)
        if commands:
            figures["right_commands"] = self._share(commands, "hit")
            figures["wrong_commands"] = self._share(commands, "wrong")
            figures["missed_commands"] = self._share(commands, "missed")
            figures["false_commands"] = self._hourly(commands)
        return {name: f for name, f in figures.items() if isinstance(f, Hourly) or f.total}

    @property
    def confusions(self) -> list[tuple[Clip, Label, Utterance]]:
        """The wrong commands: what was said, and what was heard in its place."""
        return [
            (each.clip, each.labels[index], heard)
            for each in self.recordings
            for index, heard in each.wrong.items()
        ]

    @property
    def mistakes(self) -> list[tuple[Clip, Utterance]]:
        return [(each.clip, heard) for each in self.recordings for heard in each.false_accepts]

    def false_accepts(self, word: str | None = None) -> Hourly:
        """Of one word, or of all. A wrong command is none."""
        return self._hourly(self._named(word))

    @property
    def curve_labels(self) -> int:
        return self._share(self.wake_phrases or self.words, "hit").total

    @property
    def curve_names(self) -> tuple[str, str]:
        return ("Wakes", "False wakes") if self.wake_phrases else ("Hits", "False accepts")

    @property
    def curve(self) -> list[Point]:
        """Of the wake phrases alone, if the ROM has any."""
        labels, points = max(self.curve_labels, 1), []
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
            **{
                name + "_an_hour" * isinstance(figure, Hourly): figure.to_json()
                for name, figure in self.headlines.items()
            },
            **figures(None),
            "by_word": {word: figures(word) for word in self.words},
            "curve": [point._asdict() for point in self.curve],
            "false_accepts": [
                {"file": str(clip.path), **{name: getattr(heard, name) for name in fields}}
                for clip, heard in self.mistakes
            ],
            "confusions": [
                {"file": str(clip.path), "said": label.word}
                | {name: getattr(heard, name) for name in fields}
                for clip, label, heard in self.confusions
            ],
        }
