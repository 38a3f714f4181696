"""What a living room does to speech, on energies: other voices, noise, music and any level."""

from collections.abc import Sequence

import numpy as np

from popword.building.streaming.acoustics import Acoustics, decibels, equaliser, loudness
from popword.rom.format import BANDS
from tools.encoder.features import Floats, Shard, energies_of, front_end

# The loudness of speech at about -74 and -8 dBFS, and what 16 bits' own noise adds to it.
_FAINTEST, _LOUDEST = 25, 60_000
_ROUNDING_NOISE = np.geomspace(0.8, 12, BANDS, dtype=np.float32)
_PLACES = np.linspace(0, 1, BANDS)


def shift_bands(levels: Floats, bands: float) -> Floats:
    """As a longer or shorter throat would."""
    neighbours = (np.arange(BANDS) + (1 if bands > 0 else -1)).clip(0, BANDS - 1)
    return levels + np.float32(min(abs(bands), 1)) * (levels[:, neighbours] - levels)


class Backgrounds(Acoustics):
    """Each method gives `count` frames of 10 ms, with a loudness of about 1."""

    def __init__(self, sounds: Sequence[Shard], music: Sequence[Shard]) -> None:
        super().__init__(front_end())
        self._sounds, self._music = sounds, music

    @staticmethod
    def excerpt(shards: Sequence[Shard], count: int, rng: np.random.Generator) -> Floats:
        shard = shards[int(rng.integers(len(shards)))]
        view = shard.view(
            int(rng.integers(len(shard.spans))), int(rng.integers(shard.speeds.shape[1]))
        )
        places = rng.integers(len(view)) + np.arange(count) * np.exp(rng.normal(0, 0.1))
        # It runs back again at the end, since a jump would be a sound of its own.
        rows = np.abs((places.astype(int) + len(view) - 1) % (2 * len(view) - 2) - len(view) + 1)
        energies = energies_of(view[rows]) * equaliser(rng, 3)
        return energies / max(loudness(energies), loudness(energies_of(view[::8])) / 2)

    def sound(self, count: int, rng: np.random.Generator) -> Floats:
        return self.excerpt(self._sounds, count, rng)

    def music(self, count: int, rng: np.random.Generator) -> Floats:
        return self.excerpt(self._music or self._sounds, count, rng)

    def clatter(self, count: int, rng: np.random.Generator) -> Floats:
        """Knocks and clinks, as of dishes: each starts at once, and rings on in a few bands."""
        powers = np.full((count, BANDS), 10 ** rng.uniform(-3, -1))
        for start in rng.integers(count, size=rng.integers(2, count // 15)):
            colour = 10 ** (rng.normal(0, 0.5, BANDS) + rng.uniform(-1, 3) * (_PLACES - 0.5))
            frames = np.exp(rng.normal(rng.uniform(0, 2), 0.4, BANDS))
            fading = np.exp(-np.arange(min(count - start, 40))[:, None] / frames)
            powers[start:][:40] += 10 ** rng.uniform(-1.5, 0) * colour / colour.mean() * fading
        energies = np.sqrt(powers * self.hiss(count, rng), dtype=np.float32)
        return energies / loudness(energies)

    def disturb(self, energies: Floats, harsh: bool, rng: np.random.Generator) -> Floats:
        """From speech with a loudness of 1 to the engine's energies."""
        count = len(energies)
        noise = self.steady(count, rng) * decibels(-rng.uniform(22, 60))
        for source, chance, least_db in (
            (self.steady, 0.12, 3),
            (self.sound, 0.2, 1),
            (self.clatter, 0.06, 3),
            (self.music, 0.1, 5),
        ):
            if rng.random() < chance * (1.25 if harsh else 1):
                down_db = rng.uniform(least_db, 20 if harsh else 24)
                noise = np.hypot(noise, source(count, rng) * decibels(-down_db))
        level = np.float32(_FAINTEST * (_LOUDEST / _FAINTEST) ** rng.random())
        heard = self.add(energies, noise, rng) * (equaliser(rng, 1) * level)
        return np.minimum(np.hypot(heard, self.hiss(count, rng) * _ROUNDING_NOISE), 2**22 - 1)
