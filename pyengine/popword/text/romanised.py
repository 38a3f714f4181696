"""Chinese and Japanese in Latin letters, which espeak-ng takes for English or spells out."""

import re
import unicodedata
from functools import cache

from popword.errors import PopwordError
from popword.text.espeak import phonemes

_TONE_MARKS = "\u0304\u0301\u030c\u0300"  # of tones 1 to 4
_WORD = re.compile("(?:[A-Za-z][\u0300-\u036f]*)+[0-9]?")
_SYLLABLE = re.compile("(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])?[aeiouv]{1,3}(?:ng|n|r)?")
_LONGEST_SYLLABLE = 6
_LONGEST_ABBREVIATION = 3


@cache
def _is_syllable(letters: str) -> bool:
    """espeak-ng knows pinyin with a tone's number, and turns to English for anything else."""
    return bool(_SYLLABLE.fullmatch(letters)) and "(" not in phonemes(f"{letters}1", "cmn")


def _could_be_pinyin(letters: str) -> bool:
    """Within a word, a syllable that starts with a vowel comes after an apostrophe."""
    ends = {0}
    for start, letter in enumerate(letters):
        if start in ends and not (start and letter in "aeiouv"):
            tried = range(start + 1, min(start + _LONGEST_SYLLABLE, len(letters)) + 1)
            ends |= {end for end in tried if _is_syllable(letters[start:end])}
    return len(letters) in ends


def _mandarin(word: str) -> str:
    """One syllable of pinyin gets its tone as a number. A longer word could be English too."""
    tones = [_TONE_MARKS.index(each) + 1 for each in word if each in _TONE_MARKS]
    plain = re.sub(f"[{_TONE_MARKS}0-9]", "", word).lower().replace("u\u0308", "v")
    number = word[-1] if word[-1].isdigit() else None
    if word.isupper() and not tones:
        return word
    if _is_syllable(plain) and len(tones) <= 1:
        return f" {plain}{number or max(tones, default=5)} "
    if tones or _could_be_pinyin(plain):
        raise _refusal(word, "cmn", "characters, or in pinyin with a space after each syllable")
    return word


def _refusal(word: str, language: str, script: str) -> PopwordError:
    return PopwordError(
        f'"{unicodedata.normalize("NFC", word)}" cannot be pronounced in {language}: write it in '
        f"{script}, or give its sounds as WORD=/IPA/"
    )


def with_readable_latin(text: str, language: str) -> str:
    """Raises PopwordError for a word that espeak-ng would misread."""
    apart, family = unicodedata.normalize("NFD", text), language.partition("-")[0]
    if family in ("cmn", "zh"):
        return unicodedata.normalize("NFC", _WORD.sub(lambda word: _mandarin(word[0]), apart))
    for word in _WORD.findall(apart) if family in ("ja", "yue") else ():
        if family == "ja":
            spelled = not word.isupper() and len(word) > _LONGEST_ABBREVIATION
            if spelled and phonemes(word, language).count(" ") >= _LONGEST_ABBREVIATION:
                raise _refusal(word, language, "kana")
        elif re.search("[aeiou][a-z]*[1-6]", word) and "(" in phonemes(word, language):
            raise _refusal(word, language, "characters")
    return text
