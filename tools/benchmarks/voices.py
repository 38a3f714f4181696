"""Synthetic speech, for what no corpus has. Piper's voices say it."""

import zlib
from functools import cache
from typing import Any

import numpy as np
import soxr

from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE
from popword.text.espeak import load_piper
from tools.measuring import OUT

VOICES = "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"
_PEAK, _ROOM = 8000, 6


@cache
def _voice(name: str) -> Any:
    from huggingface_hub import hf_hub_download  # the tests do without it

    file = f"en/{name.replace('-', '/')}/{name}.onnx"
    _, model = (hf_hub_download("rhasspy/piper-voices", file + end) for end in (".json", ""))
    return load_piper().PiperVoice.load(model)


def synthetic(text: str, voice: str, slower: float = 1.1) -> Samples:
    """In a quiet room, with a second of it on each side. Each clip is kept in out/."""
    number = zlib.crc32(text.encode())
    if not (kept := OUT / "voices" / f"{voice}-{slower}-{number:08x}.npy").exists():
        steady = load_piper().SynthesisConfig(length_scale=slower, noise_scale=0, noise_w_scale=0)
        (said,) = _voice(voice).synthesize(f"{text}.", steady)
        speech = soxr.resample(said.audio_float_array * _PEAK, said.sample_rate, SAMPLE_RATE)
        padded = np.pad(speech, SAMPLE_RATE)
        room = np.random.default_rng(number).normal(0, _ROOM, len(padded))
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, (padded + room).astype(np.int16))
    return np.load(kept)
