"""Voice commands in any language on the smallest microcontrollers.

Each name is imported on first use, so that recognizing never loads the training libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from popword.audio.reading import RawFormat, read_audio, write_wav
    from popword.audio.simulation import FrontEnd
    from popword.building.account import Build
    from popword.building.enrolling import enroll
    from popword.building.entry import build
    from popword.building.isolated.adaptation import adapt
    from popword.building.isolated.calibration import calibrate
    from popword.corpus.clips import Clip
    from popword.corpus.listing import load_corpus
    from popword.errors import AudioError, CorpusError, DeviceError, PopwordError, RomError
    from popword.exporting import export
    from popword.rom.image import Rom
    from popword.rom.tuning import tune
    from popword.runtime.collecting import Collector
    from popword.runtime.enroller import Enroller, TakeRefused
    from popword.runtime.recognizer import Recognizer, Utterance, best_of
    from popword.scoring.clips import Evaluation
    from popword.scoring.evaluating import evaluate
    from popword.serving.entry import serve

__version__ = "0.4.0"
__all__ = [
    "AudioError",
    "Build",
    "Clip",
    "Collector",
    "CorpusError",
    "DeviceError",
    "Enroller",
    "Evaluation",
    "FrontEnd",
    "PopwordError",
    "RawFormat",
    "Recognizer",
    "Rom",
    "RomError",
    "TakeRefused",
    "Utterance",
    "adapt",
    "best_of",
    "build",
    "calibrate",
    "enroll",
    "evaluate",
    "export",
    "load_corpus",
    "read_audio",
    "serve",
    "tune",
    "write_wav",
]
_LIGHTEST_FIRST = (
    "errors",
    "rom.image",
    "rom.tuning",
    "corpus.clips",
    "corpus.listing",
    "audio.reading",
    "runtime.recognizer",
    "runtime.enroller",
    "runtime.collecting",
    "scoring.evaluating",
    "building.enrolling",
    "building.isolated.calibration",
    "exporting",
    "audio.simulation",
    "serving.entry",
    "building.entry",
    "building.isolated.adaptation",
)


def __getattr__(name: str) -> Any:
    for module in _LIGHTEST_FIRST if name in __all__ else ():
        if found := getattr(import_module(f"popword.{module}"), name, None):
            return found
    raise AttributeError(f"module 'popword' has no attribute {name!r}")
