"""Made-up takes as patterns, for a ROM that hears words between pauses."""

import numpy as np

from popword import matching
from popword.rom.format import Rom
from popword.training.material.bank import Indices
from popword.training.material.examples import Examples
from popword.training.material.tape import Tape
from popword.training.material.typed.takes import TypedTakes
from popword.training.material.windows import Bodies, Mixer
from popword.work import map_threads

NO_SOURCE = -1
_BATCH = 1000


def heard_alone(
    tape: Tape,
    spans: Indices,
    labels: Indices,
    fronts: list[Rom],
    rng: np.random.Generator,
    strength: float = 1,
) -> Examples:
    """Each span of the tape in a room of its own, through the engine's endpointer."""

    def hear(job: tuple[int, np.random.Generator]) -> Examples:
        at, its_rng = job
        bodies = Bodies.whole(spans[at : at + _BATCH], its_rng, strength)
        energies, bounds, _ = Mixer(tape, its_rng, between_pauses=True).energies(bodies)
        halves = np.repeat(energies, 2, axis=0)
        halves[1:-1] = (halves[:-2] + 2 * halves[1:-1] + halves[2:]) // 4
        patterns = matching.loudest_patterns(
            fronts[its_rng.integers(len(fronts))], halves, 2 * bounds
        )
        found = patterns["duration"] > 0
        return Examples(
            patterns[found], labels[at : at + _BATCH][found], np.full(found.sum(), NO_SOURCE)
        )

    starts = range(0, len(spans), _BATCH)
    return Examples.joined(
        map_threads(hear, list(zip(starts, rng.spawn(len(starts)), strict=True)))
    )


def typed_examples(
    typed: TypedTakes,
    tape: Tape,
    counts: dict[int, int],
    fronts: list[Rom],
    rng: np.random.Generator,
    strength: float = 1,
) -> Examples:
    """`counts` of each label. `tape` has the typed takes."""
    drawn = []
    for label, count in counts.items():
        if len(own := np.flatnonzero(typed.labels == label)):
            drawn.append(rng.choice(own, count, p=typed.weights[own] / typed.weights[own].sum()))
    chosen = rng.permutation(np.concatenate(drawn))
    return heard_alone(tape, tape.takes[chosen], typed.labels[chosen], fronts, rng, strength)
