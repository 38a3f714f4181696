"""Files and pipes to blocks of floats: libsndfile, or FFmpeg for what phones and browsers save."""

import io
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from popword.audio import wav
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
            "s24_32": "PCM_32",
            "s32": "PCM_32",
            "f32": "FLOAT",
        }.items()
        for order in ("le", "be")
    },
}
# Naming the container keeps FFmpeg from opening what a playlist would point it to.
_FFMPEG_CONTAINERS = re.compile(
    rb"(?P<mp4>....(ftyp|moov|mdat))|(?P<matroska>\x1aE\xdf\xa3)|(?P<amr>#!AMR)"
    rb"|(?P<asf>0&\xb2u)|(?P<aac>\xff[\xf0\xf1\xf8\xf9])",
    re.DOTALL,
)
_PLAIN_SAMPLES = {*RAW_ENCODINGS.values(), "DOUBLE"}
_HEAD_BYTES = 12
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


@contextmanager
def decode(source: PathLike | int, raw: RawFormat | None) -> Iterator[Decoded]:
    """`source` is a path or a file descriptor. Its first bytes choose the decoder."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(wav.MendedFile(source, closefd=not isinstance(source, int)))
            head = b"" if raw else wav.read_fully(file, _HEAD_BYTES)
        except OSError as error:
            raise AudioError(error.strerror) from error
        named_raw = (
            not isinstance(source, int) and Path(source).suffix.lower() in HEADERLESS_SUFFIXES
        )
        if named_raw and not (raw or wav.is_wav(head)):  # samples can look like an MP3's header
            raise AudioError("headerless PCM needs its format and rate: give --raw and --rate")
        size = _FILE_BLOCK if file.seekable() else _PIPE_BLOCK
        options = raw.as_options() if raw else {}
        try:
            if file.seekable():
                file.seek(-len(head), os.SEEK_CUR)
            elif wav.is_wav(head):
                options, data = _open_piped_wav(file)
                file = stack.enter_context(_pipe_of(data))
            elif head:
                rest = iter(partial(file.read, _FILE_BLOCK), b"")
                file = stack.enter_context(_pipe_of(chain([head], rest)))
            if container := _FFMPEG_CONTAINERS.match(head):
                yield stack.enter_context(_decode_with_ffmpeg(file, container.lastgroup, size))
                return
            mended = file.seekable() and wav.is_wav(head) and file.mend_header()
            # libsndfile closes a descriptor that it fails to read, so it gets its own.
            sound = stack.enter_context(
                _Stream(file if mended else os.dup(file.fileno()), **options)
            )
            eight_bit = sound.subtype in {"PCM_U8", "PCM_S8"}
            yield Decoded(sound.samplerate, eight_bit, _read_to_end(sound, size, raw))
        except soundfile.LibsndfileError as error:
            hint = "" if file.seekable() else " A pipe can carry WAV, AIFF, Ogg or WebM."
            raise AudioError(
                f"cannot be read as audio: {error.error_string}{hint} "
                "If it is PCM with no header, give --raw and --rate."
            ) from error


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Or soundfile would trust the header's count, and seek after every block."""
        return False


def _pipe_of(data: Iterable[bytes]) -> wav.MendedFile:
    """The decoders read descriptors, and bytes cannot be put back into the pipe they came from."""
    reading, writing = os.pipe()

    def pump() -> None:
        with suppress(OSError, ValueError), io.BufferedWriter(io.FileIO(writing, "w")) as pipe:
            for part in data:
                pipe.write(part)
                pipe.flush()

    threading.Thread(target=pump, daemon=True).start()
    return wav.MendedFile(reading)


def _open_piped_wav(pipe: io.FileIO) -> tuple[dict[str, Any], Iterator[bytes]]:
    """Plain samples are read as headerless PCM, since libsndfile ends a WAV at 4 GB or sooner."""
    format_chunk, stated = wav.read_piped_header(pipe)
    header, data = wav.header_with(format_chunk), wav.piped_data(pipe, stated)
    about = soundfile.info(io.BytesIO(header + bytes(_FILE_BLOCK)))
    if about.subtype not in _PLAIN_SAMPLES:
        return {}, chain([header], data)
    layout = RawFormat(rate=about.samplerate, channels=about.channels).as_options()
    return layout | {"subtype": about.subtype}, data


def _read_to_end(
    sound: soundfile.SoundFile, size: int, raw: RawFormat | None
) -> Iterator[NDArray[np.float32]]:
    """libsndfile knows neither an ADC's unsigned words nor 24 bits at the low end of 32."""
    encoding, empty = raw.encoding if raw else "", True
    padded = encoding.startswith("s24_32")
    while len(block := sound.read(size, dtype="int32" if padded else "float32", always_2d=True)):
        empty = False
        if padded:
            block = (block << 8).astype(np.float32) / 2**31
        yield block % 2 - 1 if encoding == "u16le" else block
    if empty:
        raise AudioError("it is empty" if raw else "its header gives it no audio")


@contextmanager
def _decode_with_ffmpeg(file: io.FileIO, format: str | None, size: int) -> Iterator[Decoded]:
    try:
        import av
    except ImportError as error:
        raise AudioError("M4A, WebM and the like need PyAV: run `pip install av`") from error
    try:
        with av.open(file, "r", format=format) as container:
            if not container.streams.audio:
                raise AudioError("it has no audio track")
            rate = container.streams.audio[0].rate
            planar = av.AudioResampler("fltp", rate=rate, frame_size=size)
            frames = chain(container.decode(audio=0), [None])
            parts = (part for frame in frames for part in planar.resample(frame))
            yield Decoded(rate, False, (part.to_ndarray().T.astype(np.float32) for part in parts))
    except av.FFmpegError as error:
        raise AudioError(f"cannot be read as audio: {error.strerror}") from error
