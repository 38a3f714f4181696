"""What ROMs hear in the benchmarks' audio. Those that share an encoder run it once."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from popword import Recognizer, Rom, Utterance
from popword.audio.reading import Samples
from popword.building.streaming.encoders import Size
from popword.runtime.cached_features import CachedFeatures
from popword.runtime.replaying import Rows, replay
from popword.scoring.streams import pair_up
from tools.benchmarks.conditions import Scene, negatives


def encoded(size: Size, samples: Samples) -> Rows:
    return CachedFeatures(Recognizer(size), [samples]).rows


@cache
def encoded_scene(size: Size, name: str) -> Rows:
    return encoded(size, Scene.named(name).samples)


@cache
def encoded_negatives(size: Size, kind: str) -> Rows:
    return encoded(size, negatives(kind))


def heard_by(roms: Iterable[Rom], rows: Rows) -> list[list[Utterance]]:
    return [replay(Recognizer(rom), rows) for rom in roms]


def hits(scene: Scene, heard: Sequence[Utterance], word: str | None = None) -> float:
    """In %, of one word's labels or of all."""
    labels = [each for each in scene.labels if word in (None, each.word)]
    return 100 * float(np.mean(pair_up(labels, heard)[0]))


def hits_of(rom: Rom, scene: Scene) -> float:
    return hits(scene, Recognizer(rom).recognize(scene.samples))
