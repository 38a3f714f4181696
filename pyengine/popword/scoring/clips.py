"""What came of a corpus's clips, and the figures that follow from it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.corpus.clips import Clip, Problem
from popword.rom.image import Rom
from popword.runtime.cached_features import needed_sensitivity
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, MAX_SENSITIVITY, Utterance, best_of
from popword.scoring.rates import Rate
from popword.scoring.sentences import Order, order_rates, slot_errors
from popword.scoring.streams import Streams


@dataclass(frozen=True)
class Outcome:
    """What `rom` made of a clip at `sensitivity`."""

    clip: Clip
    utterances: Sequence[Utterance]
    rom: Rom = field(repr=False)
    sensitivity: int

    def _needed(self, utterance: Utterance) -> float:
        """A spotter has other grounds than distance, so what it did at `sensitivity` prevails."""
        if not self.rom.spots or not utterance.nearest:
            return needed_sensitivity(utterance)
        own = self.rom.sensitivities[self.rom.words.index(utterance.nearest)]
        needed = needed_sensitivity(utterance, own)
        if utterance.word:
            return min(needed, self.sensitivity)
        return needed if needed > self.sensitivity else np.inf

    @cached_property
    def answer(self) -> Utterance | None:
        return best_of(self.utterances)

    @property
    def nearest(self) -> str | None:
        return self.answer.nearest if self.answer else None

    @property
    def correct(self) -> bool:
        return self.nearest == self.clip.word

    @property
    def accepted(self) -> set[str]:
        return {each.word for each in self.utterances if each.word}

    @property
    def correct_from(self) -> float:
        """The least sensitivity at which this is a correct accept."""
        if self.rom.spots and self.accepted:
            own = (each for each in self.utterances if each.word == self.clip.word)
            return min(map(self._needed, own)) if self._is_right else np.inf
        return self._needed(self.answer) if self.answer and self.correct else np.inf

    @property
    def accepted_from(self) -> float:
        """The least sensitivity at which any utterance has a word."""
        return min(map(self._needed, self.utterances), default=np.inf)

    def to_json(self) -> dict[str, Any]:
        heard = [each for each in self.utterances if each.word]
        outcome = "false" if heard else "rejected"
        if self.clip.word in self.rom.words:
            outcome = "missed" if not heard else "right" if self._is_right else "wrong"
        return {
            "file": str(self.clip.path),
            "said": self.clip.word,
            "outcome": outcome,
            "heard": [each.text for each in heard],
            "nearest": self.nearest,
            "distance": self.answer and self.answer.distance,
            "threshold": self.answer and self.answer.threshold,
        }

    @property
    def _is_right(self) -> bool:
        if self.clip.word in self.rom.intents:
            return Order.of(self.clip, self.utterances, self.rom).verdict == "right"
        if self.clip.word in self.rom.wake_phrases:
            return self.clip.word in self.accepted
        return self.correct and self.clip.word in self.accepted


def _rate(outcomes: Sequence[Outcome], hit: Callable[[Outcome], bool]) -> Rate:
    return Rate.of([hit(each) for each in outcomes], [each.clip.speaker for each in outcomes])


def _grouped(outcomes: Sequence[Outcome], key: str) -> list[tuple[str, list[Outcome]]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[getattr(outcome.clip, key)].append(outcome)
    return sorted(groups.items())


@dataclass(frozen=True)
class Evaluation:
    """`spoken` are the clips of the ROM's words, and `rejects` all the others.

    Long recordings are in neither: `streams` has them.
    """

    rom: Rom
    spoken: Sequence[Outcome]
    rejects: Sequence[Outcome]
    sensitivity: int = DEFAULT_SENSITIVITY
    unusable: Sequence[Problem] = ()
    warnings: Sequence[str] = ()
    trained_on: bool = False
    inferred: Sequence[str] = ()
    streams: Streams | None = None

    @property
    def accuracy(self) -> Rate:
        return _rate(self.spoken, lambda each: each.correct)

    @property
    def correct_accepts(self) -> Rate:
        return self.correct_accepts_of(self.rom.words)

    def correct_accepts_of(self, words: Sequence[str]) -> Rate:
        outcomes = [each for each in self.spoken if each.clip.word in words]
        return _rate(outcomes, lambda each: each.correct_from <= self.sensitivity)

    def _accepted(self, outcomes: Sequence[Outcome]) -> Rate:
        return _rate(outcomes, lambda each: each.accepted_from <= self.sensitivity)

    @property
    def false_accepts(self) -> Rate:
        return self._accepted(self.rejects)

    @property
    def false_accepts_by_word(self) -> dict[str, Rate]:
        return {word: self._accepted(group) for word, group in _grouped(self.rejects, "word")}

    @property
    def headlines(self) -> dict[str, Rate]:
        """The main figures that there are clips for. A spotter's are what a device would do."""
        names = "accuracy", "correct_accepts", "false_accepts"
        rates = {name: getattr(self, name) for name in names[self.rom.spots :]}
        if self.orders and not self._gated:  # an intent with a wrong slot is no correct accept
            others = set(self.rom.words) - set(self.rom.intents)
            rates["correct_accepts"] = self.correct_accepts_of(list(others))
        rates = order_rates(self.orders) | (self._gated or rates)
        return {name: rate for name, rate in rates.items() if rate.total}

    @cached_property
    def orders(self) -> list[Order]:
        """The clips of a grammar's intents."""
        own = (each for each in self.spoken if each.clip.word in self.rom.intents)
        return [Order.of(each.clip, each.utterances, self.rom) for each in own]

    @property
    def slot_errors(self) -> dict[str, Rate]:
        return slot_errors(self.orders)

    @cached_property
    def _gated(self) -> dict[str, Rate]:
        """The wake phrases' figures apart from the commands', if the ROM has wake phrases."""
        if not (phrases := set(self.rom.wake_phrases)):
            return {}
        wakes = [each for each in self.spoken if each.clip.word in phrases]
        plain = set(self.rom.words) - phrases - set(self.rom.intents)
        commands = [each for each in self.spoken if each.clip.word in plain]
        others = self.rejects if len(self.rom.words) > len(phrases) else []

        def right(outcome: Outcome) -> bool:
            return outcome.correct and bool(outcome.accepted)

        return {
            "wakes": _rate(wakes, lambda each: each.clip.word in each.accepted),
            "false_wakes": _rate(self.rejects, lambda each: bool(each.accepted & phrases)),
            "right_commands": _rate(commands, right),
            "wrong_commands": _rate(commands, lambda each: bool(each.accepted) and not right(each)),
            "missed_commands": _rate(commands, lambda each: not each.accepted),
            "false_commands": _rate(others, lambda each: bool(each.accepted - phrases)),
        }

    def correct_accepts_by(self, key: str) -> dict[str, Rate]:
        """By "word" or by "speaker"."""
        return {
            name: _rate(group, lambda each: each.correct_from <= self.sensitivity)
            for name, group in _grouped(self.spoken, key)
        }

    def accuracy_by(self, key: str) -> dict[str, Rate]:
        """By "word" or by "speaker"."""
        groups = _grouped(self.spoken, key)
        return {name: _rate(group, lambda each: each.correct) for name, group in groups}

    @property
    def confusions(self) -> Counter[tuple[str, str | None]]:
        """How often each word was taken for another, or for None where no speech was found."""
        return Counter((each.clip.word, each.nearest) for each in self.spoken if not each.correct)

    @cached_property
    def _limits(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Noise is easy to reject and would flatter the curve, so it counts only if alone."""
        rivals = [each for each in self.rejects if not each.clip.is_noise] or self.rejects
        return (
            np.array([each.correct_from for each in self.spoken]),
            np.sort([each.accepted_from for each in rivals]),
        )

    @property
    def curve(self) -> list[tuple[int, float, float]]:
        """Each sensitivity, with its correct accepts and its false accepts of unknown words."""
        right, wrong = self._limits
        return [
            (at, (right <= at).sum() / max(len(right), 1), (wrong <= at).sum() / max(len(wrong), 1))
            for at in range(MAX_SENSITIVITY + 1)
        ]

    def correct_accepts_at(self, false_accepts: float) -> float | None:
        """At the highest threshold that keeps false accepts of unknown words within this share."""
        right, wrong = self._limits
        if not len(right) or not len(wrong):
            return None
        return float(np.mean(right < np.append(wrong, np.inf)[int(false_accepts * len(wrong))]))

    def to_json(self) -> dict[str, Any]:
        def share(rate: Rate) -> float | None:
            return rate.value if rate.total else None

        def table(rates: dict[str, Rate]) -> dict[str, dict[str, float]]:
            return {name: rate.to_json() for name, rate in rates.items()}

        rates = (
            (order_rates(self.orders) if self.orders else {})
            | self._gated
            | {
                name: getattr(self, name)
                for name in ("accuracy", "correct_accepts", "false_accepts")
            }
        )
        return {
            **{name: share(rate) for name, rate in rates.items()},
            "correct_accepts_at_10_percent": self.correct_accepts_at(0.1),
            "sensitivity": self.sensitivity,
            "intervals": table(rates),
            "by_word": table(self.accuracy_by("word")),
            "by_speaker": table(self.accuracy_by("speaker")),
            "false_accepts_by_word": table(self.false_accepts_by_word),
            "slot_errors": table(self.slot_errors),
            "confusions": [
                {"word": word, "taken_for": other, "count": count}
                for (word, other), count in self.confusions.most_common()
            ],
            "clips": [each.to_json() for each in (*self.spoken, *self.rejects)],
            "curve": [
                {"sensitivity": at, "correct_accepts": right, "false_accepts": wrong}
                for at, right, wrong in (self.curve if self.rejects else ())
            ],
            "streams": self.streams.to_json() if self.streams else None,
            "trained_on": self.trained_on,
            "inferred": list(self.inferred),
            "unusable": [each.to_json() for each in self.unusable],
            "warnings": list(self.warnings),
        }
