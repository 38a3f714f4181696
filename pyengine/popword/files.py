"""Output that loses nothing: checked before the work, and replaced in one step after it."""

import os
import secrets
import tempfile
from pathlib import Path

from popword.errors import PopwordError

PathLike = str | os.PathLike[str]

AUDIO_SUFFIXES = frozenset(
    [
        ".aac",
        ".aif",
        ".aifc",
        ".aiff",
        ".au",
        ".caf",
        ".flac",
        ".m4a",
        ".mp3",
        ".mp4",
        ".oga",
        ".ogg",
        ".opus",
        ".w64",
        ".wav",
    ]
)
HEADERLESS_SUFFIXES = frozenset({".pcm", ".raw"})
_AUDIO_MAGIC = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"ID3", b".snd", b"caff")


def _is_recording(path: Path) -> bool:
    if path.suffix.lower() in AUDIO_SUFFIXES | HEADERLESS_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(4).startswith(_AUDIO_MAGIC)


def check_output(path: PathLike) -> None:
    """Raise unless `path` can be written without harm to a recording or a corpus list."""
    target = Path(path).resolve()
    if target.is_dir():
        raise PopwordError(f"{path} is a folder; name a file to write")
    if target.exists() and not target.is_file():
        raise PopwordError(f"{path} is not a regular file")
    if target.exists() and (_is_recording(target) or target.suffix.lower() == ".csv"):
        raise PopwordError(f"{path} is a recording or a list of them, and will not be overwritten")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise PopwordError(f"cannot write {path}: {error.strerror}") from error


def make_folder(path: PathLike) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PopwordError(f"cannot make the folder {path}: {error.strerror}") from error


def write_atomically(path: PathLike, content: bytes) -> None:
    """After Ctrl-C or a full disk, `path` holds what it held before."""
    check_output(path)
    target = Path(path).resolve()
    draft = target.with_name(f".popword-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise PopwordError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
