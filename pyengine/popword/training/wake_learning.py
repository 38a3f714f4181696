"""A spotter's training: cluster, refine against the bank's near misses, and set thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from popword.rom.format import Rom, Spotting
from popword.training.calibration import Mask
from popword.training.material.bank import Indices
from popword.training.material.lessons import Lessons, Syllabus
from popword.training.material.near_misses import Dips, Listening
from popword.training.material.tape import Floats, Tape
from popword.training.model.phones import StartingZones
from popword.training.model.spot_refine import SpotRecipe, SpotTrainer, quantised
from popword.training.model.spot_templates import first_templates, take_distances
from popword.training.model.templates import Clustering
from popword.training.wake_thresholds import with_thresholds
from popword.work import Progress

_ROUNDS, _TWIN_ROUNDS = 12, 9
_MISSES_A_PHRASE = 400
_JUDGED_TAKES = 100


@dataclass(frozen=True)
class WakePlan:
    """`start` has the front end, the words and the settings. Without a `size`, its zones stay."""

    start: Rom
    size: str | None
    templates: list[int]
    recipe: SpotRecipe
    false_wakes_per_hour: float = 1
    clustering: Clustering = Clustering()  # noqa: RUF009
    seed: int = 0


class _Course:
    def __init__(self, plan: WakePlan, tape: Tape, labels: Indices, weights: Floats) -> None:
        self._plan, self._tape = plan, tape
        self._wakes, self._lag = (
            len(plan.start.wake_phrases),
            (plan.start.spotting or Spotting()).lag,
        )
        self.syllabus = Syllabus(tape, plan.start.words, self._wakes, labels, weights)
        self.takes = [
            tape.takes[(labels == word) & (weights > 0)] for word in range(len(plan.start.words))
        ]
        self._lengths = [round(np.median(np.diff(spans))) for spans in self.takes]
        self._taught = Listening(tape, tape.speech, tape.sounds, tape.own)
        self._held = Listening(tape, tape.held)
        self._earlier_misses = np.empty((0, 2), np.int64)

    def _false(self, dips: Dips, word: int) -> tuple[Indices, Indices]:
        """The spans and distances of those dips where the word is not known to be said."""
        ends = dips.frames - self._lag
        spans = np.c_[ends - self._lengths[word], ends]
        false = ~self.syllabus.said_in(spans)[:, word]
        return spans[false], dips.distances[false]

    def mine(self, rom: Rom) -> None:
        """What lies as near as the nearer takes do is taken to be the phrase itself."""
        misses = []
        for word, dips in enumerate(self._taught.dips(rom, self._wakes)):
            spans, distances = self._false(dips, word)
            judged = self.takes[word][:: len(self.takes[word]) // _JUDGED_TAKES + 1]
            genuine = distances < np.median(take_distances(rom, self._tape, judged, word))
            genuine[_JUDGED_TAKES // 4 :] = False
            self.syllabus.spare(word, spans[genuine])
            nearest = spans[~genuine][:_MISSES_A_PHRASE]
            misses += [nearest, nearest[: _MISSES_A_PHRASE // 4]]
        found = np.concatenate(misses)
        self.syllabus.near_misses = np.r_[found, self._earlier_misses[::2]]
        self._earlier_misses = found

    def calibrated(self, rom: Rom) -> Rom:
        found = enumerate(self._held.dips(rom, len(rom.words)))
        dips = [self._false(each, word)[1] for word, each in found]
        return with_thresholds(rom, dips, self._held.hours, self._plan.false_wakes_per_hour)


def learn_to_spot(
    plan: WakePlan, tape: Tape, labels: Indices, weights: Floats, held: Mask, progress: Progress
) -> tuple[Rom, Rom | None]:
    """The ROM, and its twin: itself at an earlier step, before it first saw the `held` takes."""

    def reported(steps: np.ndarray) -> Iterator[int]:
        for step in steps.tolist():
            yield step
            progress("Training", step + 1, plan.recipe.steps)

    with threadpool_limits(1):  # with more, BLAS adds in an order that varies
        course, rom, twin = _Course(plan, tape, labels, weights * ~held), plan.start, None
        zones = StartingZones.load(plan.size) if plan.size else None
        if zones:
            lessons = Lessons(course.syllabus, np.random.default_rng([plan.seed, 8]))
            rom = replace(rom, zones=quantised(zones, lessons))
        rom = first_templates(rom, tape, course.takes, plan.templates, plan.clustering, plan.seed)
        trainer = SpotTrainer(rom, zones, course.syllabus, plan.recipe, plan.seed)
        for done, steps in enumerate(np.array_split(np.arange(plan.recipe.steps), _ROUNDS)):
            if done == _TWIN_ROUNDS and held.any():
                twin = course.calibrated(rom)
                course.syllabus.use(weights)
            course.mine(rom)
            trainer.train(reported(steps))
            rom = trainer.to_rom()
        return course.calibrated(rom), twin
