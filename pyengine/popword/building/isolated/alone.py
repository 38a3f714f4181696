"""Parts of the store as patterns, for a ROM that hears words between pauses."""

import numpy as np

from popword import matching
from popword.building.isolated.bank import Indices
from popword.building.isolated.examples import Examples
from popword.building.isolated.feature_store import FeatureStore
from popword.building.isolated.mixing import mix
from popword.rom.image import Rom
from popword.work import map_threads

NO_SOURCE = -1
MILD = 0.3  # a strength of change that leaves a take much as it was
_BATCH = 1000


def heard_alone(
    store: FeatureStore,
    spans: Indices,
    labels: Indices,
    fronts: list[Rom],
    rng: np.random.Generator,
    strength: float = 1,
) -> Examples:
    """Each span of the store in a room of its own, through the engine's endpointer."""

    def hear(job: tuple[int, np.random.Generator]) -> Examples:
        at, its_rng = job
        energies, bounds = mix(store, spans[at : at + _BATCH], strength, its_rng)
        patterns, places = matching.sounds(fronts[its_rng.integers(len(fronts))], energies, bounds)
        windows, order = bounds.searchsorted(places[:, 0], "right") - 1, np.argsort(-places[:, 2])
        found, loudest = np.unique(windows[order], return_index=True)
        return Examples(
            patterns[order[loudest]], labels[at + found], np.full(len(found), NO_SOURCE)
        )

    starts = range(0, len(spans), _BATCH)
    return Examples.joined(
        map_threads(hear, list(zip(starts, rng.spawn(len(starts)), strict=True)))
    )
