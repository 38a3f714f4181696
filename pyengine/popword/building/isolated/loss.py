"""The training loss over the engine's own distances, and its gradient along the engine's paths."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword import matching
from popword.building.isolated.network import Floats
from popword.building.isolated.sampler import REJECT, Indices
from popword.rom.format import BANDS, FRAMES, Settings


@dataclass(frozen=True)
class Loss:
    """Cross-entropy over the words and a reject class. Every field is in units of distance."""

    reject_at: float = 240  # the reject class's fixed distance
    temperature: float = 10
    margin: float = 28  # by which the right word must win
    reject_margin: float = 0
    softness: float = 6  # of the minimum over a word's templates

    def of(self, distances: Floats, labels: Indices, owners: Indices) -> tuple[float, Floats]:
        """The mean loss and its gradient. `owners` has each template's word, in rising order."""
        rows, starts = np.arange(len(labels)), np.flatnonzero(np.diff(owners, prepend=-1))
        nearest = np.minimum.reduceat(distances, starts, axis=1)
        shares = np.exp((nearest[:, owners] - distances) / self.softness)
        totals = np.add.reduceat(shares, starts, axis=1)
        scores = np.full((len(labels), len(starts) + 1), self.reject_at, distances.dtype)
        scores[:, :REJECT] = nearest - self.softness * np.log(totals)
        scores[rows, labels] += np.where(labels == REJECT, self.reject_margin, self.margin)
        logits = (scores.min(axis=1, keepdims=True) - scores) / self.temperature
        odds = np.exp(logits)
        normaliser = odds.sum(axis=1)
        gradient = -odds / normaliser[:, None]
        gradient[rows, labels] += 1
        gradient = (
            (gradient[:, :REJECT] / totals)[:, owners] * shares / (self.temperature * len(labels))
        )
        return float(np.mean(np.log(normaliser) - logits[rows, labels])), gradient

    def gradients(
        self,
        signs: Floats,
        template_signs: Floats,
        labels: Indices,
        owners: Indices,
        settings: Settings,
        negligible: float = 0.02,
    ) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """For both sets of signs, and which items are nearer to a word than to the reject class.

        Pairs with a `negligible` share of a gradient are left out.
        """
        bits, templates = _bits_of(signs), _bits_of(template_signs)
        distances = matching.distances(bits, templates, settings).astype(signs.dtype)
        _, gradient = self.of(distances, labels, owners)
        followed = np.abs(gradient) > negligible / (self.temperature * len(labels))
        pairs = np.argwhere(followed)
        paths = matching.paths(bits, templates, pairs, settings)
        both = _along(paths, np.ascontiguousarray(pairs), gradient[followed], signs, template_signs)
        return *both, distances.min(axis=1) < self.reject_at


@njit(cache=True, nogil=True)
def _bits_of(signs: Floats) -> NDArray[np.uint16]:
    bits = np.zeros(signs.shape[:2], np.uint16)
    for item in range(len(bits)):
        for frame in range(FRAMES):
            for band in range(BANDS):
                bits[item, frame] |= (signs[item, frame, band] > 0) << band
    return bits


@njit(cache=True, nogil=True, fastmath=True)
def _along(
    paths: NDArray[np.uint8], pairs: Indices, gradients: Floats, signs: Floats, templates: Floats
) -> tuple[Floats, Floats]:
    """A cell of a path costs its weight times (14 - a . t) / 2, for signs a and t."""
    sign_gradient, template_gradient = np.zeros_like(signs), np.zeros_like(templates)
    for pair in range(len(pairs)):
        item, template = pairs[pair, 0], pairs[pair, 1]
        for cell in range(paths.shape[1]):
            i, j, weight = paths[pair, cell, 0], paths[pair, cell, 1], paths[pair, cell, 2]
            if not weight:
                break
            factor = gradients[pair] * np.float32(-0.5 * weight)
            for band in range(BANDS):
                sign_gradient[item, i, band] += factor * templates[template, j, band]
            for band in range(BANDS):
                template_gradient[template, j, band] += factor * signs[item, i, band]
    return sign_gradient, template_gradient
