"""Where a WAV's audio ends. A pipe, or a recorder that was cut off, states too short a length."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import av

from popword.audio.inputs import Input, header_bytes
from popword.errors import AudioError

_TAG = re.compile(rb"\0?(ID3|TAG|[ -~]{4}...\0)", re.DOTALL)  # or any chunk's header
_PEEK = 16


def refuse_big_endian(source: Input) -> None:
    """FFmpeg takes such a file's samples for little-endian ones, which makes noise of them."""
    if header_bytes(source, 0, 4) == b"RIFX":
        raise AudioError("it is a big-endian WAV (RIFX): save it as an ordinary WAV, or as FLAC")


def _stated_length(source: Input, start: int) -> int:
    at, count = (28, 8) if header_bytes(source, 0, 4) == b"RF64" else (start - 4, 4)
    return int.from_bytes(header_bytes(source, at, count), "little")


def without_trailing_tags(packets: Iterator[Any], source: Input) -> Iterator[Any]:
    """`packets` run to the end of the file. They stop at the stated length if no audio follows."""
    end = None
    for packet in packets:
        end = end or (packet.size and packet.pos + _stated_length(source, packet.pos))
        if not packet.size or not 0 <= (left := end - packet.pos) < packet.size:
            yield packet
            continue
        around = [packet, *islice(packets, 1)]
        data = b"".join(map(bytes, around))
        if len(data) >= left + _PEEK and not _TAG.match(data, left):
            yield from around
        else:
            yield from [av.Packet(data[:left])] * bool(left)
            return
