"""Synthesize examples/corpus with espeak-ng, whose two parts share no voice; and the sentence."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download

from popword.audio.reading import read_audio
from popword.cli.demo import DEMO_SENTENCE
from popword.rom.format import SAMPLE_RATE
from popword.text.espeak import load_piper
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


def write_sentence(path: Path) -> None:
    """In a Piper voice, since a ROM that was trained on people does not wake for espeak-ng."""
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    _, model = (hf_hub_download("rhasspy/piper-voices", voice + end) for end in (".json", ""))
    steady = load_piper().SynthesisConfig(noise_scale=0, noise_w_scale=0, length_scale=1.1)
    parts = list(load_piper().PiperVoice.load(model).synthesize(f"{DEMO_SENTENCE}.", steady))
    rate = parts[0].sample_rate
    said = np.concatenate([np.pad(each.audio_float_array / 4, (0, rate // 3)) for each in parts])
    speech = soxr.resample(said, rate, SAMPLE_RATE)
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
    write_sentence(ROOT.with_name("sentence.flac"))


if __name__ == "__main__":
    main()
