"""How words and speakers are spelled."""

import unicodedata


def clean_name(name: str) -> str:
    """One spelling for each name: macOS stores accents apart from their letters."""
    name = name.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", " ".join(name.split()).strip("\ufeff\u200b\u200e\u200f"))
