"""What training learns from: the C front end's patterns of augmented recordings."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from popword.audio.reading import Samples, read_audio
from popword.building.isolated.augmentation import Augmenter
from popword.corpus.clips import Clip, Problem
from popword.corpus.takes import Take, patterns_of
from popword.errors import AudioError
from popword.rom.format import SAMPLE_RATE, Patterns
from popword.rom.image import IsolatedRom, Rom
from popword.rom.marks import mark_of
from popword.runtime.recognizer import Recognizer, Utterance, loudest
from popword.scoring.evaluating import Channel
from popword.work import Item, Progress, silent

UNKNOWN_WORD, BANK_SPEECH, NOISE = -1, -2, -3
MAX_REJECT_SECONDS = 3600
_ROOM_SAMPLES = SAMPLE_RATE * 3 // 10
_MOST_REJECTS = 3000  # utterances, and seconds of noise
_JITTERED_FRONT_ENDS = 16
_SHARES = 16
_MOST_PLAIN_COPIES = 6  # as recorded, and different only in their endpoints


@dataclass(frozen=True)
class Examples:
    """`labels` are word numbers or kinds to reject. `sources` number the recordings."""

    patterns: Patterns
    labels: NDArray[np.int64]
    sources: NDArray[np.int64]

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def without(self, sources: NDArray[np.int64]) -> "Examples":
        kept = ~np.isin(self.sources, sources)
        return Examples(self.patterns[kept], self.labels[kept], self.sources[kept])


@dataclass(frozen=True)
class UnknownWord:
    clip: Clip
    utterance: Utterance
    samples: Samples
    mark: int


@dataclass(frozen=True)
class Rejects:
    """Material to reject: each utterance of speech, and recordings of noise."""

    spoken: list[UnknownWord]
    noises: list[Samples]
    unusable: list[Problem]
    marks: list[int] = field(default_factory=list)


def _around(samples: Samples, utterance: Utterance) -> Samples:
    start, end = (round(seconds * SAMPLE_RATE) for seconds in (utterance.start, utterance.end))
    return samples[max(start - _ROOM_SAMPLES, 0) : end + _ROOM_SAMPLES].copy()


def _thinned(items: list[Item], most: int) -> list[Item]:
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]


def read_rejects(clips: Sequence[Clip], front: Rom, progress: Progress) -> Rejects:
    """Of more than training can use, an evenly spread part is read."""
    recognizer, rejects = Recognizer(front), Rejects([], [], [])
    speech, noise = (
        _thinned([c for c in clips if c.is_noise == kind], _MOST_REJECTS) for kind in (False, True)
    )
    for done, clip in enumerate(speech + noise, 1):
        progress("Reading what to reject", done, len(speech + noise))
        try:
            samples = read_audio(
                clip.path, max_seconds=MAX_REJECT_SECONDS, channel=clip.channel
            ).samples
        except AudioError as error:
            rejects.unusable.append(Problem.of(clip, error))
            continue
        rejects.marks.append(mark := mark_of(samples))
        if clip.is_noise:
            rejects.noises.append(samples[: _MOST_REJECTS * SAMPLE_RATE // len(noise)].copy())
            continue
        found = recognizer.recognize(samples)
        if not (word := loudest(found)):
            rejects.unusable.append(Problem.of(clip, "no speech found"))
        elif len(samples) <= 3 * SAMPLE_RATE:
            found = [word]
        for each in _thinned(found, _MOST_REJECTS // len(speech)):
            rejects.spoken.append(UnknownWord(clip, each, _around(samples, each), mark))
    return rejects


def jittered_front_ends(front: Rom, rng: np.random.Generator) -> list[Rom]:
    return [_jittered(front, rng) for _ in range(_JITTERED_FRONT_ENDS)]


def _jittered(front: Rom, rng: np.random.Generator) -> Rom:
    """The same features between slightly different endpoints."""
    settings = front.settings
    moved = replace(
        settings,
        range_q8=min(round(settings.range_q8 * 2 ** rng.uniform(-1, 1.3)), 255),
        margin_frames=int(np.clip(settings.margin_frames + rng.integers(-2, 3), 0, 255)),
        trim_q4=int(np.clip(settings.trim_q4 + rng.integers(-6, 10), 0, 255)),
    )
    return IsolatedRom(front.bands, moved)


@dataclass(frozen=True)
class _Job:
    source: int
    origin: Take | Samples
    label: int
    copies: int


@dataclass(frozen=True)
class _Listener:
    augmenter: Augmenter
    fronts: list[Rom]
    channel: Channel | None
    seed: int

    def hear(self, job: _Job) -> Examples:
        rng = np.random.default_rng([self.seed, 3, job.source])
        if isinstance(job.origin, Take):
            clip = job.origin.clip
            samples = _around(
                read_audio(clip.path, channel=clip.channel).samples, job.origin.utterance
            )
            found, labels = [job.origin.utterance], [job.label]
        else:
            samples, found, labels = job.origin, [], []
        plain = min(job.copies // 4, _MOST_PLAIN_COPIES)
        for audio in chain(
            [samples] * plain, self.augmenter.copies(samples, job.copies - plain, rng)
        ):
            recognizer = Recognizer(self.fronts[rng.integers(len(self.fronts))])
            heard = list(recognizer.stream([self.channel(audio) if self.channel else audio]))
            word = loudest(heard)
            found += heard
            labels += [job.label if each is word else NOISE for each in heard]  # a breath, a knock
        return Examples(patterns_of(found), np.array(labels, int), np.full(len(labels), job.source))

    def hear_all(self, jobs: Sequence[_Job]) -> Examples:
        return Examples.joined([self.hear(job) for job in jobs])


def make_examples(
    takes: Sequence[Take],
    labels: NDArray[np.int64],
    rejects: Rejects,
    front: Rom,
    copies: int | NDArray[np.int64],
    pool: Executor,
    seed: int = 0,
    channel: Channel | None = None,
    progress: Progress = silent,
) -> Examples:
    """Sources are numbered through `takes`, then the spoken rejects, then pieces of noise.

    `copies` is one number, or one for each take.
    """
    rng = np.random.default_rng([seed, 2])
    fronts = jittered_front_ends(front, rng)
    listener = _Listener(Augmenter(seed, rejects.noises), fronts, channel, seed)
    pieces = [
        noise[at : at + SAMPLE_RATE]
        for noise in rejects.noises
        for at in range(0, len(noise), SAMPLE_RATE)
    ]
    counts = np.broadcast_to(copies, len(takes))
    a_fifth = int(counts.sum()) // 5 // max(len(rejects.spoken), 1)
    reject_copies = min(3 * int(np.max(copies)), max(a_fifth, 2))
    wanted: list[tuple[Take | Samples, int, int]] = [
        *zip(takes, labels.tolist(), counts.tolist(), strict=True),
        *((each.samples, UNKNOWN_WORD, reject_copies) for each in rejects.spoken),
        *((piece, NOISE, 3) for piece in _thinned(pieces, 300)),
    ]
    jobs = [_Job(source, *each) for source, each in enumerate(wanted)]
    shares = [jobs[first::_SHARES] for first in range(min(_SHARES, len(jobs)))]
    parts = []
    # Not pool.map: on Ctrl-C it cancels its futures, and loky then hangs in its shutdown.
    for pending in [pool.submit(listener.hear_all, share) for share in shares]:
        parts.append(pending.result())
        progress("Augmenting", len(parts), len(shares))
    return Examples.joined(parts)
