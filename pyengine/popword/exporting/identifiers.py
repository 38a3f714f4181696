"""Words as C identifiers."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z0-9]+([ _-][A-Za-z0-9]+)*")
_LONGEST_STEM = 40


def _stem(word: str) -> str:
    latin = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Z0-9]+", latin.upper()[:_LONGEST_STEM]))


def identifiers(words: Sequence[str], prefix: str = "POPWORD_WORD") -> list[str]:
    """An identifier for each word, which never comes to mean another as words are added.

    Where capitals and digits cannot spell a word, its CRC-32 follows them.
    """
    plain = [word for word in words if _PLAIN.fullmatch(word) and len(word) <= _LONGEST_STEM]
    users = Counter([*map(_stem, plain), "NONE"])  # only a hand-made ROM has "Stop" and "stop"
    names = []
    for word in words:
        unique = word in plain and users[_stem(word)] == 1
        checksum = "" if unique else f"x{zlib.crc32(word.encode()):08X}"
        names.append("_".join(filter(None, [prefix, _stem(word), checksum])))
    return names
