"""espeak-ng and Arabic vowel marks, both from Piper's package.

Importing Piper loads onnxruntime, which is slow to start and reports to Microsoft unless told not
to. So it is imported only through `load_piper`, and pronouncing does without it where it can.
"""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from popword.errors import PopwordError

_LONGEST_PATH = 260
_LOCK = threading.Lock()  # espeak-ng has one voice for the whole process


def load_piper(module: str = "piper") -> Any:
    """Piper, or a module that it depends on or contains, with onnxruntime's telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    return import_module(module)


def _piper_folder() -> Path:
    if not (spec := find_spec("piper")) or not spec.origin:
        raise PopwordError("typed words need espeak-ng: run `pip install piper-tts`")
    return Path(spec.origin).parent


def _data_folder() -> str:
    """espeak-ng ends the process if it cannot open this, and on Windows it opens only ASCII."""
    folder = str(_piper_folder() / "espeak-ng-data")
    if sys.platform == "win32" and not folder.isascii():
        short = ctypes.create_unicode_buffer(_LONGEST_PATH)
        ctypes.windll.kernel32.GetShortPathNameW(folder, short, _LONGEST_PATH)
        if not (short.value and short.value.isascii()):
            raise PopwordError(
                f"espeak-ng cannot read {folder}: install popword under a path of plain English "
                "letters, such as C:\\popword"
            )
        return short.value
    return folder


@cache
def _bridge() -> Any:
    """Piper's binding of espeak-ng, loaded without the package around it."""
    spec = PathFinder.find_spec("piper.espeakbridge", [str(_piper_folder())])
    if not spec or not spec.loader:
        raise PopwordError("this release of piper-tts has no espeak-ng that popword can load")
    spec.loader.exec_module(bridge := module_from_spec(spec))
    bridge.initialize(_data_folder())
    return bridge


@cache
def languages() -> dict[str, str]:
    """For each code, the name of espeak-ng's voice file. The first choice for a code wins."""
    claims = [
        (int(rank or 5), code.lower(), file.name)
        for file in filter(Path.is_file, (_piper_folder() / "espeak-ng-data" / "lang").rglob("*"))
        for code, rank in re.findall(r"(?m)^language\s+(\S+)[ \t]*(\d*)", file.read_text("latin-1"))
    ]
    by_name = {name.lower(): name for _, _, name in claims}
    return {code: name for _, code, name in sorted(claims, reverse=True)} | by_name


def phonemes(text: str, language: str) -> str:
    """IPA, in which a code in brackets, such as "(en)", marks a change of language."""
    with _LOCK:
        try:
            _bridge().set_voice(languages()[language])
        except (KeyError, RuntimeError) as error:
            raise PopwordError(f"espeak-ng cannot load the language {language!r}") from error
        return " ".join(clause for clause, _, _ in _bridge().get_phonemes(text))


@cache
def arabic_diacritizer() -> Callable[[str], str]:
    return load_piper("piper.tashkeel").TashkeelDiacritizer()
