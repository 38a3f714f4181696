"""The envelope of every ROM, and the tagged sections that a spotter's has."""

import struct
import zlib
from collections.abc import Iterable

HEADER = struct.Struct("<4sHHIHH")
"""The magic, the version, and the sizes of the words, the whole, the templates and the zones."""
SECTIONS_AT = 121
CRC_BYTES = 4
_SECTION = struct.Struct("<4sI")

Sections = dict[bytes, bytes]


def sections_in(image: bytes) -> Sections:
    """Raises struct.error if one runs past the end."""
    sections, at, end = {}, SECTIONS_AT, HEADER.unpack_from(image)[3] - CRC_BYTES
    while at < end:
        tag, size = _SECTION.unpack_from(image, at)
        if (at := at + _SECTION.size + size) > end:
            raise struct.error(f"the section {tag!r} is too long")
        sections[tag] = image[at - size : at]
    return sections


def pack_sections(sections: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(_SECTION.pack(tag, len(content)) + content for tag, content in sections)


def sealed(body: bytes) -> bytes:
    """With its size in the header, and its CRC after it."""
    fields = list(HEADER.unpack_from(body))
    fields[3] = len(body) + CRC_BYTES
    body = HEADER.pack(*fields) + body[HEADER.size :]
    return body + struct.pack("<I", zlib.crc32(body))
