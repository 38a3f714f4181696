"""Files and pipes to blocks of floats: libsndfile, or FFmpeg for what phones save."""

import io
import os
import re
import struct
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from inspect import GEN_CLOSED, getgeneratorstate
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from popword.errors import AudioError
from popword.files import HEADERLESS_SUFFIXES, PathLike

RAW_ENCODINGS = {
    "s8": "PCM_S8",
    "u8": "PCM_U8",
    "u16le": "PCM_16",
    "mulaw": "ULAW",
    "alaw": "ALAW",
    **{
        f"{name}{order}": subtype
        for name, subtype in {
            "s16": "PCM_16",
            "s24": "PCM_24",
            "s32": "PCM_32",
            "f32": "FLOAT",
        }.items()
        for order in ("le", "be")
    },
}
_PHONE_FORMATS = {".m4a": "mp4", ".mp4": "mp4", ".aac": "aac"}
_METADATA = re.compile(rb"\0?(ID3|TAG|[ -~]{4}...\0)", re.DOTALL)  # a tag, or a chunk's header
_FILE_BLOCK = 1 << 16
_PIPE_BLOCK = 1 << 10  # a pipe may be live, so do not wait for much


@dataclass(frozen=True)
class RawFormat:
    """How to read PCM that has no header. `encoding` is a key of `RAW_ENCODINGS`."""

    encoding: str = "s16le"
    rate: int = 16000
    channels: int = 1

    def as_options(self) -> dict[str, Any]:
        if self.encoding not in RAW_ENCODINGS:
            raise AudioError(f"the raw format is one of {', '.join(RAW_ENCODINGS)}")
        return {
            "format": "RAW",
            "subtype": RAW_ENCODINGS[self.encoding],
            "endian": "BIG" if self.encoding.endswith("be") else "LITTLE",
            "samplerate": self.rate,
            "channels": self.channels,
        }


@dataclass(frozen=True)
class Decoded:
    rate: int
    eight_bit: bool
    blocks: Iterator[NDArray[np.float32]]  # (samples, channels), none empty


def decode(source: PathLike | int, raw: RawFormat | None) -> AbstractContextManager[Decoded]:
    """`source` is a path or a file descriptor."""
    suffix = "" if isinstance(source, int) else Path(source).suffix.lower()
    if suffix in HEADERLESS_SUFFIXES and raw is None:
        raise AudioError("headerless PCM needs its format and rate: give --raw and --rate")
    if suffix in _PHONE_FORMATS and raw is None:
        return _decode_with_ffmpeg(str(source))
    return _decode_with_libsndfile(source, raw)


def _is_audio(after_the_data: bytes) -> bool:
    return len(after_the_data) == 16 and not _METADATA.match(after_the_data)


class _Recording(io.FileIO):
    """A file that shows libsndfile "length unknown" where a WAV header stops short of its audio.

    A recorder that was cut off leaves such a header, and libsndfile would believe it.
    """

    _wrong_length_at: int | None = None

    def mend_header(self) -> bool:
        self._wrong_length_at = self._find_wrong_length()
        self.seek(0)
        return self._wrong_length_at is not None

    def _find_wrong_length(self) -> int | None:
        header = self.read(12)
        while header[:4] + header[8:] == b"RIFFWAVE" and len(chunk := self.read(8)) == 8:
            name, size = struct.unpack("<4sI", chunk)
            length_at = self.tell() - 4
            self.seek(size, os.SEEK_CUR)
            if name == b"data":
                return length_at if _is_audio(self.read(16)) else None
            self.seek(size % 2, os.SEEK_CUR)
        return None

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer) or 0
        if self._wrong_length_at is not None:
            for offset in range(self._wrong_length_at - start, self._wrong_length_at - start + 4):
                if 0 <= offset < count:
                    buffer[offset] = b"\xff"
        return count


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Or soundfile would trust the header's count, and seek after every block."""
        return False


@contextmanager
def _decode_with_libsndfile(source: PathLike | int, raw: RawFormat | None) -> Iterator[Decoded]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(_Recording(source, closefd=not isinstance(source, int)))
        except OSError as error:
            raise AudioError(error.strerror) from error
        mended = raw is None and file.seekable() and file.mend_header()
        options = raw.as_options() if raw else {}
        try:
            # libsndfile closes a descriptor that it fails to read, so it gets its own.
            sound = _Stream(file if mended else os.dup(file.fileno()), **options)
            stack.enter_context(sound)
            eight_bit = sound.subtype in {"PCM_U8", "PCM_S8"}
            size = _FILE_BLOCK if file.seekable() else _PIPE_BLOCK
            blocks = _read_to_end(sound, size)
            if raw and raw.encoding == "u16le":  # an ADC's dump; libsndfile knows only signed
                blocks = (block % 2 - 1 for block in blocks)
            yield Decoded(sound.samplerate, eight_bit, blocks)
            piped_to_its_end = not file.seekable() and getgeneratorstate(blocks) == GEN_CLOSED
            if piped_to_its_end and sound.format == "WAV" and _is_audio(file.read(16)):
                raise AudioError("its header's length stops short of its audio; save it to a file")
        except soundfile.LibsndfileError as error:
            hint = "" if file.seekable() else " A pipe can carry WAV, AIFF, Ogg, or PCM with --raw."
            raise AudioError(f"cannot be read as audio: {error.error_string}{hint}") from error


def _read_to_end(
    sound: soundfile.SoundFile, size: int
) -> Generator[NDArray[np.float32], None, None]:
    empty = True
    while len(block := sound.read(size, dtype="float32", always_2d=True)):
        empty = False
        yield block
    if empty:
        raise AudioError("it is empty" if sound.format == "RAW" else "its header gives it no audio")


@contextmanager
def _decode_with_ffmpeg(path: str) -> Iterator[Decoded]:
    try:
        import av
    except ImportError as error:
        raise AudioError("M4A needs PyAV: run `pip install av`") from error
    try:
        with (
            io.FileIO(path) as file,
            av.open(file, "r", format=_PHONE_FORMATS[Path(path).suffix.lower()]) as container,
        ):
            if not container.streams.audio:
                raise AudioError("it has no audio track")
            planar = av.AudioResampler("fltp", frame_size=_FILE_BLOCK)
            frames = chain(container.decode(audio=0), [None])
            parts = (part for frame in frames for part in planar.resample(frame))
            blocks = (part.to_ndarray().T.astype(np.float32) for part in parts)
            yield Decoded(container.streams.audio[0].rate, False, blocks)
    except (av.FFmpegError, FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise AudioError(f"cannot be read as audio: {error.strerror}") from error
