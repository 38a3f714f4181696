"""A recording as one take of its word: which sound that is, and what looks wrong with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from popword._native import lib
from popword.audio.reading import Quality, read_audio
from popword.corpus.clips import Clip, Problem
from popword.errors import AudioError
from popword.rom.format import PATTERN, SAMPLE_RATE, Patterns
from popword.rom.marks import mark_of
from popword.runtime.recognizer import FRAME_RATE, Recognizer, Utterance, loudest_take
from popword.work import Progress, map_threads, silent

MAX_CLIP_SECONDS = 60
_USE_SPLIT = "cut it with `popword split`"
_TRIMMED_SECONDS = 0.06
PAUSED = "two sounds with a pause between them; the louder was used"


def prominent(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Those long enough for a word and within 14 dB of the loud ones: no breaths, no knocks."""
    long = [each for each in utterances if each.end - each.start >= 0.2]
    loud = np.quantile([each.level for each in long] or [0], 0.8, method="higher")
    return [each for each in long if each.level * 5 >= loud]


def flaws_of(utterance: Utterance, seconds: float) -> list[str]:
    """What looks wrong with an utterance in a recording of this length."""
    flaws = []
    if utterance.clipped_frames > lib.POPWORD_MOST_CLIPPED_FRAMES:
        flaws.append("clipped")
    loudness = utterance.pattern["cells"].max(axis=1)
    edges = {"start": (utterance.start, 0), "end": (seconds - utterance.end, -1)}
    for name, (room, frame) in edges.items():
        if room < 2 / FRAME_RATE and loudness[frame] + 16 > loudness.max():
            flaws.append(f"cut off at the {name}")
    return flaws


@dataclass(frozen=True)
class Take:
    """`span` is in seconds, and has both parts of a phrase that was said with a pause."""

    clip: Clip
    utterance: Utterance
    quality: Quality
    mark: int
    flaws: tuple[str, ...]
    span: tuple[float, float]


def read_take(clip: Clip, recognizer: Recognizer) -> Take:
    """Raises AudioError where the recording holds no word, or many."""
    audio = read_audio(
        clip.path, max_seconds=MAX_CLIP_SECONDS, channel=clip.channel, if_too_long=_USE_SPLIT
    )
    if not audio.samples.any():
        raise AudioError("silent")
    found, dropped = recognizer.sounds(audio.samples)
    utterance, seconds = loudest_take(found, dropped), len(audio.samples) / SAMPLE_RATE
    rivals = prominent(found)
    if len(rivals) > 2 or (len(rivals) == 2 and rivals[1].start - rivals[0].end > 0.6):
        raise AudioError(f"holds {len(rivals)} takes, not one; {_USE_SPLIT}")
    if max(utterance.start, seconds - utterance.end) < _TRIMMED_SECONDS:
        utterance = replace(utterance, floor=0)  # what was taken for the noise is the word's own
    flaws = flaws_of(utterance, seconds)
    if len(rivals) == 2:
        flaws.append(PAUSED)
    sounds = [utterance, *rivals]
    span = min(each.start for each in sounds), max(each.end for each in sounds)
    return Take(clip, utterance, audio.quality, mark_of(audio.samples), tuple(flaws), span)


def read_takes(
    clips: Sequence[Clip], recognizer: Recognizer, progress: Progress = silent
) -> tuple[list[Take], list[Problem]]:
    """The usable recordings, and the others with their causes."""

    def attempt(clip: Clip) -> Take | Problem:
        try:
            return read_take(clip, recognizer)
        except AudioError as error:
            return Problem.of(clip, error)

    results = map_threads(attempt, clips, "Reading", progress)
    takes = [each for each in results if isinstance(each, Take)]
    return takes, [each for each in results if isinstance(each, Problem)]


def patterns_of(utterances: Iterable[Utterance]) -> Patterns:
    return np.array([each.pattern for each in utterances], PATTERN)
