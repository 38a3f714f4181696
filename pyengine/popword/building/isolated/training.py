"""The default pipeline: augment, cluster, refine, and set thresholds on what was held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from popword import matching
from popword.building.clustering import Clustering
from popword.building.estimates import Estimate, hold_out
from popword.building.isolated import quantisation, thresholds
from popword.building.isolated.examples import Examples, Rejects, make_examples
from popword.building.isolated.negatives import make_negatives
from popword.building.isolated.network import Network
from popword.building.isolated.pool import training_pool
from popword.building.isolated.refinement import SAMPLE, Recipe, refine
from popword.building.isolated.sampler import Indices, Kind, Sampler
from popword.building.isolated.templates import cluster_words, without_idle
from popword.corpus.takes import Take, patterns_of
from popword.rom.format import Patterns
from popword.rom.image import IsolatedRom, Rom
from popword.rom.layers import INPUTS, Shape
from popword.rom.marks import marks_in
from popword.scoring.evaluating import Channel, evaluate
from popword.work import Progress, silent

_COPIES_A_TAKE = 18
_AUGMENTED_CLIPS = 40_000, 180_000
_OTHERS = 6000, 40_000
_COPIES = 4, 80
_MOST_STEPS = 80_000
_TRIED_A_WORD = 300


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
        sampler, rom, network = Sampler(examples, rng), self.start, None
        if not self.keep_zones:
            sample, _ = sampler.draw(SAMPLE)
            network = (
                Network.random(INPUTS, self.shape, rng)
                if self.shape
                else quantisation.decode(rom.zones, sample)
            )
            rom = replace(rom, zones=quantisation.encode(network, sample))
        bits = matching.quantise(rom, patterns)
        rom = cluster_words(rom, bits, labels, self.templates, self.clustering, self.seed)
        rom = refine(rom, network, sampler, recipe, rng, progress)
        tried, words = sampler.draw_kinds(_TRIED_A_WORD * len(rom.words), Kind.WORD)
        return without_idle(rom, matching.quantise(rom, tried), words)


def copies_of(labels: Indices) -> Indices:
    """How often each take is augmented. A rare word's takes are drawn more, so they get more."""
    takes, counts = len(labels), np.bincount(labels)
    budget = np.clip(_COPIES_A_TAKE * takes, *_AUGMENTED_CLIPS)
    weights = counts[labels] ** -0.8
    return np.clip(budget * weights / weights.sum(), *_COPIES).astype(np.int64)


def learn(
    plan: Plan,
    takes: Sequence[Take],
    labels: Indices,
    rejects: Rejects,
    channel: Channel | None,
    progress: Progress,
) -> tuple[Rom, Estimate | None]:
    """Trains the ROM on everything and, beside it, a validation model without what is held out."""
    front = IsolatedRom(plan.start.bands, plan.start.settings)
    copies = copies_of(labels)
    negatives = make_negatives(plan.start, int(np.clip(copies.sum(), *_OTHERS)), plan.seed)
    patterns = patterns_of(take.utterance for take in takes)
    unknown = patterns_of(each.utterance for each in rejects.spoken)
    heard = frozenset() if plan.shape else marks_in(plan.start)
    held, held_out = hold_out(takes, labels, heard, plan.seed)
    held_unknown = thresholds.hold_out_unknown([each.mark for each in rejects.spoken], heard)
    recipe = plan.recipe(len(takes))

    with training_pool(len(takes)) as pool:
        examples = make_examples(
            takes, labels, rejects, front, copies, pool, plan.seed, channel, progress
        )
        examples = Examples.joined([examples, negatives.examples]) if negatives else examples
        if held_out:
            rest = examples.without(np.flatnonzero(np.r_[held, held_unknown]))
            pending = pool.submit(plan.train, rest, patterns[~held], labels[~held], recipe)
        rom = plan.train(examples, patterns, labels, recipe, progress)
        validation_model = pending.result() if held_out else None
    tested = list(compress(takes, held)) if validation_model else takes
    validated = validation_model is not None
    limit = thresholds.own_limit(
        validation_model or rom, tested, validated, unknown[held_unknown & validated], plan.seed
    )
    threshold = thresholds.threshold_for(rom, takes, limit, negatives)
    rom = thresholds.with_threshold(rom, threshold)
    if not validation_model:
        return rom, None
    validation_model = thresholds.with_threshold(validation_model, threshold)
    evaluation = evaluate(validation_model, [take.clip for take in tested], channel=channel)
    impostors = limit.impostors
    return rom, Estimate(evaluation, held_out, impostors.accepted(threshold), impostors.kind)
