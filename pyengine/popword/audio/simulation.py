"""A seeded model of what lies between a mouth and the engine: room, microphone and converter."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy  # its signal module is large, and loads on first use
import soxr
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from popword._native import ffi, lib
from popword.audio.reading import Samples, as_samples, read_audio
from popword.errors import PopwordError
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE
from popword.rom.marks import mark_of

Signal = NDArray[np.floating]

_FULL_SCALE = 32768
_MAX_NOISE_SECONDS = 3600
_NOISE_SLOPES = {"white": 0, "pink": -0.5, "brown": -1}
_RANGES = {
    "snr_db": (-30, np.inf),
    "rt60": (0, 3),
    "direct_db": (-20, 60),
    "gain_db": (-90, 60),
    "low_cut_hz": (0, 4000),
    "high_cut_hz": (500, 8000),
    "hiss_dbfs": (-np.inf, 0),
    "dc_offset": (-1, 1),
    "clip_level": (0.001, 1),
    "bits": (8, 16),
    "clock_ppm": (-200_000, 200_000),
    "drop_rate": (0, 1),
    "seed": (0, 2**32),
}


def room_response(rng: np.random.Generator, rt60: float, direct_db: float, samples: int) -> Signal:
    """A direct path, `direct_db` above a tail of noise that falls by 60 dB in `rt60` seconds."""
    tail = rng.normal(size=samples) * 10 ** (-3 * np.arange(samples) / (rt60 * SAMPLE_RATE))
    response = tail * 10 ** (-direct_db / 20) / np.linalg.norm(tail)
    response[0] = 1
    return response


@dataclass(frozen=True)
class FrontEnd:
    """The defaults change nothing. docs/simulation-and-hil.md explains each setting."""

    rt60: float = 0
    direct_db: float = 5
    snr_db: float = np.inf
    noise: str = "pink"
    low_cut_hz: float = 0
    high_cut_hz: float = 8000
    gain_db: float = 0
    hiss_dbfs: float = -np.inf
    clock_ppm: float = 0
    dc_offset: float = 0
    clip_level: float = 1
    bits: int = 16
    drop_rate: float = 0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise PopwordError(f"{name} must lie between {least} and {most}")

    @classmethod
    def parse(cls, choices: Iterable[str]) -> "FrontEnd":
        """From the name of a preset, and settings such as "snr_db=10" that override it."""
        simulation = cls()
        for choice in sorted(choices, key=lambda each: "=" in each):
            if "=" in choice:
                simulation = simulation.changed(*choice.split("=", 1))
            elif choice in PRESETS:
                simulation = PRESETS[choice]
            else:
                raise PopwordError(f"{choice!r} is no preset: choose from {', '.join(PRESETS)}")
        return simulation

    def changed(self, name: str, value: str) -> "FrontEnd":
        kinds: dict[str, Any] = {each.name: each.type for each in fields(self)}
        if name not in kinds:
            raise PopwordError(f"{name!r} is no setting: choose from {', '.join(kinds)}")
        try:
            return replace(self, **{name: kinds[name](value)})
        except ValueError as error:
            raise PopwordError(f"{value!r} is no value for {name}") from error

    def sweep(self, setting: str) -> dict[str, "FrontEnd"]:
        """One simulation for each value of a setting such as "snr_db=20,10,5"."""
        name, _, values = setting.partition("=")
        return {f"{name}={value}": self.changed(name, value) for value in values.split(",")}

    def __call__(self, audio: ArrayLike) -> Samples:
        """The same clip and seed always give the same samples."""
        samples = as_samples(audio)
        if not len(samples):
            return samples
        rng = np.random.default_rng([self.seed, mark_of(samples)])
        return self._convert(self._pick_up(self._room(samples.astype(float), rng), rng), rng)

    @cached_property
    def _recorded_noise(self) -> Samples:
        try:
            return read_audio(self.noise, max_seconds=_MAX_NOISE_SECONDS).samples
        except PopwordError as error:
            raise PopwordError(f"noise is white, pink, brown or a recording: {error}") from error

    def _noise(self, count: int, rng: np.random.Generator) -> Signal:
        if self.noise in _NOISE_SLOPES:
            colour = (
                np.maximum(fft.rfftfreq(count, 1 / SAMPLE_RATE), 20) ** _NOISE_SLOPES[self.noise]
            )
            return fft.irfft(fft.rfft(rng.normal(size=count)) * colour, count)
        start = rng.integers(max(len(self._recorded_noise) - count, 1))
        return np.resize(self._recorded_noise[start : start + count], count).astype(float)

    def _room(self, sound: Signal, rng: np.random.Generator) -> Signal:
        if self.rt60:
            response = room_response(
                rng, self.rt60, self.direct_db, int(self.rt60 * SAMPLE_RATE) + 1
            )
            sound = scipy.signal.fftconvolve(
                sound - sound.mean(), response / np.linalg.norm(response)
            )
        if self.snr_db < np.inf:
            noise = self._noise(len(sound), rng)
            sound = sound + noise * sound.std() / max(noise.std(), 1e-9) / 10 ** (self.snr_db / 20)
        return sound

    def _pick_up(self, sound: Signal, rng: np.random.Generator) -> Signal:
        for kind, hz in ("highpass", self.low_cut_hz), ("lowpass", self.high_cut_hz):
            if 0 < hz < SAMPLE_RATE / 2:
                sections = scipy.signal.butter(2, hz, kind, fs=SAMPLE_RATE, output="sos")
                sound = scipy.signal.sosfilt(sections, sound - sound.mean())
        hiss = rng.normal(0, _FULL_SCALE * 10 ** (self.hiss_dbfs / 20), len(sound))
        return sound * 10 ** (self.gain_db / 20) + hiss

    def _convert(self, sound: Signal, rng: np.random.Generator) -> Samples:
        if self.clock_ppm:
            sound = soxr.resample(sound, SAMPLE_RATE, SAMPLE_RATE * (1 + self.clock_ppm / 1e6))
        swing = np.clip(sound / _FULL_SCALE + self.dc_offset, -self.clip_level, self.clip_level)
        steps = 1 << self.bits
        codes = np.clip(np.rint((swing + 1) * steps / 2), 0, steps - 1).astype(np.uint16)
        kept = rng.random(len(codes) // FRAME_SAMPLES + 1) >= self.drop_rate
        codes = codes[np.repeat(kept, FRAME_SAMPLES)[: len(codes)]]
        out = np.empty(len(codes), np.int16)
        source, to = ffi.from_buffer("uint16_t[]", codes), ffi.from_buffer("int16_t[]", out)
        lib.popword_from_adc(to, source, len(codes), self.bits)
        return out


PRESETS = {
    "adc12-electret": FrontEnd(
        low_cut_hz=100,
        high_cut_hz=6000,
        hiss_dbfs=-62,
        dc_offset=0.05,
        clip_level=0.9,
        bits=12,
        clock_ppm=5000,
    ),
    "adc8-electret": FrontEnd(
        low_cut_hz=100, high_cut_hz=6000, hiss_dbfs=-54, dc_offset=0.05, bits=8, clock_ppm=20000
    ),
    "i2s-mems": FrontEnd(low_cut_hz=60, gain_db=-20, hiss_dbfs=-87, clock_ppm=50),
    "far-room": FrontEnd(rt60=0.5, direct_db=0, snr_db=20, gain_db=-15, hiss_dbfs=-87),
}
