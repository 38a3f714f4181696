"""A ROM for words between pauses: which zones it gets, and how they are trained."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from popword.building.config import BuildConfig, BuildResult
from popword.building.estimates import Estimate, hold_out
from popword.building.isolated import budget
from popword.building.isolated.bank import CREDIT
from popword.building.isolated.examples import read_rejects
from popword.building.isolated.negatives import fits_bank
from popword.building.isolated.quantisation import LARGE_SHAPE, shape_with
from popword.building.isolated.sampler import Indices
from popword.building.isolated.templates import cluster_words
from popword.building.isolated.training import Plan, learn
from popword.corpus.takes import Take
from popword.rom.format import ACCEPT_ALL
from popword.rom.image import IsolatedRom, Rom
from popword.rom.layers import size_of
from popword.rom.marks import MARKS_KEPT, marks_in, pack_marks
from popword.scoring.evaluating import Channel, evaluate
from popword.work import Progress

_TAKES_FOR_NEW_ZONES, _TAKES_FOR_LARGE_ZONES = 1500, 6000
_HIDDEN_UNITS = 30, 20, 10
_HANDICAP = 65  # a raw take lies about this much nearer to its like than a refined template does


def _plans(start: Rom, takes: Sequence[Take], keep_zones: bool) -> list[Plan]:
    """The best first, then ever smaller ones."""
    if keep_zones:
        # A ROM remembers only some of its training, so one match puts every take in doubt.
        marks = {take.mark for take in takes}
        heard = marks if marks & marks_in(start) else marks_in(Rom.load_starting())
        return [Plan(replace(start, training_marks=pack_marks(heard, None)), 0, keep_zones=True)]
    fixed = Plan(replace(start, zones=b"", credit=""), 0, keep_zones=True)
    if len(takes) < _TAKES_FOR_NEW_ZONES:
        return [Plan(start, 0), fixed]
    shapes = [LARGE_SHAPE] * (len(takes) >= _TAKES_FOR_LARGE_ZONES) + list(
        map(shape_with, _HIDDEN_UNITS)
    )
    return [*(Plan(replace(start, credit=""), 0, shape=shape) for shape in shapes), fixed]


def _classic(
    plan: Plan, takes: Sequence[Take], labels: Indices, progress: Progress
) -> tuple[Rom, Estimate | None]:
    bits = np.array([take.utterance.bits for take in takes])
    settings = plan.templates, plan.clustering, plan.seed, progress
    rom = cluster_words(plan.start, bits, labels, *settings)
    held, held_out = hold_out(takes, labels, frozenset(), plan.seed)
    if not held_out:
        return rom, None
    validation_model = cluster_words(plan.start, bits[~held], labels[~held], *settings)
    evaluation = evaluate(validation_model, [take.clip for take in compress(takes, held)])
    return rom, Estimate(evaluation, held_out)


def _ready_for_enrolment(rom: Rom) -> Rom:
    """Puts enrolled takes on the scale of the refined templates, or they would win too often."""
    old = rom.settings
    shift = _HANDICAP - old.enrol_handicap
    limits = {
        name: min(getattr(old, name) + shift, ACCEPT_ALL)
        for name in ("enrol_threshold", "enrol_spread", "enrol_clash")
    }
    return replace(rom, settings=replace(old, enrol_handicap=_HANDICAP, **limits))


def make_recognizer(
    config: BuildConfig, classic: bool, channel: Channel | None
) -> BuildResult[Rom]:
    start, takes, progress = config.start, config.takes, config.progress
    plans = _plans(start, takes, classic or config.keep_zones)
    rejects = read_rejects([] if classic else config.to_reject, replace(start, words=()), progress)
    marks = pack_marks(take.mark for take in takes) + pack_marks(rejects.marks, MARKS_KEPT // 2)
    banked = not classic and fits_bank(start)
    notes = [
        " ".join(filter(None, [config.credit, credit, CREDIT * (banked and CREDIT not in credit)]))
        for credit in (plan.start.credit for plan in plans)
    ]
    sizes = [
        (size_of(plan.shape) if plan.shape else len(plan.start.zones)) + len(note.encode())
        for plan, note in zip(plans, notes, strict=True)
    ]
    bare = IsolatedRom(start.bands, words=start.words, training_marks=marks)
    chosen, count = budget.fit(
        bare, sizes, plans[0].shape == LARGE_SHAPE, config.templates, config.max_bytes
    )
    plan = replace(plans[chosen], templates=count, clustering=config.clustering, seed=config.seed)
    if classic:
        rom, estimate = _classic(plan, takes, config.labels, progress)
    else:
        rom, estimate = learn(plan, takes, config.labels, rejects, channel, progress)
    rom = rom if classic else _ready_for_enrolment(rom)
    rom = replace(rom, credit=notes[chosen], training_marks=marks)
    warnings = (
        []
        if rom.zones or classic or config.keep_zones
        else ["no learned zones fit in so few bytes, and fixed ones are far less accurate"]
    )
    return BuildResult(rom, estimate, rom if plan.shape else None, rejects.unusable, warnings)
