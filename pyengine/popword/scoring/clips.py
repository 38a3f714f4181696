"""Scoring a ROM on a corpus, through the streaming engine."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.audio.reading import Quality, Samples, open_audio, read_audio
from popword.corpus.clips import Clip, Problem, no_takes_error
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects
from popword.errors import AudioError
from popword.rom.format import Rom, RomLike, as_rom
from popword.rom.marks import mark_of, marks_behind
from popword.runtime.recognizer import (
    DEFAULT_SENSITIVITY,
    MAX_SENSITIVITY,
    Recognizer,
    Utterance,
    best_of,
)
from popword.work import Progress, map_threads, silent

Channel = Callable[[Samples], Samples]
"""Changes a clip on its way to the engine, as a `FrontEnd` does."""

MAX_SIMULATED_SECONDS = 600
_Z_95 = 1.96


@dataclass(frozen=True)
class Rate:
    """A share of clips, with its 95% confidence interval."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / max(self.total, 1)

    @classmethod
    def of(cls, hits: Sequence[bool], speakers: Sequence[str]) -> "Rate":
        """Wilson's interval, widened where a speaker's clips tend to fail together."""
        count, total = sum(map(bool, hits)), len(hits)
        if not total:
            return cls(0, 0, 0, 1)
        share, effective = count / total, float(total)
        groups = np.unique(speakers, return_inverse=True)[1]
        excess = np.bincount(groups, np.array(hits) - share)
        if len(excess) > 1 and (variance := excess @ excess * len(excess) / (len(excess) - 1)):
            effective = min(effective, float(share * (1 - share) * total**2 / variance))
        pull = _Z_95**2 / effective
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
        return cls(count, total, float(low), float(high))

    def __str__(self) -> str:
        interval = f"{100 * self.low:.1f} to {100 * self.high:.1f}"
        return f"{self.value:.1%} ({self.count} of {self.total}; 95% interval {interval})"

    def to_json(self) -> dict[str, float]:
        return {"value": self.value, **vars(self)}


def _needed_sensitivity(utterance: Utterance) -> float:
    if utterance.distance is None or (utterance.distance and not utterance.threshold):
        return np.inf
    return 100 * utterance.distance / max(utterance.threshold, 1) - 50


@dataclass(frozen=True)
class Outcome:
    clip: Clip
    utterances: Sequence[Utterance]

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
    def correct_from(self) -> float:
        """The least sensitivity at which this is a correct accept."""
        return _needed_sensitivity(self.answer) if self.answer and self.correct else np.inf

    @property
    def accepted_from(self) -> float:
        """The least sensitivity at which any utterance has a word."""
        return min(map(_needed_sensitivity, self.utterances), default=np.inf)


def _rate(outcomes: Sequence[Outcome], hit: Callable[[Outcome], bool]) -> Rate:
    return Rate.of([hit(each) for each in outcomes], [each.clip.speaker for each in outcomes])


def _grouped(outcomes: Sequence[Outcome], key: str) -> list[tuple[str, list[Outcome]]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[getattr(outcome.clip, key)].append(outcome)
    return sorted(groups.items())


@dataclass(frozen=True)
class Evaluation:
    """`spoken` are the clips of the ROM's words, and `rejects` all the others."""

    rom: Rom
    spoken: Sequence[Outcome]
    rejects: Sequence[Outcome]
    sensitivity: int = DEFAULT_SENSITIVITY
    unusable: Sequence[Problem] = ()
    warnings: Sequence[str] = ()
    trained_on: bool = False
    inferred: Sequence[str] = ()

    @property
    def accuracy(self) -> Rate:
        return _rate(self.spoken, lambda each: each.correct)

    @property
    def correct_accepts(self) -> Rate:
        return _rate(self.spoken, lambda each: each.correct_from <= self.sensitivity)

    def _accepted(self, outcomes: Sequence[Outcome]) -> Rate:
        return _rate(outcomes, lambda each: each.accepted_from <= self.sensitivity)

    @property
    def false_accepts(self) -> Rate:
        return self._accepted(self.rejects)

    @property
    def false_accepts_by_word(self) -> dict[str, Rate]:
        return {word: self._accepted(group) for word, group in _grouped(self.rejects, "word")}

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

        rates = {
            name: getattr(self, name) for name in ("accuracy", "correct_accepts", "false_accepts")
        }
        return {
            **{name: share(rate) for name, rate in rates.items()},
            "correct_accepts_at_10_percent": self.correct_accepts_at(0.1),
            "sensitivity": self.sensitivity,
            "intervals": table(rates),
            "by_word": table(self.accuracy_by("word")),
            "by_speaker": table(self.accuracy_by("speaker")),
            "false_accepts_by_word": table(self.false_accepts_by_word),
            "confusions": [
                {"word": word, "taken_for": other, "count": count}
                for (word, other), count in self.confusions.most_common()
            ],
            "curve": [
                {"sensitivity": at, "correct_accepts": right, "false_accepts": wrong}
                for at, right, wrong in (self.curve if self.rejects else ())
            ],
            "trained_on": self.trained_on,
            "inferred": list(self.inferred),
            "unusable": [{"file": str(each.path), "cause": each.cause} for each in self.unusable],
            "warnings": list(self.warnings),
        }


def _hear(
    clip: Clip, recognizer: Recognizer, channel: Channel | None
) -> tuple[Outcome, Quality, int] | Problem:
    mark = 0

    def marked(blocks: Iterator[Samples]) -> Iterator[Samples]:
        nonlocal mark
        for block in blocks:
            mark = mark_of(block, mark)
            yield block

    try:
        if channel:
            audio = read_audio(clip.path, max_seconds=MAX_SIMULATED_SECONDS, channel=clip.channel)
            found = recognizer.recognize(channel(audio.samples))
            return Outcome(clip, found), audio.quality, mark_of(audio.samples)
        with open_audio(clip.path, channel=clip.channel) as source:
            found = list(recognizer.fork().stream(marked(source.blocks)))
        return Outcome(clip, found), source.quality, mark
    except AudioError as error:
        return Problem.of(clip, error)


def quality_warnings(qualities: Sequence[Quality], rom: Rom) -> list[str]:
    shortfalls = Counter(each.shortfall(rom) for each in qualities)
    return [f"{count} of {len(qualities)} clips: {why}" for why, count in shortfalls.items() if why]


def evaluate(
    rom: RomLike,
    corpus: CorpusLike,
    unknown: CorpusLike | None = None,
    *,
    sensitivity: int = DEFAULT_SENSITIVITY,
    channel: Channel | None = None,
    split: Split = "test",
    audio_channel: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Recognize every clip. Words that the ROM lacks count as words to reject."""
    rom = as_rom(rom)
    clips = load_corpus(corpus, split, channel=audio_channel, known=rom.words)
    clips += load_rejects(unknown, split)
    recognizer = Recognizer(rom, sensitivity)
    results = map_threads(lambda clip: _hear(clip, recognizer, channel), clips, "Scoring", progress)
    unusable = [each for each in results if isinstance(each, Problem)]
    heard = [each for each in results if not isinstance(each, Problem)]
    if not heard:
        raise no_takes_error({clip.word for clip in clips}, unusable)
    outcomes, qualities, marks = zip(*heard, strict=True)
    warnings = quality_warnings(qualities, rom)
    heard_before = marks_behind(rom)
    trained_on = {
        "words' clips" if outcome.clip.word in rom.words else "clips to reject"
        for outcome, mark in zip(outcomes, marks, strict=True)
        if mark in heard_before
    }
    warnings += [
        f"some or all of the {kind} were in training, so the figures flatter"
        for kind in sorted(trained_on)
    ]
    if lacking := {clip.word for clip in clips if not clip.to_reject} - set(rom.words):
        warnings.append(
            f"not in the ROM, so scored as words to reject: {', '.join(sorted(lacking))}"
        )
    return Evaluation(
        rom,
        [each for each in outcomes if each.clip.word in rom.words],
        [each for each in outcomes if each.clip.word not in rom.words],
        sensitivity,
        unusable,
        warnings,
        bool(trained_on),
        inferences(clips),
    )
