"""Synthesize examples/corpus with espeak-ng. The train and test folders share no voice."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from popword.audio.reading import read_audio
from popword.rom.format import SAMPLE_RATE
from tools.corpora import REPOSITORY

ROOT = REPOSITORY / "examples" / "corpus"
WORDS = ("lights on", "lights off", "brighter", "dimmer", "stop")
UNKNOWN_WORDS = ("window", "coffee", "hello", "seven")
TRAIN_VOICES = (
    *("en-us+m1", "en-gb+m2", "en-gb-x-rp+m3", "en-us+m7"),
    *("en-us+f1", "en-gb+f2", "en-gb-x-rp+f3", "en-us+f5"),
)
TEST_VOICES = ("en-us+m4", "en-gb+f4", "en-gb-x-rp+m6")


def synthesize(text: str, voice: str, path: Path, rng: np.random.Generator) -> None:
    manner = ["-s", str(rng.integers(140, 190)), "-p", str(rng.integers(35, 65))]
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["espeak-ng", "-v", voice, *manner, "-w", file.name, text], check=True)
        speech = np.trim_zeros(read_audio(file.name).samples // 4)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.pad(speech, SAMPLE_RATE // 4), SAMPLE_RATE)


def main() -> None:
    rng = np.random.default_rng(0)
    for part, voices, takes in ("train", TRAIN_VOICES, 2), ("test", TEST_VOICES, 1):
        for voice in voices:
            speaker = voice.partition("+")[2]
            for word in WORDS:
                for take in range(1, takes + 1):
                    synthesize(word, voice, ROOT / part / word / f"{speaker}_{take}.flac", rng)
    for take, word in enumerate(UNKNOWN_WORDS, 1):
        voice = TEST_VOICES[take % len(TEST_VOICES)]
        path = ROOT / "test" / "_unknown_" / f"{voice.partition('+')[2]}_{take}.flac"
        synthesize(word, voice, path, rng)


if __name__ == "__main__":
    main()
