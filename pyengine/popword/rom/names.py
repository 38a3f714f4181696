"""How words and speakers are spelled, and which spellings are one name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable


def clean_name(name: str) -> str:
    """Without stray spaces, and in NFC: macOS stores accents apart from their letters."""
    name = name.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", " ".join(name.split()).strip("\ufeff\u200b\u200e\u200f"))


def name_key(name: str) -> str:
    """Equal for the spellings of one name, such as "Lights on", "lights_on" and "lights-on".

    The sign in "set to -5" is kept.
    """
    return re.sub(r"(?<=[^ _-])[ _-]+?(?=-[.,]?\d|[^ _-])", " ", clean_name(name).lower())


def spelled_as(name: str, known: Iterable[str]) -> str:
    """The spelling that `known` has of this name, or else its own."""
    same = [each for each in known if name_key(each) == name_key(name)]
    return name if name in same else same[0] if same else clean_name(name)


def one_spelling(names: Iterable[str], known: Iterable[str] = ()) -> dict[str, str]:
    """For each name, its spelling in `known`, or else the commonest among `names`."""
    counts, known = Counter(names), tuple(known)
    rarest_first = sorted(counts, key=lambda name: (counts[name], name))
    usual = {name_key(name): clean_name(name) for name in rarest_first}
    usual |= {name_key(name): name for name in known}
    return {name: name if name in known else usual[name_key(name)] for name in counts}
