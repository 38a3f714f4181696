"""One recording as other throats, rooms and microphones might have made it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from popword.audio.reading import Samples
from popword.audio.simulation import room_response
from popword.rom.format import SAMPLE_RATE

Signal = NDArray[np.float32]

SPEED_RANGE = 0.15
SNR_RANGE_DB = 4, 36
_CHANNELS = 96
_RESPONSE_SAMPLES = 4096
_NOISES = 48
_NOISE_SAMPLES = 1 << 16
_LENGTH_STEP = 4096  # few transform lengths, so that each channel's spectrum is computed once


def _smooth_curve(
    rng: np.random.Generator, samples: int, depth_db: float, tilt_db: float
) -> Signal:
    """A random gain for each frequency of a transform, with `tilt_db` an octave."""
    octaves = np.log2(np.maximum(fft.rfftfreq(samples, 1 / SAMPLE_RATE), 50) / 1000)
    knots = np.linspace(octaves[0], octaves[-1], 10)
    decibels = np.interp(octaves, knots, rng.normal(0, depth_db, len(knots))) + tilt_db * octaves
    return (10 ** (decibels / 20)).astype(np.float32)


def _channel(rng: np.random.Generator) -> Signal:
    gains = _smooth_curve(rng, 256, 3, rng.normal(0, 1.2))
    if rng.random() < 0.1:
        gains[fft.rfftfreq(256, 1 / SAMPLE_RATE) > rng.uniform(3500, 5000)] *= 0.01
    microphone = np.roll(fft.irfft(gains), 128) * np.hanning(256)
    direct_db = rng.uniform(0, 15) if rng.random() < 0.4 else 60
    room = room_response(rng, rng.uniform(0.1, 0.6), direct_db, _RESPONSE_SAMPLES - 255)
    return np.convolve(room, microphone).astype(np.float32)


def _synthetic_noise(rng: np.random.Generator) -> Signal:
    colour = _smooth_curve(rng, _NOISE_SAMPLES, 5, rng.uniform(-7, 0))
    noise = fft.irfft(fft.rfft(rng.normal(size=_NOISE_SAMPLES)) * colour)
    swell = rng.normal(0, rng.uniform(0, 0.25), rng.integers(4, 60))
    return noise * np.exp(
        np.interp(np.linspace(0, len(swell) - 1, len(noise)), *zip(*enumerate(swell), strict=True))
    )


def _unit_power(signal: Signal | Samples) -> Signal:
    centred = signal - signal.mean()
    return (centred / max(centred.std(), 1e-6)).astype(np.float32)


class Augmenter:
    """Banks of channels and noises, drawn once from a seed."""

    def __init__(self, seed: int, recorded_noises: Sequence[Samples] = ()) -> None:
        rng = np.random.default_rng([seed, 1])
        self._channels = np.array([_channel(rng) for _ in range(_CHANNELS)])
        self._synthetic = [_unit_power(_synthetic_noise(rng)) for _ in range(_NOISES)]
        self._recorded = [_unit_power(noise) for noise in recorded_noises if len(noise)]
        self._spectra: dict[int, NDArray[np.complex64]] = {}

    def noise(self, rng: np.random.Generator, samples: int) -> Signal:
        bank = self._recorded if self._recorded and rng.random() < 0.3 else self._synthetic
        source = bank[rng.integers(len(bank))]
        start = rng.integers(max(len(source) - samples, 1))
        part = source[start : start + samples]
        return part if len(part) == samples else np.resize(part, samples)

    def copies(self, samples: Samples, count: int, rng: np.random.Generator) -> Iterator[Samples]:
        clean = samples - samples.mean(dtype=np.float32)
        length = (len(clean) // _LENGTH_STEP + 2) * _LENGTH_STEP
        if length not in self._spectra:
            self._spectra[length] = fft.rfft(self._channels, length)
        spectrum = fft.rfft(clean, length)
        for _ in range(count):
            # Transforming back at another length changes the speed, and the formants with it.
            stretched = fft.next_fast_len(
                int(length * np.exp(rng.uniform(-SPEED_RANGE, SPEED_RANGE))), real=True
            )
            heard = fft.irfft(spectrum * self._spectra[length][rng.integers(_CHANNELS)], stretched)
            heard = heard[: (len(clean) + 800) * stretched // length]
            rms = np.sqrt(heard @ heard / len(heard))
            if rng.random() < 0.1:
                limit = np.abs(heard).max() * rng.uniform(0.2, 0.8)
                heard = heard.clip(-limit, limit)
            if rng.random() < 0.75:
                level = rms * 10 ** (-rng.uniform(*SNR_RANGE_DB) / 20)
                heard += self.noise(rng, len(heard)) * np.float32(level)
            if rng.random() < 0.06:  # bad samples, as from a microphone's driver
                spikes = rng.integers(len(heard), size=rng.integers(4, 20))
                heard[spikes] += np.abs(heard).max() * rng.uniform(0.5, 3)
            heard *= 30000 / max(np.abs(heard).max(), 1e-3) * 10 ** rng.uniform(-1.5, 0)
            yield heard.astype(np.int16)
