"""The map by which phrases that were enrolled under an earlier encoder are heard under this one."""

from dataclasses import replace

import numpy as np
import torch

from popword import Recognizer
from popword.rom.image import PREDECESSOR, StreamingRom
from popword.rom.layers import ZERO
from popword.runtime.replaying import ROW_HEAD
from tools.encoder.features import Floats
from tools.encoder.quantise import dense_layer
from tools.encoder.scenes import Scene, Stage, encoded

_TAKES, _SOUNDS = 3000, 9
_LENGTH = 144  # of a direction, in the engine


def _directions(rom: StreamingRom, scenes: list[Scene]) -> Floats:
    """One for every 40 ms of the phrases. The gate is held open, so that all frames have one."""
    always = replace(rom, spotting=replace(rom.spotting, opening_q4=0, staying_q4=0))
    pairs = []
    for scene, rows in zip(scenes, encoded(Recognizer(always), scenes), strict=True):
        first, end = (each + rom.spotting.lag for each in scene.span)
        own = rows[first - 2 : end + 2, ROW_HEAD:].astype(np.float32) - ZERO
        pairs.append((own[:-1] + own[1:])[::2])
    joined = np.concatenate(pairs)
    return _LENGTH * joined / np.linalg.norm(joined, axis=1, keepdims=True).clip(1)


def with_predecessor(
    rom: StreamingRom, earlier: StreamingRom, stage: Stage, length: float
) -> StreamingRom:
    """Least squares, on phrases that are said as for enrolling."""
    rng, count = np.random.default_rng(4), max(round(_TAKES * length), 20)
    scenes = [stage.take(stage.speech.phrase(_SOUNDS, rng), rng) for _ in range(count)]
    old, new = (torch.from_numpy(_directions(each, scenes)) for each in (earlier, rom))
    weights = torch.linalg.lstsq(old - old.mean(0), new - new.mean(0)).solution.T
    layer, mapped = dense_layer(weights, old + ZERO, new + ZERO)
    cosine = torch.cosine_similarity(mapped - ZERO, new).mean()
    print(f"A mapped direction has a cosine of {cosine:.2f} with the true one", flush=True)
    content = earlier.fingerprint.to_bytes(4, "little") + layer
    return replace(rom, other_sections=((PREDECESSOR, content),))
