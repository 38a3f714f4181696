"""Refines templates, and zones with them, against the other words."""

from dataclasses import dataclass, replace

import numpy as np

from popword import matching
from popword.building.isolated import quantisation
from popword.building.isolated.loss import Loss
from popword.building.isolated.network import Network
from popword.building.isolated.optimiser import AdamW, lr_schedule, signs_of, through_signs
from popword.building.isolated.sampler import Sampler
from popword.rom.format import BANDS, FRAMES, pack_bits
from popword.rom.image import Rom
from popword.work import Progress, silent

BATCH = 48
SAMPLE = 1500  # patterns, to settle the normalisation on


@dataclass(frozen=True)
class Recipe:
    steps: int
    zone_rate: float = 0.01
    template_rate: float = 0.03
    weight_decay: float = 0.15
    dropout: float = 0.07
    sign_noise: float = 0.3  # keeps sums away from 0, where a bit would flip with any change
    loss: Loss = Loss()  # noqa: RUF009


def refine(
    rom: Rom,
    network: Network | None,
    sampler: Sampler,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Rom:
    """Trains `network` in place into the new ROM's zones. Without one, the zones stay.

    Every word of `rom` has templates, in the order of the words.
    """
    owners = np.array([template.word for template in rom.templates])
    latent = matching.to_cells(rom.template_bits).astype(np.float32) * 0.6 - 0.3
    templates = AdamW(latent, recipe.template_rate)
    parameters = [
        AdamW(values, recipe.zone_rate, recipe.weight_decay * (values.ndim > 1))
        for values in (network.parameters if network else [])
    ]
    keep = ((rng.random(1 << 19) > recipe.dropout) / (1 - recipe.dropout)).astype(np.float32)
    jitter = rng.normal(0, recipe.sign_noise, (16 * BATCH, FRAMES, BANDS)).astype(np.float32)
    for step in range(recipe.steps):
        progress("Training", step + 1, recipe.steps)
        patterns, labels = sampler.draw(BATCH)
        if network:
            sums = network.forward(
                quantisation.inputs_of(patterns), keep[rng.integers(len(keep) // 2) :]
            )
            sums = sums + jitter[rng.integers(len(jitter) - BATCH) :][:BATCH]
        else:
            sums = matching.to_cells(matching.quantise(rom, patterns)) - np.float32(0.5)
        gradient, template_gradient, near = recipe.loss.gradients(
            signs_of(sums), signs_of(latent), labels, owners, rom.settings
        )
        sampler.note_near(near)
        pace = lr_schedule(step, recipe.steps)
        templates.step(template_gradient, pace, step)
        latent.clip(-1, 1, out=latent)
        if network:
            gradient *= through_signs(sums)
            for parameter, its_gradient in zip(parameters, network.backward(gradient), strict=True):
                parameter.step(its_gradient, pace, step)

    packed = map(pack_bits, matching.from_cells(latent > 0))
    refined = tuple(
        old._replace(packed=new) for old, new in zip(rom.templates, packed, strict=True)
    )
    learned = quantisation.encode(network, sampler.draw(SAMPLE)[0]) if network else rom.zones
    return replace(rom, zones=learned, templates=refined)
