"""Takes of phrases that nobody recorded: one speaker's words, joined with no pause."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from popword import read_audio
from popword.audio.reading import Samples
from popword.corpus.clips import Clip

WORD_RMS, _ROOM_RMS = 1300, 23  # as in the scenes

Signal = NDArray[np.float64]


@cache
def _word_in(path: Path) -> Signal:
    samples = read_audio(path).samples
    frames = samples[: len(samples) // 320 * 320].reshape(-1, 320).astype(float)
    levels = np.diff(frames).std(axis=1)
    floor = min(3 * np.quantile(levels, 0.15), levels.max() / 2.5)
    loud = np.flatnonzero(levels >= max(levels.max() / 25, floor))
    run = max(np.split(loud, np.flatnonzero(np.diff(loud) > 12) + 1), key=lambda r: levels[r].sum())
    word = frames[max(run[0] - 2, 0) : run[-1] + 3].ravel()
    return (word - word.mean()) * WORD_RMS / word.std()


def run_together(clips: Iterable[Clip]) -> Signal:
    return np.concatenate([_word_in(clip.path) for clip in clips])


def in_quiet_room(said: Signal, pause: int, rng: np.random.Generator) -> Samples:
    """With a pause of this many samples on each side."""
    padded = np.pad(said, pause)
    return (padded + rng.normal(0, _ROOM_RMS, len(padded))).clip(-32000, 32000).astype(np.int16)
