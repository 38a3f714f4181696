"""Each stage's output for one clip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword.audio.reading import as_samples
from popword.rom.format import BANDS, FRAME_SAMPLES
from popword.runtime.recognizer import Recognizer, Utterance

FRAME = np.dtype([("energy", "<u4", BANDS), ("floor", "<u4", 2), ("phase", "u1")])


@dataclass(frozen=True)
class Trace:
    """`frames` has the dtype FRAME, and a row for every 10 ms."""

    frames: NDArray[np.void]
    utterances: list[Utterance]


def trace(recognizer: Recognizer, audio: ArrayLike) -> Trace:
    samples, engine = as_samples(audio), recognizer.fork()
    frames = np.zeros(len(samples) // FRAME_SAMPLES, FRAME)
    utterances = []
    for index in range(len(frames)):
        utterances += engine.feed(samples[index * FRAME_SAMPLES :][:FRAME_SAMPLES])
        frames[index] = engine.last_frame
    return Trace(frames, utterances + engine.flush())
