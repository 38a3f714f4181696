"""Windows of the tape as other throats and rooms would have sounded, mixed on the band energies.

A window has a body of two pieces, which need not follow each other on the tape. Speech may come
before and after it, another talker and noise lie under it, and the room's echo follows it.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword import spotting
from popword.rom.format import BANDS
from popword.spotting import Energies
from popword.training.material.bank import Indices
from popword.training.material.tape import NO_PHONE, Floats, Tape

WARM_UP = 24  # frames that only settle the noise and the peak, and that the zones do not see
BEFORE, AFTER = 14, 11
_NEIGHBOUR_FRAMES = 100
_LAYER = np.dtype(
    [("source", "f8"), ("step", "f8"), ("first", "i8"), ("end", "i8"), ("gain", "f4")], align=True
)
_FIRST, _SECOND, _SPEECH_BEFORE, _SPEECH_AFTER, _TALKER, _NOISE = range(6)


@dataclass(frozen=True)
class Bodies:
    """`pieces` is (windows, 2, 2): where each piece starts and ends. One may run backwards.

    `strength`, up to 1, scales how far each is changed. `led_by` is the end of a phrase that is to
    be said just before, or 0.
    """

    pieces: Indices
    strength: Floats
    led_by: Indices

    @classmethod
    def whole(cls, spans: Indices, rng: np.random.Generator, strength: float = 1) -> "Bodies":
        """Cut somewhere, so that the two parts can change speed apart."""
        cuts = spans[:, 0] + (np.diff(spans)[:, 0] * rng.uniform(0.3, 0.7, len(spans))).astype(int)
        pieces = np.c_[spans[:, 0], cuts, cuts, spans[:, 1]].reshape(-1, 2, 2)
        return cls(pieces, np.full(len(spans), strength, np.float32), np.zeros(len(spans), int))

    @classmethod
    def joined(cls, *parts: "Bodies") -> "Bodies":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Windows:
    """The zones' inputs for windows end to end, with each frame's phone where the bank knows it.

    Window i runs from `bounds[i]` to `bounds[i + 1]`. Its body ends AFTER frames before it does.
    """

    inputs: NDArray[np.uint8]
    phones: NDArray[np.int8]
    bounds: Indices


@njit(cache=True, nogil=True, fastmath=True)
def _mix(
    power: Floats,
    layers: NDArray[np.void],
    bounds: Indices,
    colours: Floats,
    rooms: Floats,
    flutter: Floats,
) -> tuple[Floats, Indices]:
    """Each frame's power, and the tape's frame at its heart or -1.

    `colours` has gains for the speech and for the noise, and `rooms` a shift of the bands and the
    echo's share and decay.
    """
    out, sources = np.empty((bounds[-1], BANDS), np.float32), np.full(bounds[-1], -1)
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
                    if index <= _SECOND and layer.step > 0:
                        sources[at] = int(place + 0.5)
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
    return out, sources


def _decibels(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return 10 ** (values / 10)


class Mixer:
    """`between_pauses` leaves the other talkers out, and makes the noise milder."""

    def __init__(self, tape: Tape, rng: np.random.Generator, between_pauses: bool = False) -> None:
        self._tape, self._rng, self._between_pauses = tape, rng, between_pauses
        self._flutter = _decibels(rng.normal(0, 0.6, (4099, BANDS))).astype(np.float32)
        self._curves = np.cos(np.outer(np.arange(1, 6), np.linspace(0, np.pi, BANDS)))

    def _chance(self, share: float | Floats, count: int) -> NDArray[np.bool_]:
        return self._rng.random(count) < share

    def _place_bodies(self, bodies: Bodies, layers: NDArray[np.void]) -> tuple[Indices, Indices]:
        """Returns where each body ends in its window, and where each window does."""
        rng, count = self._rng, len(layers)
        tempo = rng.uniform(-0.2, 0.2, (count, 1)) + rng.uniform(-0.1, 0.1, (count, 2))
        starts, lengths = bodies.pieces[..., 0], np.diff(bodies.pieces)[..., 0]
        frames = np.rint(abs(lengths) * np.exp(tempo * bodies.strength[:, None])).clip(1)
        cut, end = (WARM_UP + BEFORE + frames.cumsum(axis=1).astype(int)).T
        sizes = end + AFTER
        sizes[-1] += (WARM_UP * count - sizes.sum()) % 4  # the network works on four frames at once
        body, steps = layers[:, :_SPEECH_BEFORE], lengths / frames
        body["step"] = steps
        body["source"] = starts - steps * np.c_[np.full(count, WARM_UP + BEFORE), cut]
        alone = self._chance(0.4 * bodies.strength, count)  # cut out of what was around it
        body["first"] = np.c_[alone * (WARM_UP + BEFORE - 1), cut]
        body["end"] = np.c_[cut, np.where(alone, end + 1, sizes)]
        low, high = bodies.pieces.min(axis=2), bodies.pieces.max(axis=2)
        power = self._tape.mean_power(low, high)
        apart = bodies.pieces[:, 0, 1] != bodies.pieces[:, 1, 0]
        together = (power * (high - low)).sum(axis=1) / (high - low).sum(axis=1).clip(1) + 1
        body["gain"] = 1 / np.where(apart[:, None], power, together[:, None])
        return end, sizes

    def _place_others(self, bodies: Bodies, layers: NDArray[np.void], end: Indices) -> None:
        rng, tape, count, strength = self._rng, self._tape, len(layers), bodies.strength
        others = layers[:, _SPEECH_BEFORE:]
        others["step"], others["end"] = 1, 1000
        sources = np.c_[
            tape.speech.draw(3 * count, rng).reshape(-1, 3), rng.choice(tape.noises, count)
        ]
        gaps = (rng.exponential(6, (2, count)) * self._chance(0.5, count)).astype(int)
        layers["end"][:, _SPEECH_BEFORE] = until = WARM_UP + BEFORE - gaps[0]
        layers["first"][:, _SPEECH_AFTER] = end + gaps[1]
        led = bodies.led_by > 0
        sources[led, 0] = (bodies.led_by - until)[led]
        others["source"] = sources
        reach = np.full((count, 4), _NEIGHBOUR_FRAMES)
        reach[led, 0] = until[led].clip(1)
        surrounded = self._chance(0.25 * strength, count)
        present = np.c_[
            led | surrounded | self._chance(0.1 * strength, count),
            surrounded | self._chance(0.1 * strength, count),
            self._chance(0.35 * strength, count),
            np.ones(count),
        ]
        noisy = self._chance(0.6 * strength, count)
        levels = np.c_[
            rng.uniform(-8, 3, (count, 2)),
            rng.uniform(-26, -9, count),
            np.where(noisy, rng.uniform(-22, 1, count), rng.uniform(-50, -22, count)),
        ]
        if self._between_pauses:
            present[:, :-1] = False
            levels[:, -1] -= 7
        others["gain"] = present * _decibels(levels) / tape.mean_power(sources, sources + reach)

    def energies(self, bodies: Bodies) -> tuple[Energies, Indices, Indices]:
        """The windows with their warm-ups, their bounds, and each frame's source on the tape."""
        rng, count, strength = self._rng, len(bodies.pieces), bodies.strength
        layers = np.zeros((count, _NOISE + 1), _LAYER)
        end, sizes = self._place_bodies(bodies, layers)
        self._place_others(bodies, layers, end)
        curves = rng.normal(0, (3, 2, 1.5, 1.2, 1), (count, 2, 5)) @ self._curves
        curves[:, 0] *= strength[:, None]
        colours = _decibels(curves + rng.uniform(72, 108, (count, 1, 1)))
        rooms = np.c_[
            rng.normal(0, 0.22, count) * strength,
            self._chance(0.35 * strength, count) * _decibels(rng.uniform(-15, 0, count)),
            _decibels(-1.2 / rng.uniform(0.15, 0.7, count)),
        ]
        bounds = np.r_[0, sizes.cumsum()]
        flutter = self._flutter[rng.integers(1000) :]
        power, sources = _mix(
            self._tape.power,
            layers,
            bounds,
            colours.astype(np.float32),
            rooms.astype(np.float32),
            flutter,
        )
        return self._tape.to_energies(power), bounds, sources

    def mix(self, bodies: Bodies) -> Windows:
        energies, bounds, sources = self.energies(bodies)
        inputs, sizes = spotting.normalise(energies, bounds[:-1]), np.diff(bounds)
        seen = np.flatnonzero(np.arange(bounds[-1]) - np.repeat(bounds[:-1], sizes) >= WARM_UP)
        phones = np.where(sources < 0, np.int8(NO_PHONE), self._tape.phones[sources])
        return Windows(inputs[seen], phones[seen], bounds - WARM_UP * np.arange(len(bounds)))
