"""A file or a pipe, as FFmpeg reads it through PyAV."""

import io
import os
from collections.abc import Generator

_KEPT_BYTES = 1 << 20


class Pipe:
    """Keeps its first bytes, and holds a Ctrl-C back, which PyAV would print and then ignore."""

    def __init__(self, file: io.FileIO) -> None:
        self.head, self.interrupted = bytearray(), False
        # A method could be interrupted before it reached its `try`. A generator resumes inside it.
        self.read = (reads := self._reads(file)).send
        next(reads)

    def _reads(self, file: io.FileIO) -> Generator[bytes, int, None]:
        data = b""
        try:
            while True:
                data = file.read((yield data))
                self.head += data[: _KEPT_BYTES - len(self.head)]
        except KeyboardInterrupt:
            self.interrupted = True
        while True:
            yield b""


Input = io.FileIO | Pipe


def header_bytes(source: Input, at: int, count: int) -> bytes:
    """Bytes near the start, which FFmpeg has read already."""
    if isinstance(source, Pipe):
        return bytes(source.head[at : at + count])
    position = source.tell()
    source.seek(at, os.SEEK_SET)
    data = source.read(count)
    source.seek(position, os.SEEK_SET)
    return data


def raise_if_interrupted(source: Input) -> None:
    if isinstance(source, Pipe) and source.interrupted:
        raise KeyboardInterrupt
