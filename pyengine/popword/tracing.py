"""Each stage's output for one clip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword.audio import as_samples
from popword.recognizer import Recognizer, Utterance
from popword.rom import BANDS, FRAME_SAMPLES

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
