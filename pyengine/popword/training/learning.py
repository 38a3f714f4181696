"""The default pipeline: augment, cluster, refine, and set thresholds on what was held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from popword import matching
from popword.corpus.takes import Take, patterns_of
from popword.rom.format import Patterns, Rom
from popword.rom.layers import INPUTS, Shape
from popword.rom.marks import marks_in
from popword.scoring.evaluating import Channel
from popword.training import calibration
from popword.training.calibration import Estimate
from popword.training.material.batches import Batches, Indices
from popword.training.material.examples import Examples, Rejects, make_examples
from popword.training.model import quantisation
from popword.training.model.network import Network
from popword.training.model.refine import SAMPLE, Recipe, refine
from popword.training.model.templates import Clustering, cluster_words
from popword.training.pool import training_pool
from popword.work import Progress, silent

_AUGMENTED_CLIPS = 40_000
_COPIES = 4, 80
_MOST_STEPS = 40_000


@dataclass(frozen=True)
class Plan:
    """`start` has the front end, the words and the zones to begin from.

    With a `shape`, the zones begin at random instead. With `keep_zones` they are not trained.
    """

    start: Rom
    templates: int
    clustering: Clustering = Clustering()  # noqa: RUF009
    shape: Shape | None = None
    keep_zones: bool = False
    seed: int = 0

    def recipe(self, takes: int) -> Recipe:
        steps = min(800 + 6 * takes, _MOST_STEPS)
        if self.keep_zones:
            return Recipe(steps // 4 + 200)
        return Recipe(steps) if self.shape else Recipe(steps, zone_rate=0.006)

    def train(
        self,
        examples: Examples,
        patterns: Patterns,
        labels: Indices,
        recipe: Recipe,
        progress: Progress = silent,
    ) -> Rom:
        """`patterns` and `labels` are the takes as recorded, which give the first templates."""
        rng = np.random.default_rng([self.seed, 6])
        batches, rom, network = Batches(examples, rng), self.start, None
        if not self.keep_zones:
            sample, _ = batches.draw(SAMPLE)
            network = (
                Network.random(INPUTS, self.shape, rng)
                if self.shape
                else quantisation.decode(rom.zones, sample)
            )
            rom = replace(rom, zones=quantisation.encode(network, sample))
        bits = matching.quantise(rom, patterns)
        rom = cluster_words(rom, bits, labels, self.templates, self.clustering, self.seed)
        return refine(rom, network, batches, recipe, rng, progress)


def learn(
    plan: Plan,
    takes: Sequence[Take],
    labels: Indices,
    rejects: Rejects,
    channel: Channel | None,
    progress: Progress,
) -> tuple[Rom, Estimate | None]:
    """Trains the ROM on everything and, beside it, a twin without what is held out."""
    front = Rom(plan.start.bands, plan.start.settings)
    copies = int(np.clip(_AUGMENTED_CLIPS // len(takes), *_COPIES))
    patterns = patterns_of(take.utterance for take in takes)
    unknown = patterns_of(each.utterance for each in rejects.spoken)
    heard = frozenset() if plan.shape else marks_in(plan.start)
    held, held_out = calibration.hold_out(takes, labels, heard, plan.seed)
    unknown_marks = [each.mark for each in rejects.spoken]
    held_unknown = calibration.hold_out_unknown(
        unknown, unknown_marks, plan.start, heard, plan.seed
    )
    recipe = plan.recipe(len(takes))
    usual = calibration.USUAL_FROM_SCRATCH if plan.shape else calibration.USUAL_FROM_STARTING_ZONES

    with training_pool(len(takes)) as pool:
        examples = make_examples(
            takes, labels, rejects, front, copies, pool, plan.seed, channel, progress
        )
        if held_out:
            rest = examples.without(np.flatnonzero(np.r_[held, held_unknown]))
            pending = pool.submit(plan.train, rest, patterns[~held], labels[~held], recipe)
        rom = plan.train(examples, patterns, labels, recipe, progress)
        if not held_out:
            return calibration.with_threshold(rom, usual), None
        twin = pending.result()
    held_takes = list(compress(takes, held))
    threshold, estimate = calibration.calibrate(
        twin, held_takes, held_out, unknown[held_unknown], usual, plan.seed, channel
    )
    return calibration.with_threshold(rom, threshold), estimate
