"""A typed phrase as people would say it, where espeak-ng would read it in another way."""

import re
import unicodedata

from popword.errors import PopwordError
from popword.text.espeak import phonemes
from popword.text.romanised import with_readable_latin

_ROMAN = re.compile(r"(?i)(?<![\w'’])(?=[ivxl]{2})(xl|l?x{0,3})(ix|iv|v?i{0,3})(?![\w'’])")
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50}
# These have one usual reading, in the languages in which espeak-ng has any for them.
_READABLE_SIGN = re.compile(r"[+&%]|(?<=\d)°(?!\s*[CFKcfk]\b|\w)|(?<!\S)[-−](?=\d)")
_JOINING_HYPHEN = re.compile(r"(?<=[^\s\d-])[-‐‑](?=\w)|(?<=\d)[-‐‑](?=[^\W\d])")
_UNREADABLE_PUNCTUATION = "/\\#*@§¶†‡‰′″٪"
_SHORTEST_NAME = 4  # in IPA; a mark that only joins two words changes less


def with_usual_width(text: str) -> str:
    return "".join(
        unicodedata.normalize("NFKC", each) if unicodedata.east_asian_width(each) == "F" else each
        for each in text
    )


def _in_lower_case(text: str, language: str) -> str:
    """Among capitals alone, a short word is no abbreviation."""
    if not all(map(str.isupper, filter(str.isalpha, text))):
        return text
    dotless = "ı" if language in ("tr", "az") else "i"
    return text.replace("I", dotless).replace("İ", "i").lower()


def _with_arabic_numerals(text: str, language: str) -> str:
    """A numeral may also be a word, as "vi" is in Swedish. espeak-ng says a word in one piece."""
    shouted = text.isupper()

    def number(match: re.Match[str]) -> str:
        numeral = match[0].lower()
        stands_out = match[0].isupper() and not shouted and "l" not in numeral
        if not numeral.isascii() or not (stands_out or " " in phonemes(numeral, language)):
            return match[0]
        values = [_ROMAN_VALUES[letter] for letter in numeral]
        pairs = zip(values, [*values[1:], 0], strict=True)
        return str(sum(-value if value < after else value for value, after in pairs))

    return _ROMAN.sub(number, text)


def _unsaid_sign(text: str, language: str) -> str | None:
    """The first sign that espeak-ng would drop, or might read as nobody says it."""
    said, joining = phonemes(text, language), {m.start() for m in _JOINING_HYPHEN.finditer(text)}
    for at, sign in enumerate(text):
        kind = unicodedata.category(sign)
        if _READABLE_SIGN.match(text, at):
            without = phonemes(f"{text[:at]} {text[at + 1 :]}", language)
            if len(said) <= len(without) + 1 or said.count("(") > without.count("("):
                return sign
        elif (
            kind[0] == "S"
            or kind == "Me"
            or sign in _UNREADABLE_PUNCTUATION
            or (kind == "Pd" and at not in joining)
        ):
            return sign
    return None


def _without_named_punctuation(text: str, language: str) -> str:
    """espeak-ng says the name of a mark that it does not know, such as Japanese's middle dot."""
    for mark in dict.fromkeys(text):
        if not mark.isascii() and unicodedata.category(mark)[0] == "P":
            spaced = re.sub(rf"(?<!\d){mark}|{mark}(?!\d)", " ", text)
            if len(phonemes(spaced, language)) + _SHORTEST_NAME <= len(phonemes(text, language)):
                text = spaced
    return text


def normalised(text: str, language: str) -> str:
    """Raises PopwordError for a sign or an emoji that only the writer can put into words."""
    plain = with_readable_latin(with_usual_width(text).replace("_", " "), language)
    plain = _in_lower_case(_with_arabic_numerals(plain, language), language)
    if sign := _unsaid_sign(plain, language):
        raise PopwordError(
            f'"{text}" cannot be pronounced: write "{sign}" in words, or leave it out. '
            "To keep it in the word's name, give WORD=TEXT"
        )
    return _without_named_punctuation(plain, language)
