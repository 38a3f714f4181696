"""What to expect of a ROM, and the takes that are held out to measure it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from popword.corpus.speakers import person_of
from popword.corpus.takes import Take
from popword.scoring.clips import Evaluation
from popword.scoring.rates import Rate

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

ENOUGH_SPEAKERS = 4  # for a ROM that strangers can use
_FEWEST_HELD_OUT = 20


@dataclass(frozen=True)
class Outlook:
    """The share of takes that should be heard, in a quiet room and in noise 10 dB down."""

    quiet: float
    noisy: float


@dataclass(frozen=True)
class Estimate:
    """What to expect. `held_out` and `impostors` say what it was measured on."""

    evaluation: Evaluation
    held_out: str
    false_accepts: Rate | None = None
    impostors: str = ""

    @property
    def left_out(self) -> list[str]:
        """The words of which no take was held out, and of which the figures say nothing."""
        covered = {outcome.clip.word for outcome in self.evaluation.spoken}
        return [word for word in self.evaluation.rom.words if word not in covered]


def _whole_speakers(speakers: NDArray[np.str_], order: NDArray[np.str_], labels: Indices) -> Mask:
    """A fifth of `order`, and more until every word is among their takes. Every word also stays."""
    held, words = np.zeros(len(speakers), bool), len(np.unique(labels))
    wanted = round(len(order) / 5 + 0.3)
    for name in order:
        theirs = speakers == name
        needed = wanted > 0 or not np.isin(labels[theirs], labels[held]).all()
        if needed and np.count_nonzero(np.bincount(labels[~held & ~theirs])) == words:
            held, wanted = held | theirs, wanted - 1
        if wanted <= 0 and np.count_nonzero(np.bincount(labels[held])) == words:
            break
    return held


def _describe(held: Sequence[Take], speakers_stay: bool) -> str:
    if speakers_stay:
        return f"{len(held)} takes by speakers who are also in training"
    speakers = len({person_of(take.clip) for take in held})
    doubt = ", if the inferred speakers are right" * any(take.clip.guessed for take in held)
    return f"{len(held)} takes by {speakers} speakers not in training{doubt}"


def hold_out(
    takes: Sequence[Take], labels: Indices, heard: frozenset[int], seed: int
) -> tuple[Mask, str]:
    """A fifth of the speakers or else of the takes, or none if that is too few, and its name.

    A speaker with a clip in `heard` is known to the zones already, and cannot be held out.
    """
    if not takes:
        return np.zeros(0, bool), ""
    rng = np.random.default_rng([seed, 4])
    speakers = np.array([person_of(take.clip) for take in takes])
    marks = np.array([take.mark for take in takes])
    fresh = ~np.isin(speakers, speakers[np.isin(marks, list(heard))])
    names = np.unique(speakers[fresh & (speakers != "")])
    by_speaker = _whole_speakers(speakers, rng.permutation(names), labels)
    by_take = np.zeros(len(takes), bool)
    for word in np.unique(labels):
        members = rng.permutation(np.flatnonzero(fresh & (labels == word)))
        by_take[members[: (len(members) + 1) // 5]] = True

    for held in by_speaker & (len(names) >= ENOUGH_SPEAKERS), by_take:
        held &= ~np.isin(marks, marks[~held])
        if held.sum() >= _FEWEST_HELD_OUT // (1 if held is by_take else 2) and set(
            labels[~held]
        ) == set(labels):
            return held, _describe(list(compress(takes, held)), held is by_take)
    return np.zeros(len(takes), bool), ""
