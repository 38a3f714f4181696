"""WAV whose header has the wrong length, as a pipe or a recorder that was cut off leaves it."""

import io
import os
import re
import struct
from collections.abc import Iterator
from typing import Any

from popword.errors import AudioError

_METADATA = re.compile(rb"\0?(ID3|TAG|[ -~]{4}...\0)", re.DOTALL)  # a tag, or a chunk's header
_ENDLESS = 0x7FFF0000  # from here on, a length is how sox, arecord and FFmpeg say "unknown"
_LONGEST_PIPED_HEADER = 1 << 24
_PEEK = 16


def is_wav(head: bytes) -> bool:
    return head[:4] + head[8:12] == b"RIFFWAVE"


def _is_audio(after_the_data: bytes) -> bool:
    return len(after_the_data) == _PEEK and not _METADATA.match(after_the_data)


def read_fully(pipe: io.FileIO, count: int) -> bytes:
    """Fewer bytes only at the end. A buffered reader would take more than it is asked for."""
    data = bytearray()
    while len(data) < count and (more := pipe.read(count - len(data))):
        data += more
    return bytes(data)


def read_piped_header(pipe: io.FileIO) -> tuple[bytes, int]:
    """The format chunk and the data's stated length, from a pipe that is past "WAVE"."""
    format_chunk = b""
    while len(chunk := read_fully(pipe, 8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data":
            return format_chunk, size
        content = read_fully(pipe, min(size + size % 2, _LONGEST_PIPED_HEADER))
        if name == b"fmt ":
            format_chunk = chunk + content
    raise AudioError("its header gives it no audio")


def header_with(format_chunk: bytes) -> bytes:
    endless = b"\xff" * 4
    return b"RIFF" + endless + b"WAVE" + format_chunk + b"data" + endless


def piped_data(pipe: io.FileIO, stated: int) -> Iterator[bytes]:
    """The audio's bytes as they arrive, past the `stated` length if they go on."""
    left = stated if stated < _ENDLESS else 0
    while left and (data := pipe.read(min(left, 1 << 16))):
        left -= len(data)
        yield data
    data = read_fully(pipe, _PEEK)
    if stated >= _ENDLESS or _is_audio(data):
        while data:
            yield data
            data = pipe.read(1 << 16)


class MendedFile(io.FileIO):
    """A file that shows libsndfile "length unknown" where its header stops short of its audio."""

    _wrong_length_at: int | None = None

    def mend_header(self) -> bool:
        self._wrong_length_at = self._find_wrong_length()
        self.seek(0)
        return self._wrong_length_at is not None

    def _find_wrong_length(self) -> int | None:
        self.seek(12)
        while len(chunk := self.read(8)) == 8:
            name, size = struct.unpack("<4sI", chunk)
            length_at = self.tell() - 4
            self.seek(size, os.SEEK_CUR)
            if name == b"data":
                return length_at if _is_audio(self.read(_PEEK)) else None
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
