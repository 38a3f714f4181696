"""Takes from Piper's synthetic voices, which have sounds that the English bank lacks."""

import json
import re
import unicodedata
from pathlib import Path

import numpy as np
import soxr

from popword import spotting
from popword.audio.reading import as_samples
from popword.errors import PopwordError
from popword.files import PathLike
from popword.rom.format import SAMPLE_RATE, SPOT_FRAME_RATE, Rom
from popword.runtime.recognizer import Recognizer
from popword.text.espeak import load_piper
from popword.training.material.tape import Phrase

HUB = "rhasspy/piper-voices"


def _download(name: str) -> Path:
    if not (parts := re.fullmatch(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)", name)):
        raise PopwordError(f"{name} is no file, and no voice's name such as en_US-john-medium")
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise PopwordError("fetching a voice needs popword's `voices` extra") from error
    file = "/".join([*parts.group(2, 1, 3, 4), f"{name}.onnx"])
    try:
        hf_hub_download(HUB, f"{file}.json")
        return Path(hf_hub_download(HUB, file))
    except Exception as error:  # the hub's client has no one base for its errors
        cause = type(error).__name__
        raise PopwordError(f"cannot fetch the voice {name} from {HUB} ({cause})") from error


def voice_files(voice: PathLike) -> list[Path]:
    """A model's file, all those in a folder, or the one of that name on the hub."""
    if Path(voice).is_dir():
        if not (files := sorted(Path(voice).rglob("*.onnx"))):
            raise PopwordError(f"{voice} holds no .onnx file of a Piper voice")
        return files
    return [Path(voice) if Path(voice).is_file() else _download(str(voice))]


class Voice:
    def __init__(self, file: Path, seed: int) -> None:
        piper, onnxruntime = load_piper(), load_piper("onnxruntime")
        onnxruntime.set_seed(seed)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            config = json.loads(Path(f"{file}.json").read_text(encoding="utf-8"))
            session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            self._voice = piper.PiperVoice(session, piper.PiperConfig.from_dict(config))
        except Exception as error:  # nor has onnxruntime
            cause = f"it needs a sound model, with {file.name}.json beside it"
            raise PopwordError(f"{file} is no Piper voice: {cause}") from error
        self._settings = piper.SynthesisConfig

    def say(self, ipa: str, front: Rom, rng: np.random.Generator) -> Phrase | None:
        """Played faster or slower, one voice stands for larger and smaller throats too."""
        config, size = self._voice.config, np.exp(rng.uniform(-0.14, 0.14))
        symbols = unicodedata.normalize("NFD", ipa) + rng.choice(list("..!?,"))
        settings = self._settings(
            speaker_id=int(rng.integers(config.num_speakers)),
            length_scale=size * rng.uniform(0.9, 1.35),
            noise_scale=rng.uniform(0.5, 1),
            noise_w_scale=rng.uniform(0.6, 1.1),
        )
        ids = self._voice.phonemes_to_ids([s for s in symbols if s in config.phoneme_id_map])
        audio = np.asarray(self._voice.phoneme_ids_to_audio(ids, settings))
        audio = np.pad(
            soxr.resample(audio, config.sample_rate * size, SAMPLE_RATE), SAMPLE_RATE // 4
        )
        samples = as_samples(
            audio / (4 * abs(audio).max() + 1e-6) + rng.normal(0, 1e-4, len(audio))
        )
        if not (heard := Recognizer(front).recognize(samples)):
            return None
        first, end = (round(at * SPOT_FRAME_RATE) for at in (heard[0].start, heard[-1].end))
        return Phrase(spotting.energies(front, samples), first, end)
