"""Each stage's output for one clip."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword._native import lib
from popword.audio.reading import as_samples
from popword.rom.format import BANDS, FRAME_SAMPLES
from popword.rom.image import Rom, StreamingRom
from popword.runtime.drops import Drops
from popword.runtime.recognizer import Recognizer, Utterance

FRAME = np.dtype([("energy", "<u4", BANDS), ("floor", "<u4", 2), ("phase", "u1")])
_SLOT_HEAD = 2  # the levels before a queued frame's inputs


def spot_frame(rom: Rom) -> np.dtype[np.void]:
    inputs = (
        lib.POPWORD_SPOT_MOST_INPUTS if isinstance(rom, StreamingRom) else lib.POPWORD_SPOT_INPUTS
    )
    counts = [(name, "<u2") for name in ("code", "distance_sum", "open_frames")]
    return np.dtype([("inputs", "u1", inputs), ("gate_frames", "u1"), *counts])


@dataclass(frozen=True)
class Trace:
    """`frames` has a FRAME for every 10 ms, and a spotter's `spot_frames` one for every 20 ms."""

    frames: NDArray[np.void]
    utterances: list[Utterance]
    spot_frames: NDArray[np.void]
    dropped: Drops = field(default_factory=Drops)


def trace(recognizer: Recognizer, audio: ArrayLike) -> Trace:
    samples, engine = as_samples(audio), recognizer.fork()
    frames = np.zeros(len(samples) // FRAME_SAMPLES, FRAME)
    spot_frames = np.zeros(len(frames) // 2 if engine.rom.spots else 0, spot_frame(engine.rom))
    utterances, inputs = [], spot_frames["inputs"].shape[1]
    for index in range(len(frames)):
        utterances += engine.feed(samples[index * FRAME_SAMPLES :][:FRAME_SAMPLES])
        frames[index] = engine.last_frame
        if index % 2 and engine.rom.spots:
            state = engine.spotter
            features = state.features
            counts = state.frame.code, state.distance_sum, state.decision.open_frames
            end = features.queue + (features.newest + 1) * (inputs + _SLOT_HEAD)
            spot_frames[index // 2] = list((end - inputs)[0:inputs]), features.gate_frames, *counts
    return Trace(frames, utterances + engine.flush(), spot_frames, engine.dropped)
