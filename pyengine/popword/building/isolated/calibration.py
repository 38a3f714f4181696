"""Each word's threshold from a user's own recordings, with no training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword import matching
from popword.audio.reading import open_audio
from popword.corpus.clips import Clip, Problem
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects, some_of
from popword.errors import AudioError, CorpusError, PopwordError
from popword.rom.format import ACCEPT_ALL, FRAMES
from popword.rom.image import Rom, RomLike, as_rom
from popword.rom.marks import Marked, marks_behind
from popword.runtime.drops import NO_SPEECH
from popword.runtime.recognizer import Recognizer
from popword.scoring.evaluating import LONGEST_CLIP_SECONDS
from popword.scoring.rates import Rate
from popword.work import Progress, map_threads, silent

Distances = NDArray[np.int64]
"""A row for each sound or take, and a column for each word."""

DEFAULT_FALSE_ACCEPTS = 0.05
_TAKES_WORTH_HALF = 20  # a word's own figure counts as much as all words' from this many takes
_ROOM_PAST_THE_TAKES = 1.15


@dataclass(frozen=True)
class Calibration:
    """The rates are on the recordings that were given, before and after."""

    rom: Rom
    correct_accepts: tuple[Rate, Rate]
    false_accepts: tuple[Rate, Rate]
    unusable: list[Problem]
    warnings: list[str]
    inferred: list[str]


@dataclass(frozen=True)
class _Heard:
    """A trial is a clip, or one sound of a long recording. `trials` has each one's sounds."""

    clip: Clip
    trials: list[Distances]
    mark: int


def _hear(clip: Clip, recognizer: Recognizer) -> _Heard | Problem:
    try:
        with open_audio(clip.path, channel=clip.channel) as source:
            fork, blocks = recognizer.fork(), Marked(source.blocks)
            found = list(fork.stream(blocks))
    except AudioError as error:
        return Problem.of(clip, error)
    if not found and not clip.to_reject:
        return Problem.of(clip, str(fork.dropped) or NO_SPEECH)
    bits = np.array([each.bits for each in found], np.uint16).reshape(-1, FRAMES)
    in_babble = np.array([each.in_babble for each in found], bool)[:, None]
    sounds = matching.as_if_no_babble(matching.word_distances(recognizer.rom, bits), in_babble)
    long = found and found[-1].end > LONGEST_CLIP_SECONDS
    if long and clip.word in recognizer.rom.words:
        return Problem.of(clip, "too long for one take; cut it with `popword split`")
    return _Heard(clip, list(sounds[:, None]) if long else [sounds], blocks.mark)


def thresholds_of(rom: Rom) -> NDArray[np.int64]:
    """Each word's highest."""
    highest = np.zeros(len(rom.words), np.int64)
    for template in rom.templates:
        highest[template.word] = max(highest[template.word], template.threshold)
    return highest


def _excess(trials: Sequence[Distances], thresholds: NDArray[np.int64]) -> NDArray[np.float64]:
    """How far each trial is from being accepted."""
    over = ((each.min(axis=1) - thresholds[each.argmin(axis=1)]).astype(float) for each in trials)
    return np.array([each.min(initial=np.inf) for each in over])


def _shape(takes: Distances, labels: NDArray[np.int64], impostors: Distances) -> NDArray[np.int64]:
    """A threshold for each word, halfway between its far takes and its near impostors."""
    own = takes[np.arange(len(labels)), labels]
    usual, far = np.quantile(own, 0.75), np.empty(takes.shape[1])
    for word in range(len(far)):
        its = own[labels == word]
        share = len(its) / (len(its) + _TAKES_WORTH_HALF)
        far[word] = usual + (share * (np.quantile(its, 0.75) - usual) if len(its) else 0)
    return np.rint((far + np.quantile(impostors, 0.25, axis=0)) / 2).astype(np.int64)


def fitted_thresholds(
    takes: Distances, labels: NDArray[np.int64], groups: Sequence[Sequence[Distances]], share: float
) -> NDArray[np.int64]:
    """The highest at which a new trial like those of any of `groups` passes with this chance."""
    impostors = np.concatenate([trial for group in groups for trial in group])
    shape = _shape(takes, labels, impostors) if len(impostors) else np.zeros(takes.shape[1], int)
    right = (takes.min(axis=1) - shape[labels])[takes.argmin(axis=1) == labels]
    # Beyond the user's own takes nothing is gained, and other sounds than these would get in.
    lift = right.max(initial=0) + (_ROOM_PAST_THE_TAKES - 1) * np.median(takes.min(axis=1))
    for group in groups:
        allowed = max(int(share * (len(group) + 1)) - 1, 0)
        lift = min(lift, np.sort(_excess(group, shape))[allowed] - 1)
    return np.clip(shape + int(lift), 0, ACCEPT_ALL)


def _checked(rom: Rom, false_accepts: float) -> None:
    if rom.spots:
        raise PopwordError(
            "a ROM with wake phrases or typed words is set by the hour: score it with `popword "
            "eval`, and store each word's sensitivity with `popword tune`"
        )
    if not rom.templates:
        raise PopwordError("the ROM has no words")
    if not 0 < false_accepts < 0.5:
        raise PopwordError("the share of false accepts lies between 0 and 50%")


def calibrate(
    rom: RomLike,
    corpus: CorpusLike,
    unknown: CorpusLike | None = None,
    *,
    false_accepts: float = DEFAULT_FALSE_ACCEPTS,
    split: Split = "all",
    audio_channel: int | None = None,
    progress: Progress = silent,
) -> Calibration:
    """Set each word's threshold from recordings, in a ROM for words between pauses.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        corpus: Takes that the ROM was not built from: a folder, a CSV, or a list of paths and
            `Clip`s. Words that the ROM lacks count as unknown.
        unknown: A corpus of other speech and noise, all of which is to be rejected.
        false_accepts: The share of sounds like the unknown ones that may be accepted, such as 0.05.
        split: The part to read of a corpus that has parts: "train", "validation", "test" or "all".
        audio_channel: The one channel to read of each recording, counted from 1. Without it, the
            live ones are mixed.
        progress: Called with a stage's name, the work done and the work in all, from any thread.
    """
    _checked(rom := as_rom(rom), false_accepts)
    clips = load_corpus(corpus, split, channel=audio_channel, known=rom.words)
    clips += load_rejects(unknown, split, rom.words)
    recognizer = Recognizer(rom)
    results = map_threads(lambda clip: _hear(clip, recognizer), clips, "Scoring", progress)
    heard = [each for each in results if isinstance(each, _Heard)]
    spoken = [each for each in heard if each.clip.word in rom.words]
    if not spoken:
        raise CorpusError("the corpus has no usable take of any of the ROM's words")
    rejects = [each for each in heard if each.clip.word not in rom.words]
    speech, noise = (
        [trial for each in rejects if each.clip.is_noise == kind for trial in each.trials]
        for kind in (False, True)
    )
    if len(speech) < (needed := math.ceil(1 / false_accepts - 1 - 1e-9)):
        raise CorpusError(
            f"{100 * false_accepts:g}% of false accepts cannot be set from {len(speech)} "
            f"unknown words: give at least {needed} with --unknown, or allow more"
        )

    takes = np.array([min(each.trials[0], key=np.min) for each in spoken])
    labels = np.array([rom.words.index(each.clip.word) for each in spoken])
    fitted = fitted_thresholds(takes, labels, [*filter(None, [speech, noise])], false_accepts)
    templates = (each._replace(threshold=int(fitted[each.word])) for each in rom.templates)

    def accepted(thresholds: NDArray[np.int64]) -> tuple[Rate, Rate]:
        right = (takes.argmin(axis=1) == labels) & (takes.min(axis=1) <= thresholds[labels])
        wrong = _excess(speech, thresholds) <= 0
        speakers = [each.clip.speaker for each in spoken]
        return Rate.of(right.tolist(), speakers), Rate.of(wrong.tolist(), [""] * len(wrong))

    warnings = []
    if marks_behind(rom) & {each.mark for each in heard}:
        warnings.append("some recordings were in training, so new ones will fare worse")
    if missing := set(rom.words) - {each.clip.word for each in spoken}:
        warnings.append(f"no takes, so set from the unknown words alone: {some_of(missing)}")
    if foreign := {each.clip.word for each in rejects if not each.clip.to_reject}:
        warnings.append(f"not in the ROM, so counted as unknown: {some_of(foreign)}")
    before, after = accepted(thresholds_of(rom)), accepted(fitted)
    return Calibration(
        replace(rom, templates=tuple(templates)),
        (before[0], after[0]),
        (before[1], after[1]),
        [each for each in results if isinstance(each, Problem)],
        warnings,
        inferences([each.clip for each in spoken]),
    )
