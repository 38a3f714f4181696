"""The quiet scene in harder conditions, and hours of audio in which nothing should wake."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from threading import get_native_id

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from popword import AudioError, read_audio
from popword.audio.reading import Samples
from popword.corpus.labels import Label, read_labels
from popword.files import RECORDING_SUFFIXES
from popword.rom.format import SAMPLE_RATE
from popword.work import map_threads
from tools.benchmarks import effects
from tools.benchmarks.accuracy import an_hour_of, test_noises
from tools.benchmarks.scenes import scene
from tools.corpora import corpora
from tools.measuring import OUT

NEGATIVES = (
    *("English", "far talk", "talk in noise"),
    *("other languages", "radio", "music", "Arabic single words"),
)
PARTS = {"Only the first 60%": (0, 0.6), "Only the last 60%": (0.4, 1)}
_WORD_RMS, _WORD_DBFS, _ROOM_RMS = 0.04 * 32768, -28, 23  # as the scenes have them
_MARGIN = 0.06  # seconds of a label before and after its word


@dataclass(frozen=True)
class Scene:
    samples: Samples
    labels: list[Label]

    @classmethod
    def named(cls, name: str, with_commands: bool = False) -> "Scene":
        path = scene(name, with_commands)
        return cls(read_audio(path).samples, read_labels(path.with_suffix(".txt")))

    def sounding(self, signal: NDArray[np.floating]) -> "Scene":
        return Scene(effects.rounded(signal), self.labels)


def measuring(name: str) -> list[Path]:
    if "POPWORD_MEASURING" not in os.environ:
        sys.exit("Set POPWORD_MEASURING to the folder that docs/benchmarks.md describes.")
    files = Path(os.environ["POPWORD_MEASURING"], name).rglob("*")
    return sorted(each for each in files if each.suffix in RECORDING_SUFFIXES)


def _samples_of(path: Path) -> Samples:
    """A few of the games' files are empty."""
    try:
        return read_audio(path).samples
    except AudioError as error:
        print(f"Left out {error}", file=sys.stderr)
        return np.empty(0, np.int16)


def _english_minutes() -> list[Samples]:
    talk = negatives("English")
    return np.array_split(talk, len(talk) // (60 * SAMPLE_RATE))


def _parts_of(kind: str) -> Iterator[Samples]:
    if kind == "English":
        yield from map_threads(_samples_of, sorted(corpora().glob("speech/test/*")))
    elif kind == "far talk":
        # The rooms take turns, so that each has readers and learners alike.
        yield from map(effects.in_room, _english_minutes(), cycle(measuring("rooms")))
    elif kind == "talk in noise":
        rng = np.random.default_rng(0)
        for minute in _english_minutes():
            yield effects.in_noise(minute, minute.std() * 10 ** (-10 / 20), rng)
    elif kind == "Arabic single words":
        yield from an_hour_of("arabic")
    else:
        yield from map_threads(_samples_of, measuring(kind.split()[-1]))


def negatives(kind: str) -> Samples:
    """Its recordings, one straight after another. They are made once, and kept in out/."""
    if not (kept := OUT / "negatives" / f"{kind}.npy").exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        parts, unfinished = list(_parts_of(kind)), kept.with_suffix(f".{get_native_id()}")
        # Joined on the disk, so that hours of audio are not in memory twice.
        whole = open_memmap(unfinished, "w+", np.int16, (sum(map(len, parts)),))
        np.concatenate(parts, out=whole)
        del whole
        unfinished.replace(kept)
    return np.load(kept, mmap_mode="r")


def hours_of(kind: str) -> float:
    return len(negatives(kind)) / SAMPLE_RATE / 3600


def unbroken_speech(seconds: int) -> Samples:
    """Two readers at once, so that the gate hardly ever shuts."""
    paths = sorted(corpora().glob("speech/test/ls*"))[:2]
    first, second = (read_audio(path).samples[: seconds * SAMPLE_RATE] for path in paths)
    return first // 2 + second // 2


def quiet_room(seconds: int) -> Samples:
    noise = test_noises()[0][: seconds * SAMPLE_RATE].astype(float)
    return np.rint((noise - noise.mean()) * _ROOM_RMS / noise.std()).astype(np.int16)


def at_level(quiet: Scene, dbfs: float) -> Scene:
    return quiet.sounding(quiet.samples * np.float32(10 ** ((dbfs - _WORD_DBFS) / 20)))


def in_room(quiet: Scene, path: Path) -> tuple[Scene, float]:
    """With the room's ratio of direct to reverberant sound, in dB."""
    return Scene(effects.in_room(quiet.samples, path), quiet.labels), effects.direct_db(path)


def under_music(quiet: Scene, down_db: float) -> Scene:
    """Every 30 s of the music are brought to the level."""
    music, length = negatives("music"), 30 * SAMPLE_RATE
    starts = np.linspace(0, len(music) - length, len(quiet.samples) // length + 1).astype(int)
    pieces = np.array([music[at : at + length] for at in starts], np.float32)
    pieces *= _WORD_RMS * 10 ** (-down_db / 20) / pieces.std(axis=1, keepdims=True).clip(1)
    return quiet.sounding(quiet.samples + pieces.ravel()[: len(quiet.samples)])


def at_tempo(quiet: Scene, tempo: float) -> Scene:
    labels = [Label(each.start / tempo, each.end / tempo, each.word) for each in quiet.labels]
    return Scene(effects.at_tempo(quiet.samples, tempo), labels)


def in_part(quiet: Scene, first: float, last: float) -> Scene:
    """Each phrase from the share `first` of its length to `last`. The rest is the room's noise."""
    signal, ramp = quiet.samples.astype(np.float32), SAMPLE_RATE // 100
    for label in quiet.labels:
        start, end = round(label.start * SAMPLE_RATE), round(label.end * SAMPLE_RATE)
        margin = _MARGIN * SAMPLE_RATE
        shares = (np.arange(end - start) - margin) / (end - start - 2 * margin)
        kept = (shares.clip(0, 1) >= first) & (shares.clip(0, 1) <= last)
        gain = np.convolve(kept, np.ones(ramp) / ramp, "same")
        room = np.resize(signal[start - 2 * SAMPLE_RATE : start], end - start)
        signal[start:end] = gain * signal[start:end] + (1 - gain) * room
    return quiet.sounding(signal)
