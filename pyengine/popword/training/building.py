"""A corpus to a ROM, with an account of what came out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from popword.corpus.clips import MAX_TAKES, Clip, Problem, no_takes_error
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects
from popword.corpus.speakers import person_of
from popword.corpus.takes import PAUSED, Take, read_takes
from popword.errors import CorpusError, PopwordError
from popword.rom.format import MAX_WORDS, Rom, RomLike, as_rom
from popword.runtime.recognizer import Recognizer
from popword.scoring.evaluating import Channel, quality_warnings
from popword.training import budget, wake_building
from popword.training.calibration import Estimate
from popword.training.endpoint_building import make_recognizer
from popword.training.model.front_ends import classic_front_end, limited_to
from popword.training.model.templates import Clustering, Method, Representative
from popword.training.orders import Order
from popword.training.review import review
from popword.work import Progress, silent

MAX_TAKES_A_WORD = 10_000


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
    false_wakes_per_hour: float | None = None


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
    wake: Iterable[str] = (),
    false_wakes_per_hour: float | None = None,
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
    phrases, kept = (
        [wake] if isinstance(wake, str) else list(wake),
        as_rom(zones) if zones else None,
    )
    rate = wake_building.checked_rate(phrases, false_wakes_per_hour, kept, classic or bool(channel))
    clips = load_corpus(corpus, split, words, channel=audio_channel) + load_rejects(unknown, split)
    spoken, to_reject = ([c for c in clips if c.to_reject == which] for which in (False, True))
    vocabulary, wake_count = wake_building.wake_phrases_first(_vocabulary(spoken), phrases)
    # A spotter's takes are found and reviewed by the starting zones for words between pauses.
    origin = classic_front_end() if classic else kept if kept and not rate else Rom.load_starting()
    origin = replace(origin, words=(), templates=())

    front, takes, unusable = _read(spoken, origin, not kept, progress)
    labels = np.array([vocabulary.index(take.clip.word) for take in takes])
    start = replace(kept or front, words=vocabulary, templates=())
    sizes = templates, max_bytes
    order = Order(start, takes, labels, to_reject, bool(kept), how, *sizes, credit, seed, progress)
    if rate:
        made = wake_building.make_spotter(order, wake_count, rate)
        takes = [replace(t, flaws=tuple(f for f in t.flaws if f != PAUSED)) for t in takes]
    else:
        made = make_recognizer(order, classic, channel)

    held_out = made.estimate.evaluation if made.estimate else None
    suspect, confused = review(made.judge or front, vocabulary, takes, labels, held_out)
    warnings = quality_warnings([take.quality for take in takes], origin) + made.warnings
    if front != origin:
        warnings.append(
            f"the ROM ignores its bands above {front.top_hz:.0f} Hz, as the corpus lacks them"
        )
    speakers = len({person_of(take.clip) for take in takes} - {""})
    found = confused, unusable + made.unusable, suspect, warnings, inferences(spoken)
    return Build(made.rom, len(takes), speakers, made.estimate, *found, rate)
