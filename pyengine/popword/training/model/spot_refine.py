"""Trains a spotter's templates, and its zones with them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from popword import matching, spotting
from popword.rom.causal_layers import OUTPUTS
from popword.rom.format import BANDS, Rom, Spotting
from popword.training.material.lessons import Lessons, Syllabus
from popword.training.model.causal import Pass
from popword.training.model.causal_quantisation import encode
from popword.training.model.network import Floats
from popword.training.model.optimiser import AdamW, pace_at, signs_of, through_signs
from popword.training.model.phones import StartingZones, phone_gradients
from popword.training.model.spot_loss import SpotLoss
from popword.work import thread_count

_SHARDS = 2  # of a step. The number is fixed, so that no result depends on the cores
_SAMPLE_LESSONS = 6
_JITTER_FRAMES = 1 << 15


@dataclass(frozen=True)
class SpotRecipe:
    steps: int
    zone_rate: float = 0.006
    template_rate: float = 0.02
    weight_decay: float = 0.05
    sign_noise: float = 0.15
    phone_weight: float = 0.15
    loss: SpotLoss = SpotLoss()  # noqa: RUF009


class SpotTrainer:
    """Trains `zones` in place. Without them, the ROM's own stay as they are."""

    def __init__(
        self,
        rom: Rom,
        zones: StartingZones | None,
        syllabus: Syllabus,
        recipe: SpotRecipe,
        seed: int,
    ) -> None:
        self._rom, self._zones, self._recipe = rom, zones, recipe
        self._settings = rom.spotting or Spotting()
        self._owners = np.array([template.word for template in rom.templates])
        self._paces = (
            np.array([template.pace for template in rom.templates])[:, None] >> range(4) & 1
        )
        self._latent = matching.to_cells(rom.template_bits).astype(np.float32) * 0.6 - 0.3
        self._optimisers = [AdamW(self._latent, recipe.template_rate)]
        self._rngs = np.random.default_rng([seed, 7]).spawn(_SHARDS)
        self._lessons = [Lessons(syllabus, rng) for rng in self._rngs]
        if zones:
            self._passes = [Pass(zones.network) for _ in range(_SHARDS)]
            noise = self._rngs[0].standard_normal((2 * _JITTER_FRAMES, OUTPUTS), np.float32)
            self._jitter = recipe.sign_noise * noise
            self._optimisers += [
                AdamW(zones.network.weights, recipe.zone_rate, recipe.weight_decay),
                AdamW(zones.network.norms, recipe.zone_rate),
                AdamW(zones.head, recipe.zone_rate),
            ]

    def _packed(self) -> np.ndarray:
        cells = (self._latent > 0).reshape(len(self._latent), -1)
        return np.packbits(np.c_[cells, self._paces], axis=1, bitorder="little")

    def _gradients(self, shard: int) -> list[Floats]:
        """One for each optimiser."""
        lesson, recipe = self._lessons[shard].draw(), self._recipe
        inputs = lesson.windows.inputs
        if self._zones:
            jitter = self._jitter[self._rngs[shard].integers(_JITTER_FRAMES) :][: len(inputs)]
            sums = self._passes[shard].forward(inputs) + jitter
        else:
            sums = matching.to_cells(spotting.codes(self._rom, inputs)) - np.float32(0.5)
        signs, templates = signs_of(sums), (signs_of(self._latent), self._packed().tobytes())
        _, of_signs, of_templates = recipe.loss.gradients(
            signs, *templates, self._owners, lesson, self._settings
        )
        if not self._zones:
            return [of_templates]
        phones = np.roll(lesson.windows.phones, self._settings.lag)
        _, of_phones, of_head = phone_gradients(signs[:, :BANDS], phones, self._zones.head)
        of_signs[:, :BANDS] += recipe.phone_weight * of_phones
        of_network = self._passes[shard].backward(of_signs * through_signs(sums))
        return [of_templates, of_network.weights, of_network.norms, of_head]

    def train(self, steps: Iterable[int]) -> None:
        """Threads suffice, as nearly all of a step is in a few calls that release the GIL."""
        with ThreadPoolExecutor(_SHARDS) as pool:
            for step in steps:
                shards = (pool.map if thread_count() > 1 else map)(self._gradients, range(_SHARDS))
                pace = pace_at(step, self._recipe.steps)
                for optimiser, *parts in zip(self._optimisers, *shards, strict=True):
                    optimiser.step(np.add.reduce(parts), pace, step)
                self._latent.clip(-1, 1, out=self._latent)
                if self._zones:
                    self._zones.network.thin_out()

    def to_rom(self) -> Rom:
        pairs = zip(self._rom.templates, self._packed(), strict=True)
        templates = tuple(old._replace(packed=new.tobytes()) for old, new in pairs)
        zones = quantised(self._zones, self._lessons[0]) if self._zones else self._rom.zones
        return replace(self._rom, zones=zones, templates=templates)


def quantised(zones: StartingZones, lessons: Lessons) -> bytes:
    sample = np.concatenate([lessons.draw().windows.inputs for _ in range(_SAMPLE_LESSONS)])
    return encode(zones.network, sample)
