"""Speech as it would sound in a room, in noise, or said in another way."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from scipy.signal import oaconvolve, resample_poly

from popword import read_audio
from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE
from tools.corpora import corpora

_DIRECT_SAMPLES = 40
_STEADY_SOUNDS = "rain", "sea_waves", "helicopter", "chainsaw", "fire_crackling"
_NOISE_SAMPLES = 5 * SAMPLE_RATE


def rounded(signal: NDArray[np.floating]) -> Samples:
    return np.rint(signal).clip(-32768, 32767).astype(np.int16)


@cache
def _response(room: Path) -> NDArray[np.float32]:
    response = read_audio(room, channel=1).samples.astype(np.float32)
    return response[max(int(np.abs(response).argmax()) - _DIRECT_SAMPLES, 0) :]


def direct_db(room: Path) -> float:
    """The room's ratio of direct to reverberant sound."""
    parts = np.split(_response(room), [2 * _DIRECT_SAMPLES])
    direct, rest = (np.square(each).sum() for each in parts)
    return float(10 * np.log10(direct / rest))


def in_room(samples: Samples, room: Path) -> Samples:
    """As long and as loud as before."""
    heard = oaconvolve(samples.astype(np.float32), _response(room))[: len(samples)]
    return rounded(heard * samples.std() / heard.std())


@cache
def _test_noises() -> list[Samples]:
    """Those that the scenes are mixed with."""
    machines = sorted(corpora().glob("noise/*.flac"))
    noises = [read_audio(each).samples[60 * SAMPLE_RATE :] for each in machines]
    for kind in _STEADY_SOUNDS:
        clips = read_audio(corpora() / "sounds" / "test" / f"{kind}.opus").samples
        noises += np.split(clips[: 2 * _NOISE_SAMPLES], 2)
    return noises


def in_noise(samples: Samples, noise_rms: float, rng: np.random.Generator) -> Samples:
    """Another of the test noises comes every 5 s, about as often as in the scenes."""
    signal, noises = samples.astype(np.float32), _test_noises()
    for at in range(0, len(signal), _NOISE_SAMPLES):
        part, source = signal[at : at + _NOISE_SAMPLES], noises[rng.integers(len(noises))]
        noise = source[rng.integers(len(source) - len(part) + 1) :][: len(part)]
        part += noise * (noise_rms / max(noise.std(), source.std() / 3))  # a lull stays a lull
    return rounded(signal)


def at_tempo(samples: Samples, tempo: float) -> Samples:
    """By FFmpeg's atempo, which keeps the pitch."""
    graph = av.filter.Graph()
    source = graph.add("abuffer", f"sample_rate={SAMPLE_RATE}:sample_fmt=s16:channel_layout=mono")
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate = SAMPLE_RATE
    graph.push(frame)
    graph.push(None)

    def pulled() -> Iterator[Samples]:
        try:
            while True:
                yield graph.pull().to_ndarray()[0].astype(np.int16)
        except av.EOFError:
            return

    return np.concatenate(list(pulled()))


def higher(samples: Samples, percent: int) -> Samples:
    """The pitch rises, and the formants with it. The tempo is kept."""
    faster = rounded(resample_poly(samples.astype(np.float32), 100, 100 + percent))
    return at_tempo(faster, 100 / (100 + percent))
