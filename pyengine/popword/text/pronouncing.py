"""What `--say` gives: words, each with one or more pronunciations."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from popword.corpus.clips import names_rejects
from popword.errors import PopwordError
from popword.rom.names import clean_name, spelled_as
from popword.text.sounds import VOWELS, Sound, sounds_of, spelling

DEFAULT_LANGUAGE = "en-us"
MOST_SOUNDS = 24  # about 2 s
_MOST_LETTERS = 200
_LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")
_TONAL = {"cmn", "zh", "yue", "hak", "vi", "th", "shn", "my"}
_ESPEAK_LOCK = threading.Lock()  # it has one voice for the whole process


@dataclass(frozen=True)
class Pronunciation:
    ipa: str
    sounds: tuple[Sound, ...]

    def __str__(self) -> str:
        return f"/{self.ipa}/, as {spelling(self.sounds)}"


@cache
def _espeak() -> Any:
    from piper import espeakbridge, phonemize_espeak

    espeakbridge.initialize(str(phonemize_espeak.ESPEAK_DATA_DIR))
    return espeakbridge


@cache
def languages() -> dict[str, str]:
    """For each code, the name of espeak-ng's voice file. The first choice for a code wins."""
    from piper.phonemize_espeak import ESPEAK_DATA_DIR

    claims = [
        (int(rank or 5), code.lower(), file.name)
        for file in filter(Path.is_file, (ESPEAK_DATA_DIR / "lang").rglob("*"))
        for code, rank in re.findall(r"(?m)^language\s+(\S+)[ \t]*(\d*)", file.read_text("latin-1"))
    ]
    by_name = {name.lower(): name for _, _, name in claims}
    return {code: name for _, code, name in sorted(claims, reverse=True)} | by_name


def _without_region(language: str) -> str:
    if (plain := language.partition("-")[0]) not in languages():
        codes = " ".join(sorted(code for code in languages() if len(code) <= 6))
        raise PopwordError(f"espeak-ng knows no language {language!r}. It knows: {codes}")
    return plain


def _phonemes(text: str, language: str) -> str:
    with _ESPEAK_LOCK:
        try:
            _espeak().set_voice(languages()[language])
        except (KeyError, RuntimeError) as error:
            raise PopwordError(f"espeak-ng cannot load the language {language!r}") from error
        return " ".join(clause for clause, _, _ in _espeak().get_phonemes(text))


def _with_arabic_vowels(text: str) -> str:
    """Arabic is written without its short vowels, and a final teh marbuta is not said as a t."""
    from piper.tashkeel import TashkeelDiacritizer

    text = re.sub(r"[^\w\u064b-\u0652]+$", "", text)
    voweled = text if re.search("[\u064b-\u0652]", text) else TashkeelDiacritizer()(text)
    return re.sub("\u064e?\u0629[\u064b-\u0652]*$", "\u064e", voweled)


def _is_spelled_out(word: str, language: str) -> bool:
    """Of a script that the language lacks, espeak-ng says the letters' names."""
    if all("LATIN" in unicodedata.name(letter, "") for letter in word):
        return False
    said, syllabic = _phonemes(word, language), unicodedata.east_asian_width(word[0]) == "W"
    return "(" in said or len(said) > 9 * len(word) or (" " in said and not syllabic)


def _plain(text: str) -> str:
    """Without emoji, whose names would be said, and with full-width letters as usual ones."""
    letters = (
        unicodedata.normalize("NFKC", c) if unicodedata.east_asian_width(c) == "F" else c
        for c in text
    )
    return "".join(each for each in letters if unicodedata.category(each[0]) != "So")


def transcribe(text: str, language: str) -> str:
    """The IPA of any amount of text, unchecked."""
    text = _with_arabic_vowels(_plain(text)) if language == "ar" else _plain(text)
    ipa = _LANGUAGE_SWITCH.sub("", _phonemes(text.replace("_", " "), language)).strip()
    # espeak-ng writes the third tone as this vowel.
    return ipa.replace("ɜ", "3") if language.partition("-")[0] in _TONAL else ipa


def pronounce(text: str, language: str) -> Pronunciation:
    """Of text in this language, or of IPA between slashes."""
    advice = "Check --language, spell it as it sounds, or give its sounds as WORD=/IPA/"
    if len(text) > _MOST_LETTERS:
        raise PopwordError(f'"{text[:40]}..." is too long: a word lasts up to 2 s')
    if given := re.fullmatch("/(.*)/", text):
        if re.search("[,/]", ipa := given[1]):
            raise PopwordError(f"{text} has several pronunciations; give each its own --say")
    else:
        words = re.findall(r"[^\W\d_]+", _plain(text))
        if not re.search(r"[^\W_]", text) or any(_is_spelled_out(w, language) for w in words):
            raise PopwordError(f'"{text}" cannot be pronounced in {language}. {advice}')
        ipa = transcribe(text, language)
    sounds = sounds_of(ipa, language.startswith("en"))
    if not any(each.phones[0] in VOWELS for each in sounds):
        raise PopwordError(f'"{text}" cannot be pronounced: /{ipa}/ has no vowel. {advice}')
    if len(sounds) > MOST_SOUNDS:
        raise PopwordError(f'"{text}" is too long: a word lasts up to 2 s, or {MOST_SOUNDS} sounds')
    return Pronunciation(ipa, sounds)


def _key(pronunciation: Pronunciation, language: str) -> str:
    """Equal for words that sound alike. Many Americans have one vowel in "cot" and "caught"."""
    phones = spelling(pronunciation.sounds)
    return re.sub("AO(?! R)", "AA", phones) if language == DEFAULT_LANGUAGE else phones


def typed_words(
    say: Sequence[str], language: str, known: Iterable[str] = ()
) -> dict[str, list[Pronunciation]]:
    """Each of `say` is TEXT, WORD=TEXT or WORD=/IPA/. A word in `known` is spelled as there."""
    words, owners, known = dict[str, list[Pronunciation]](), dict[str, str](), list(known)
    language, british = language.lower().replace("_", "-"), []
    if say and language not in languages():
        language = _without_region(language)
    for each in say:
        name, named, text = map(clean_name, each.partition("="))
        if not name or names_rejects(name) or re.fullmatch("/.*/", name) or "\0" in each:
            raise PopwordError(f"{each!r} names no word: give TEXT, WORD=TEXT or WORD=/IPA/")
        word = spelled_as(name, [*known, *words])
        found = pronounce(text := text if named else name, language)
        if (other := owners.setdefault(_key(found, language), word)) != word:
            raise PopwordError(f'"{other}" and "{word}" sound alike: {found}. Choose another word')
        if found not in words.setdefault(word, []):
            words[word].append(found)
        if language == DEFAULT_LANGUAGE and not text.startswith("/"):
            british.append((word, text))
    for word, text in british:  # much of the world's English follows it
        with suppress(PopwordError):
            if (key := _key(found := pronounce(text, "en-gb"), language)) not in owners:
                owners[key] = word
                words[word].append(found)
    return words
