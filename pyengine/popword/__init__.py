"""Voice commands in any language on the smallest microcontrollers.

Each name is imported on first use, so that recognizing never loads the training libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from popword.audio import RawFormat, read_audio, write_wav
    from popword.corpus import Clip, load_corpus
    from popword.enrolment import Enroller, TakeRefused, enroll
    from popword.errors import AudioError, CorpusError, DeviceError, PopwordError, RomError
    from popword.evaluation import Evaluation, evaluate
    from popword.exporting import export
    from popword.recognizer import Recognizer, Utterance, best_of
    from popword.rom import Rom
    from popword.simulation import FrontEnd
    from popword.training.adaptation import adapt
    from popword.training.building import Build, build

__version__ = "0.1.0"
__all__ = [
    "AudioError",
    "Build",
    "Clip",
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
    "enroll",
    "evaluate",
    "export",
    "load_corpus",
    "read_audio",
    "write_wav",
]
_LIGHTEST_FIRST = (
    "errors",
    "corpus",
    "rom",
    "audio",
    "recognizer",
    "enrolment",
    "evaluation",
    "exporting",
    "simulation",
    "training.building",
    "training.adaptation",
)


def __getattr__(name: str) -> Any:
    for module in _LIGHTEST_FIRST if name in __all__ else ():
        if found := getattr(import_module(f"popword.{module}"), name, None):
            return found
    raise AttributeError(f"module 'popword' has no attribute {name!r}")
