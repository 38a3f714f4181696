"""What `--say` gives: words, each with one or more pronunciations."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from popword.corpus.clips import names_rejects
from popword.errors import PopwordError
from popword.rom.names import clean_name, spelled_as
from popword.text.espeak import arabic_diacritizer, languages, phonemes
from popword.text.normalising import normalised, with_usual_width
from popword.text.sounds import VOWELS, Sound, sounds_of, spelling

__all__ = [
    "DEFAULT_LANGUAGE",
    "Pronunciation",
    "languages",
    "pronounce",
    "transcribe",
    "typed_words",
]

DEFAULT_LANGUAGE = "en-us"
MOST_SOUNDS = 56  # about 4 s
_MOST_LETTERS = 200
_USUAL_CODES = {"zh-cn": "cmn", "zh-tw": "cmn", "zh-hk": "yue"}
_LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")
_TONAL = {"cmn", "zh", "yue", "hak", "vi", "th", "shn", "my"}
_UNSPACED = {("THAI", "th"), ("MYANMAR", "my"), ("MYANMAR", "shn")}
# espeak-ng writes each of these single vowels as two.
_LONG_VOWELS = {
    "lt": {"ee": "eː", "eɑ": "æː"},
    "yue": {"aa": "aː"},
    "ja": {vowel * 2: f"{vowel}ː" for vowel in ("ä", "i", "ɯᵝ", "e̞", "o̞")},
}


@dataclass(frozen=True)
class Pronunciation:
    ipa: str
    sounds: tuple[Sound, ...]
    english: bool = False

    def __str__(self) -> str:
        return f"/{self.ipa}/, as {spelling(self.sounds)}"


def espeak_language(name: str) -> str:
    """espeak-ng's code for a language, with its region if espeak-ng knows that."""
    language = name.lower().replace("_", "-")
    if (language := _USUAL_CODES.get(language, language)) in languages():
        return language
    if (plain := language.partition("-")[0]) not in languages():
        codes = " ".join(sorted(code for code in languages() if len(code) <= 6))
        raise PopwordError(f"espeak-ng knows no language {language!r}. It knows: {codes}")
    return plain


def _with_arabic_vowels(text: str) -> str:
    """Arabic is written without its short vowels, and a final teh marbuta is not said as a t."""
    text = re.sub(r"[^\w\u064b-\u0652]+$", "", text)
    voweled = text if re.search("[\u064b-\u0652]", text) else arabic_diacritizer()(text)
    return re.sub("\u064e?\u0629[\u064b-\u0652]*$", "\u064e", voweled)


def _has_case(letter: str) -> bool:
    return unicodedata.category(letter) in ("Lu", "Ll")


def _is_spelled_out(word: str, language: str) -> bool:
    """Of a script that the language lacks, espeak-ng says the letters' names."""
    if all("LATIN" in unicodedata.name(each, "") for each in word if each.isalnum()):
        return False
    said, script = phonemes(word, language), unicodedata.name(word[0], "").partition(" ")[0]
    unspaced = unicodedata.east_asian_width(word[0]) == "W" or (script, language) in _UNSPACED
    return "(" in said or len(said) > 9 * len(word) or (" " in said and not unspaced)


def _words(text: str) -> Iterator[str]:
    """Runs of letters with their marks. A change of script ends one, as in 打开TV."""
    word = ""
    for each in f"{text} ":
        kind = unicodedata.category(each)
        letter = kind[0] == "L" or kind in ("Nl", "No")
        if word and kind[0] != "M" and not (letter and _has_case(each) == _has_case(word[0])):
            yield word
            word = ""
        if letter or (word and kind[0] == "M"):
            word += each


def _ipa(text: str, language: str) -> str:
    text = _with_arabic_vowels(text) if language == "ar" else text
    ipa = _LANGUAGE_SWITCH.sub("", phonemes(text.replace("_", " "), language)).strip()
    for written, vowel in _LONG_VOWELS.get(language, {}).items():
        ipa = ipa.replace(written, vowel)
    # espeak-ng writes the third tone as this vowel.
    return ipa.replace("ɜ", "3") if language.partition("-")[0] in _TONAL else ipa


def transcribe(text: str, language: str) -> str:
    """The IPA of any amount of text, unchecked. Emoji, whose names would be said, are left out."""
    kept = (each for each in with_usual_width(text) if unicodedata.category(each) != "So")
    return _ipa("".join(kept), language)


def pronounce(text: str, language: str, whole: bool = True) -> Pronunciation:
    """Of text in this language, or of IPA between slashes. Only a `whole` phrase needs a vowel."""
    advice = "Check --language, spell it as it sounds, or give its sounds as WORD=/IPA/"
    if len(text) > _MOST_LETTERS:
        raise PopwordError(f'"{text[:40]}..." is too long: a word lasts up to 4 s')
    if given := re.fullmatch("/(.*)/", text):
        if re.search("[,/]", ipa := given[1]):
            raise PopwordError(f"{text} has several pronunciations; give each its own --say")
    else:
        plain = normalised(text, language)
        words = _words(plain)
        if not re.search(r"[^\W_]", text) or any(_is_spelled_out(w, language) for w in words):
            raise PopwordError(f'"{text}" cannot be pronounced in {language}. {advice}')
        ipa = _ipa(plain, language)
    sounds = sounds_of(ipa, english := language.startswith("en"))
    if not any(each.phones[0] in VOWELS or not whole for each in sounds):
        raise PopwordError(f'"{text}" cannot be pronounced: /{ipa}/ has no vowel. {advice}')
    if len(sounds) > MOST_SOUNDS:
        raise PopwordError(f'"{text}" is too long: a word lasts up to 4 s, or {MOST_SOUNDS} sounds')
    return Pronunciation(ipa, sounds, english)


def _key(pronunciation: Pronunciation, language: str) -> str:
    """Equal for words that sound alike. Many Americans have one vowel in "cot" and "caught"."""
    phones = spelling(pronunciation.sounds)
    return re.sub("AO(?! R)", "AA", phones) if language == DEFAULT_LANGUAGE else phones


def typed_words(
    say: Sequence[str], language: str, known: Iterable[str] = ()
) -> dict[str, list[Pronunciation]]:
    """Each of `say` is TEXT, WORD=TEXT or WORD=/IPA/. A word in `known` is spelled as there."""
    words, owners, known = dict[str, list[Pronunciation]](), dict[str, str](), list(known)
    language = espeak_language(language) if say else language
    for each in say:
        name, named, text = map(clean_name, each.partition("="))
        if not name or names_rejects(name) or re.fullmatch("/.*/", name) or "\0" in each:
            raise PopwordError(f"{each!r} names no word: give TEXT, WORD=TEXT or WORD=/IPA/")
        word = spelled_as(name, [*known, *words])
        found = pronounce(text if named else name, language)
        if (other := owners.setdefault(_key(found, language), word)) != word:
            raise PopwordError(f'"{other}" and "{word}" sound alike: {found}. Choose another word')
        if found not in words.setdefault(word, []):
            words[word].append(found)
    return words
