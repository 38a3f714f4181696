"""What a build tells its user."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from popword.building.config import BuildConfig, BuildResult
from popword.building.estimates import ENOUGH_SPEAKERS, Estimate, Outlook
from popword.building.review import review
from popword.corpus.clips import Problem
from popword.corpus.listing import some_of
from popword.corpus.speakers import person_of
from popword.corpus.takes import Take
from popword.rom.image import Rom
from popword.scoring.evaluating import quality_warnings
from popword.text.pronouncing import Pronunciation


@dataclass(frozen=True)
class Build:
    """`estimate` is None where too little could be held out. `confused` has pairs of words.

    `outlook` tells how well each typed English wake phrase should do that has no recordings.
    """

    rom: Rom
    takes: int
    speakers: int
    estimate: Estimate | None
    confused: list[tuple[str, str, float]]
    unusable: list[Problem]
    suspect: list[Problem]
    warnings: list[str]
    inferred: list[str]
    false_wakes_per_hour: float | None = None
    pronunciations: Mapping[str, Sequence[Pronunciation]] = field(default_factory=dict)
    outlook: Mapping[str, Outlook] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        estimate = self.estimate and {
            "held_out": self.estimate.held_out,
            "left_out": self.estimate.left_out,
            "accuracy": self.estimate.evaluation.accuracy.to_json(),
            "correct_accepts": self.estimate.evaluation.correct_accepts.to_json(),
            "false_accepts": self.estimate.false_accepts and self.estimate.false_accepts.to_json(),
        }
        plain = "takes", "speakers", "false_wakes_per_hour", "confused", "warnings", "inferred"
        return {
            "bytes": len(self.rom.image),
            "words": self.rom.words,
            **{name: getattr(self, name) for name in plain},
            "estimate": estimate,
            "pronunciations": {
                w: [each.ipa for each in ways] for w, ways in self.pronunciations.items()
            },
            "outlook": {word: asdict(each) for word, each in self.outlook.items()},
            "unusable": [each.to_json() for each in self.unusable],
            "suspect": [each.to_json() for each in self.suspect],
        }


def _voice_warnings(takes: Sequence[Take], speakers: int, typed: Iterable[str]) -> list[str]:
    recorded = {take.clip.word for take in takes} - set(typed)
    if not recorded or speakers >= ENOUGH_SPEAKERS:
        return []
    if typed:
        return [f"not typed, so learned from the recorded voices alone: {some_of(recorded)}"]
    who = f"{speakers} speaker{'s' * (speakers > 1)}" if speakers else "no named speakers"
    return [
        f"the corpus has {who}, so this ROM is for the recorded voices, and may miss other "
        "people. To widen it, add --say for each word, or record more speakers"
    ]


def account_of(config: BuildConfig, made: BuildResult[Rom], front: Rom) -> Build:
    """`front` is the front end that the takes were checked against."""
    takes, held_out = config.takes, made.estimate.evaluation if made.estimate else None
    judge = made.judge or replace(config.start, words=())
    suspect, confused = review(judge, config.start.words, takes, config.labels, held_out)
    speakers = len({person_of(take.clip) for take in takes} - {""})
    warnings = quality_warnings([take.quality for take in takes], front) + made.warnings
    return Build(
        rom=made.rom,
        takes=len(takes),
        speakers=speakers,
        estimate=made.estimate,
        confused=confused if takes else made.confused,
        unusable=config.unusable + made.unusable,
        suspect=suspect,
        warnings=warnings + _voice_warnings(takes, speakers, config.typed),
        inferred=config.inferred,
        false_wakes_per_hour=config.false_wakes_per_hour or None,
        pronunciations=config.typed,
        outlook=made.outlook,
    )
