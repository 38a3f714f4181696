"""Parts of the bank as other throats and rooms would have sounded, mixed on the band energies.

A window has a body of two pieces, which change speed apart. Noise lies under it, and the room's
echo follows it.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword.building.isolated.bank import Indices
from popword.building.isolated.feature_store import FeatureStore, Floats
from popword.rom.format import BANDS
from popword.spotting import Energies

_BEFORE, _AFTER = 38, 11  # frames around a body
_NEIGHBOUR_FRAMES = 100
_LAYER = np.dtype(
    [("source", "f8"), ("step", "f8"), ("first", "i8"), ("end", "i8"), ("gain", "f4")], align=True
)
_NOISE = 2  # the layer after those of the body


@njit(cache=True, nogil=True, fastmath=True)
def _mix(
    power: Floats,
    layers: NDArray[np.void],
    bounds: Indices,
    colours: Floats,
    rooms: Floats,
    flutter: Floats,
) -> Floats:
    """Each frame's power.

    `colours` has gains for the speech and for the noise, and `rooms` a shift of the bands and the
    echo's share and decay.
    """
    out = np.empty((bounds[-1], BANDS), np.float32)
    heard, echo = np.empty((2, BANDS), np.float32), np.empty(BANDS, np.float32)
    for window in range(len(layers)):
        shift, share, decay = rooms[window, 0], rooms[window, 1], rooms[window, 2]
        echo[:] = 0
        for at in range(bounds[window], bounds[window + 1]):
            frame = at - bounds[window]
            heard[:] = 0
            for index in range(layers.shape[1]):
                layer = layers[window, index]
                if layer.gain and layer.first <= frame < layer.end:
                    place = min(max(layer.source + layer.step * frame, 0), len(power) - 2)
                    row, part = int(place), np.float32(place - int(place))
                    for band in range(BANDS):
                        value = power[row, band] + part * (power[row + 1, band] - power[row, band])
                        heard[index // _NOISE, band] += layer.gain * value
            for band in range(BANDS):
                place = min(max(band + shift, 0), BANDS - 1.001)
                below, part = int(place), np.float32(place - int(place))
                low, high = np.sqrt(heard[0, below]), np.sqrt(heard[0, below + 1])
                voice = (low + part * (high - low)) ** 2 * colours[window, 0, band]
                noise = heard[1, band] * colours[window, 1, band]
                out[at, band] = (voice + echo[band] + noise) * flutter[at % len(flutter), band]
                echo[band] = decay * echo[band] + (1 - decay) * share * voice
    return out


def _decibels(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return 10 ** (values / 10)


def _place_bodies(
    store: FeatureStore,
    spans: Indices,
    body: NDArray[np.void],
    strength: float,
    rng: np.random.Generator,
) -> Indices:
    """Returns each window's length."""
    count, (first, end) = len(spans), spans.T
    middle = first + ((end - first) * rng.uniform(0.3, 0.7, count)).astype(int)
    starts, lengths = np.c_[first, middle], np.c_[middle - first, end - middle]
    tempo = rng.uniform(-0.2, 0.2, (count, 1)) + rng.uniform(-0.1, 0.1, (count, 2))
    frames = np.rint(lengths * np.exp(tempo * strength)).clip(1)
    cut, last = (_BEFORE + frames.cumsum(axis=1).astype(int)).T
    body["step"] = steps = lengths / frames
    body["source"] = starts - steps * np.c_[np.full(count, _BEFORE), cut]
    alone = rng.random(count) < 0.4 * strength  # cut out of what was around it
    body["first"] = np.c_[alone * (_BEFORE - 1), cut]
    body["end"] = np.c_[cut, np.where(alone, last + 1, last + _AFTER)]
    body["gain"] = 1 / store.mean_power(first, end)[:, None]
    return last + _AFTER


def mix(
    store: FeatureStore, spans: Indices, strength: float, rng: np.random.Generator
) -> tuple[Energies, Indices]:
    """A window for each span, and their bounds. `strength`, up to 1, scales the changes."""
    count, layers = len(spans), np.zeros((len(spans), _NOISE + 1), _LAYER)
    bounds = np.r_[0, _place_bodies(store, spans, layers[:, :_NOISE], strength, rng).cumsum()]
    noise, sources = layers[:, _NOISE], rng.choice(store.noises, count)
    noisy = rng.random(count) < 0.6 * strength
    levels = np.where(noisy, rng.uniform(-29, -6, count), rng.uniform(-57, -29, count))
    noise["source"], noise["step"], noise["end"] = sources, 1, 1000
    noise["gain"] = _decibels(levels) / store.mean_power(sources, sources + _NEIGHBOUR_FRAMES)
    shapes = np.cos(np.outer(np.arange(1, 6), np.linspace(0, np.pi, BANDS)))
    curves = rng.normal(0, (3, 2, 1.5, 1.2, 1), (count, 2, 5)) @ shapes
    curves[:, 0] *= strength
    colours = _decibels(curves + rng.uniform(72, 108, (count, 1, 1)))
    rooms = np.c_[
        rng.normal(0, 0.22, count) * strength,
        (rng.random(count) < 0.35 * strength) * _decibels(rng.uniform(-15, 0, count)),
        _decibels(-1.2 / rng.uniform(0.15, 0.7, count)),
    ]
    flutter = _decibels(rng.normal(0, 0.6, (4099, BANDS)))
    gains = (each.astype(np.float32) for each in (colours, rooms, flutter))
    return store.to_energies(_mix(store.power, layers, bounds, *gains)), bounds
