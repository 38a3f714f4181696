"""The loss over a spotter's own distances, and its gradient along the streaming DTW's paths."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword import spotting
from popword.rom.format import BANDS, FRAMES, Spotting
from popword.spotting import Codes
from popword.training.material.bank import Indices
from popword.training.material.batches import REJECT
from popword.training.material.lessons import Lesson
from popword.training.material.windows import AFTER, BEFORE
from popword.training.model.loss import Loss
from popword.training.model.network import Floats

_EARLY, _LATE = 6, 3  # frames by which a word's match may miss the end of its take
_SETTLING = BEFORE + 8  # a path that ends sooner in its window began in the one before


@dataclass(frozen=True)
class SpotLoss:
    """Wake phrases and commands do not compete, so each group has a cross-entropy of its own."""

    wake: Loss = Loss(126, 7, 12, 8, 3)  # noqa: RUF009
    command: Loss = Loss(126, 8, 10, -5, 3)  # noqa: RUF009
    command_weight: float = 0.3  # short words are never learned in full, and would take over

    def of(
        self, distances: Floats, labels: Indices, owners: Indices, wake_count: int
    ) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(distances)
        wakes = owners < wake_count
        for loss, weight, group in (
            (self.wake, 1, wakes),
            (self.command, self.command_weight, ~wakes),
        ):
            if group.any():
                first, last = owners[group][[0, -1]]
                own = np.where((labels >= first) & (labels <= last), labels - first, REJECT)
                value, part = loss.of(distances[:, group], own, owners[group] - first)
                total, gradient[:, group] = total + weight * value, weight * part
        return total, gradient

    def gradients(
        self,
        signs: Floats,
        template_signs: Floats,
        packed: bytes,
        owners: Indices,
        lesson: Lesson,
        settings: Spotting,
        negligible: float = 0.003,
    ) -> tuple[float, Floats, Floats]:
        """The loss, and its gradients for both sets of signs. `packed` has the templates too."""
        codes, labels = _codes_of(signs), lesson.labels
        by_frame = spotting.distances(codes, packed, settings.step_cost)
        ends = _best_ends(by_frame, lesson.windows.bounds, labels, owners, settings.lag)
        distances = by_frame[np.arange(len(owners)), ends].astype(signs.dtype)
        distances[lesson.spared[:, owners]] = 2 * spotting.FAR
        loss, gradient = self.of(distances, labels, owners, settings.wake_count)
        followed = np.abs(gradient) > negligible / (self.wake.temperature * len(labels))
        templates = np.nonzero(followed)[1].copy()
        paths = spotting.paths(codes, packed, np.c_[templates, ends[followed]], settings.step_cost)
        return loss, *_along(paths, templates, gradient[followed], signs, template_signs)


@njit(cache=True, nogil=True)
def _codes_of(signs: Floats) -> Codes:
    codes = np.zeros(len(signs), np.uint16)
    for frame in range(len(signs)):
        for band in range(BANDS):
            codes[frame] |= (signs[frame, band] > 0) << band
    return codes


@njit(cache=True, nogil=True)
def _best_ends(
    distances: NDArray[np.uint8], bounds: Indices, labels: Indices, owners: Indices, lag: int
) -> Indices:
    """The frame of each template's least distance in each window.

    A take's own word must match at its end, or the answer would come late, or on half the phrase.
    """
    ends = np.empty((len(labels), len(owners)), np.int64)
    for window in range(len(labels)):
        due = bounds[window + 1] - AFTER + lag
        for template in range(len(owners)):
            first, end = bounds[window] + _SETTLING, bounds[window + 1]
            if owners[template] == labels[window]:
                first, end = due - _EARLY, due + _LATE + 1
            ends[window, template] = first + distances[template, first:end].argmin()
    return ends


@njit(cache=True, nogil=True, fastmath=True)
def _along(
    paths: Indices, chosen: Indices, gradients: Floats, signs: Floats, templates: Floats
) -> tuple[Floats, Floats]:
    """A cell of a path costs (14 - a . t) / 2, for signs a and t."""
    of_signs, of_templates = np.zeros_like(signs), np.zeros_like(templates)
    for pair in range(len(paths)):
        template, factor = chosen[pair], gradients[pair] * np.float32(-0.5)
        for frame in range(FRAMES):
            at = paths[pair, frame]
            for band in range(BANDS):
                of_signs[at, band] += factor * templates[template, frame, band]
                of_templates[template, frame, band] += factor * signs[at, band]
    return of_signs, of_templates
