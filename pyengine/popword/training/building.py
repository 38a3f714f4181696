"""A corpus to a ROM, with an account of what came out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from popword.corpus.clips import MAX_TAKES, Clip, Problem, no_takes_error
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects
from popword.corpus.speakers import person_of
from popword.corpus.takes import Take, read_takes
from popword.errors import CorpusError, PopwordError
from popword.rom.format import ACCEPT_ALL, MAX_WORDS, Rom, RomLike, as_rom
from popword.rom.layers import size_of
from popword.rom.marks import MARKS_KEPT, marks_in, pack_marks
from popword.runtime.recognizer import Recognizer
from popword.scoring.clips import Channel, evaluate, quality_warnings
from popword.training import budget, calibration
from popword.training.calibration import Estimate
from popword.training.learning import Plan, learn
from popword.training.material.batches import Indices
from popword.training.material.examples import read_rejects
from popword.training.model.front_ends import classic_front_end, limited_to
from popword.training.model.quantisation import shape_with
from popword.training.model.templates import Clustering, Method, Representative, cluster_words
from popword.training.review import review
from popword.work import Progress, silent

MAX_TAKES_A_WORD = 10_000
_TAKES_FOR_NEW_ZONES = 1500
_HIDDEN_UNITS = 30, 20, 10
_HANDICAP = 45  # a raw take lies about this much nearer to its like than a refined template does


@dataclass(frozen=True)
class Build:
    """`estimate` is None where too little could be held out. `confused` has pairs of words."""

    rom: Rom
    takes: int
    speakers: int
    estimate: Estimate | None
    confused: list[tuple[str, str, float]]
    unusable: list[Problem]
    suspect: list[Problem]
    warnings: list[str]
    inferred: list[str]


def _vocabulary(clips: Sequence[Clip]) -> tuple[str, ...]:
    counts = Counter(clip.word for clip in clips)
    if not counts:
        raise CorpusError("the corpus has only material to reject, and no words")
    if len(counts) > MAX_WORDS:
        raise CorpusError(
            f"the corpus has {len(counts)} words, and a ROM holds at most {MAX_WORDS}"
        )
    if len(clips) > MAX_TAKES or max(counts.values()) > MAX_TAKES_A_WORD:
        raise CorpusError(f"the limit is {MAX_TAKES_A_WORD} takes a word, and {MAX_TAKES} in all")
    return tuple(sorted(counts))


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
    return [
        *(Plan(replace(start, credit=""), 0, shape=shape_with(n)) for n in _HIDDEN_UNITS),
        fixed,
    ]


def _classic(
    plan: Plan, takes: Sequence[Take], labels: Indices, progress: Progress
) -> tuple[Rom, Estimate | None]:
    bits = np.array([take.utterance.bits for take in takes])
    settings = plan.templates, plan.clustering, plan.seed, progress
    rom = cluster_words(plan.start, bits, labels, *settings)
    held, held_out = calibration.hold_out(takes, labels, frozenset(), plan.seed)
    if not held_out:
        return rom, None
    twin = cluster_words(plan.start, bits[~held], labels[~held], *settings)
    evaluation = evaluate(twin, [take.clip for take in compress(takes, held)])
    return rom, Estimate(evaluation, held_out)


def _read(
    clips: Sequence[Clip], front: Rom, may_mute: bool, progress: Progress
) -> tuple[Rom, list[Take], list[Problem]]:
    """The front end for these recordings, and the recordings as it hears them."""
    takes, unusable = read_takes(clips, Recognizer(front), progress)
    if may_mute and takes and (limited := limited_to(front, [t.quality for t in takes])) != front:
        return _read(clips, limited, False, progress)
    if missing := {clip.word for clip in clips} - {take.clip.word for take in takes}:
        raise no_takes_error(missing, unusable)
    return front, takes, unusable


def build(
    corpus: CorpusLike,
    unknown: CorpusLike | None = None,
    *,
    classic: bool = False,
    method: Method = "cex",
    criterion: str | None = None,
    representative: Representative = "mean",
    templates: int | None = None,
    max_bytes: int | None = None,
    zones: RomLike | None = None,
    words: Iterable[str] | None = None,
    split: Split = "train",
    audio_channel: int | None = None,
    channel: Channel | None = None,
    credit: str = "",
    seed: int = 0,
    progress: Progress = silent,
) -> Build:
    """The options are those of `popword build`, which docs/building.md explains."""
    how = Clustering(method, criterion, representative)
    budget.check_templates(templates)
    if seed < 0:
        raise PopwordError("a seed is not negative")
    if classic and (zones or channel):
        raise PopwordError(
            "a classic build has fixed zones, and trains on the recordings as they are"
        )
    clips = load_corpus(corpus, split, words, channel=audio_channel) + load_rejects(unknown, split)
    spoken, to_reject = ([c for c in clips if c.to_reject == which] for which in (False, True))
    vocabulary = _vocabulary(spoken)
    origin = classic_front_end() if classic else as_rom(zones) if zones else Rom.load_starting()
    origin = replace(origin, words=(), templates=())

    front, takes, unusable = _read(spoken, origin, not zones, progress)
    labels = np.array([vocabulary.index(take.clip.word) for take in takes])
    plans = _plans(replace(front, words=vocabulary), takes, classic or zones is not None)
    rejects = read_rejects([] if classic else to_reject, front, progress)
    unusable += rejects.unusable
    marks = pack_marks(take.mark for take in takes) + pack_marks(rejects.marks, MARKS_KEPT // 2)
    notes = [" ".join(filter(None, [credit, plan.start.credit])) for plan in plans]
    sizes = [
        (size_of(plan.shape) if plan.shape else len(plan.start.zones)) + len(note.encode())
        for plan, note in zip(plans, notes, strict=True)
    ]
    bare = Rom(front.bands, words=vocabulary, training_marks=marks)
    chosen, count = budget.fit(bare, sizes, templates, max_bytes)
    plan = replace(plans[chosen], templates=count, clustering=how, seed=seed)
    if classic:
        rom, estimate = _classic(plan, takes, labels, progress)
    else:
        rom, estimate = learn(plan, takes, labels, rejects, channel, progress)
        rom = _ready_for_enrolment(rom)

    rom = replace(rom, credit=notes[chosen], training_marks=marks)
    judge = rom if plan.shape else front
    suspect, confused = review(
        judge, vocabulary, takes, labels, estimate.evaluation if estimate else None
    )
    warnings = quality_warnings([take.quality for take in takes], origin)
    if front != origin:
        warnings.append(
            f"the ROM ignores its bands above {rom.top_hz:.0f} Hz, as the corpus lacks them"
        )
    speakers = len({person_of(take.clip) for take in takes} - {""})
    return Build(
        rom,
        len(takes),
        speakers,
        estimate,
        confused,
        unusable,
        suspect,
        warnings,
        inferences(spoken),
    )


def _ready_for_enrolment(rom: Rom) -> Rom:
    """Puts enrolled takes on the scale of the refined templates, or they would win too often."""
    old = rom.settings
    shift = _HANDICAP - old.enrol_handicap
    limits = {
        name: min(getattr(old, name) + shift, ACCEPT_ALL)
        for name in ("enrol_threshold", "enrol_spread", "enrol_clash")
    }
    return replace(rom, settings=replace(old, enrol_handicap=_HANDICAP, **limits))
