"""A ROM's templates as a recognizer whose parameters can be averaged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from popword import matching
from popword.rom.format import BANDS, FRAMES, pack_bits
from popword.rom.image import Rom
from popword.speakers.model import Speech, Vector


@dataclass(frozen=True)
class TemplateModel:
    """`parameters` has the share of takes in which each template bit is set."""

    start: Rom
    parameters: Vector

    @classmethod
    def of(cls, rom: Rom) -> Self:
        return cls(rom, matching.to_cells(rom.template_bits).ravel().astype(float))

    @property
    def rom(self) -> Rom:
        bits = matching.from_cells(self.parameters.reshape(-1, FRAMES, BANDS) > 0.5)
        pairs = zip(self.start.templates, map(pack_bits, bits), strict=True)
        return replace(self.start, templates=tuple(old._replace(packed=new) for old, new in pairs))

    def with_parameters(self, parameters: Vector) -> Self:
        return replace(self, parameters=parameters)

    def trained(self, speech: Speech) -> Self:
        """Each template moves to the mean of its nearest takes, aligned by DTW, and of itself."""
        rom = self.rom
        owners = np.array([template.word for template in rom.templates])
        distances = matching.template_distances(rom, speech.bits)
        nearest = np.where(owners == speech.labels[:, None], distances, np.inf).argmin(axis=1)
        paths = matching.paths(
            speech.bits, rom.template_bits, list(enumerate(nearest)), rom.settings
        )
        take, cell = np.nonzero(paths[..., 2])
        ours, theirs, _ = paths[take, cell].T
        weight = 0.9  # of the start: under 1, so that a single take can move a bit
        sums = weight * self.parameters.reshape(-1, FRAMES, BANDS)
        counts = np.full((len(owners), FRAMES, 1), weight)
        np.add.at(sums, (nearest[take], theirs), matching.to_cells(speech.bits[take, ours]))
        np.add.at(counts, (nearest[take], theirs), 1)
        return self.with_parameters((sums / counts).ravel())

    def scores(self, speech: Speech) -> Vector:
        return -matching.word_distances(self.rom, speech.bits).astype(float)

    def distances(self, others: Vector) -> Vector:
        return np.abs(others - self.parameters).sum(axis=1)
