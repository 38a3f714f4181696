"""Output that loses nothing: checked before the work, and replaced in one step after it."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from popword.errors import PopwordError

PathLike = str | os.PathLike[str]

HEADERLESS_SUFFIXES = frozenset({".pcm", ".raw"})
RECORDING_SUFFIXES = HEADERLESS_SUFFIXES | {
    *(".3gp", ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".caf", ".flac", ".m4a", ".mka"),
    *(".mp3", ".mp4", ".oga", ".ogg", ".opus", ".w64", ".wav", ".weba", ".webm", ".wma"),
}
ROM_MAGIC = b"POPW"
_AUDIO_MAGIC = b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"ID3", b".snd", b"caff", b"\x1aE\xdf"


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_recording(path: Path) -> bool:
    named = path.suffix.lower() in RECORDING_SUFFIXES
    return named or _head(path).startswith(_AUDIO_MAGIC) or _head(path)[4:] == b"ftyp"


def _is_among(target: Path, inputs: Iterable[PathLike | None]) -> bool:
    written = target.stat()
    for each in inputs:
        with suppress(OSError):  # whoever reads it will say what is wrong
            if each and os.path.samestat(
                written, os.fstat(0) if each == "-" else Path(each).stat()
            ):
                return True
    return False


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = (), rom: bool = False) -> None:
    """Raise unless `path` can be written without harm to `inputs`, a recording, a list or a ROM.

    With `rom`, a ROM is to be written, and it may replace a ROM.
    """
    target = Path(path).resolve()
    if target.is_dir():
        raise PopwordError(f"{path} is a folder; name a file to write")
    if target.exists() and not target.is_file():
        raise PopwordError(f"{path} is not a regular file")
    if target.exists() and _head(target).startswith(ROM_MAGIC):
        if not rom:
            raise PopwordError(f"{path} is a ROM, and will not be overwritten by anything else")
    elif target.exists() and (_is_recording(target) or target.suffix.lower() == ".csv"):
        raise PopwordError(f"{path} is a recording or a list of them, and will not be overwritten")
    elif target.exists() and _is_among(target, inputs):
        raise PopwordError(f"{path} is an input of this command, and will not be overwritten")
    # A rename would replace it all the same, and the superuser has access to everything.
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PopwordError(f"{path} is read-only, and will not be overwritten")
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
    write_together({Path(path): content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """None of the files is replaced until all of them are on the disk."""
    for path, content in files.items():
        check_output(path, rom=content.startswith(ROM_MAGIC))
    targets = {path: path.resolve() for path in files}
    drafts = {path: targets[path].with_name(f".popword-{secrets.token_hex(8)}") for path in files}
    try:
        for path, draft in drafts.items():
            with draft.open("xb") as file:
                if targets[path].exists():
                    draft.chmod(targets[path].stat().st_mode)
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(targets[path])
    except OSError as error:
        raise PopwordError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
