"""The words of a grammar: what a transcript shows for each, and the ways in which it is said."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from hassil.util import fold_case, normalize_text, remove_punctuation

from popword.building.streaming.grammar.reading import Source
from popword.errors import PopwordError
from popword.text.pronouncing import Pronunciation, pronounce
from popword.text.sounds import sounds_of, spelling

# Characters for private use. A token of the graph has no spaces, and may be said unlike its text.
_SPACE, _OPEN, _SAID, _CLOSE = "\ue000\ue001\ue002\ue003"
_ALIAS = re.compile(f"{_OPEN}(.*?){_SAID}(.*?){_CLOSE}")
_SILENT = "-‐‑–—_.,!?;:¡¿…。，、！？؟،\"“”„«»'"
_PICTURES = "\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"
# These are written, and not said. A slash between words is a gap, but 1/2 has no sure reading.
_UNSAID = re.compile(rf"[{_PICTURES}]+|(?<=[^\W\d])/(?=[^\W\d])")
_LONE_MARKS = re.compile(
    rf"(?<=\S) (?=[{_SILENT}]+ |[{_PICTURES}]+(?: |$))|(?<=[{_PICTURES}]) (?=\S)"
)
_PIECES = re.compile(rf"[%&+°]|[^%&+°{_SILENT[:-1]} ]+")
_UNSURE = re.compile(r"\d|\w[. ]\w")
# In these languages a word's end depends on whether a vowel or a consonant follows.
_FOLLOWERS = {"fr": ("ans", "minutes")}
# Inside a sentence these are often said otherwise than espeak-ng says them alone.
_ENGLISH_WEAK_FORMS = """
    a:ɐ am:əm an:ən and:ən are:ɚ as:əz at:ət but:bət can:kən could:kəd do:də does:dəz for:fɚ
    from:fɹəm had:əd has:əz have:əv her:ɚ him:ɪm his:ɪz of:əv or:ɚ our:ɑːɹ should:ʃəd some:səm
    than:ðən that:ðət the:ði them:ðəm to:tə us:əs was:wəz were:wɚ will:əl would:wəd you:jə your:jɚ
"""
_WEAK_FORMS = {"en": dict(each.split(":") for each in _ENGLISH_WEAK_FORMS.split())}
# It stresses "fifteen" as it does "fifty", which leaves only the n to tell them apart.
_TEEN = re.compile(r"tˌ?iːn$")
_LONGEST_ABBREVIATION = 5
_MOST_TOLD = 20
_MOST_BYTES = 150_000  # over twice what a ROM holds, so pronouncing more would be time lost


class TooManyWords(Exception):
    """More have been pronounced than any ROM could hold."""


class Word(NamedTuple):
    """`text` is empty where a later word shows both, as "-2.5" shows "minus two point five"."""

    text: str
    ipa: str

    @property
    def sound(self) -> str:
        return self.ipa.replace("ˈ", "").replace("ˌ", "")


def alias(written: str, said: str) -> str:
    """A token that shows as one text and is said as another."""
    return f"{_OPEN}{written}{_SAID}{said}{_CLOSE}".replace(" ", _SPACE)


def tokens(text: str) -> str:
    """Without the punctuation that hassil ignores. Other marks stay with the word before."""
    plain = remove_punctuation(text) if text.strip(_SILENT + " ") else text
    return _LONE_MARKS.sub(_SPACE, plain)


def is_silent(token: str) -> bool:
    return not token.strip(_SILENT + _SPACE)


def written(token: str) -> str:
    return _ALIAS.sub(r"\1", token).replace(_SPACE, " ")


def _with_letters_apart(text: str) -> str:
    """Capitals in a row may be an abbreviation. espeak-ng spells out only some of those."""
    runs = ((upper, "".join(own)) for upper, own in groupby(text, str.isupper))
    return "".join(
        f" {' '.join(run)} " if upper and 1 < len(run) <= _LONGEST_ABBREVIATION else run
        for upper, run in runs
    )


class Lexicon:
    """`language` is espeak-ng's."""

    def __init__(self, source: Source, language: str) -> None:
        self.language, self._family = language, language.partition("-")[0]
        self.sounds = dict[Word, Pronunciation]()
        self._words = dict[str, tuple[Word, ...]]()
        self._bytes = 0
        self._guessed, self._unsaid = set[Word](), set[str]()
        self._given = dict[str, list[Pronunciation]]()
        for word, ways in source.pronunciations.items():
            for way in ways:
                try:
                    self._given.setdefault(word, []).append(pronounce(way, language, whole=False))
                except PopwordError as error:
                    raise source.error(way, str(error).partition(". ")[0]) from error

    def _alone(self, text: str) -> Pronunciation:
        return pronounce(text, self.language, whole=False)

    def _of_ipa(self, ipa: str) -> Pronunciation:
        english = self._family == "en"
        if not (sounds := sounds_of(ipa, english)):
            raise PopwordError(f"/{ipa}/ has no sounds")
        return Pronunciation(ipa, sounds, english)

    def _restressed(self, way: Pronunciation, said: str) -> Pronunciation:
        if self._family != "en" or not said.lower().endswith("teen"):
            return way
        return self._of_ipa(_TEEN.sub("tˈiːn", way.ipa.replace("ˈ", "")))

    def _before(self, text: str, follower: str) -> Pronunciation:
        count = len(self._alone(follower).ipa.split())
        return self._of_ipa(" ".join(self._alone(f"{text} {follower}").ipa.split()[:-count]))

    def _piece(self, piece: str) -> str:
        """A sign has a sure reading only after a number."""
        if piece not in "%&+°":
            return self._alone(piece).ipa
        count = len(self._alone("2").ipa.split())
        return " ".join(self._alone(f"2{piece}").ipa.split()[count:])

    def _in_pieces(self, said: str) -> Pronunciation:
        return self._of_ipa(" ".join(map(self._piece, _PIECES.findall(said))))

    def _ways(self, said: str) -> Iterator[Pronunciation]:
        try:
            yield (usual := self._restressed(self._alone(said), said))
        except PopwordError:
            with suppress(PopwordError):
                yield self._in_pieces(said)
            return
        if (spelled := _with_letters_apart(said)) != said:
            with suppress(PopwordError):
                yield self._in_pieces(spelled)
        for follower in _FOLLOWERS.get(self._family, ()):
            with suppress(PopwordError):
                yield self._before(said, follower)
        if other := _WEAK_FORMS.get(self._family, {}).get(said.lower()):
            yield self._of_ipa(other)
        if self._family == "en" and "ɾ" in usual.ipa:  # with a clear t, "forty" is not "fourteen"
            yield self._of_ipa(usual.ipa.replace("ɾ", "t"))

    def words(self, token: str) -> tuple[Word, ...]:
        """One for each way to say it. There is none if it cannot be pronounced."""
        if token in self._words:
            return self._words[token]
        self._bytes += len(token.encode()) + 1
        if self._bytes > _MOST_BYTES:
            raise TooManyWords
        text, said = written(token), _ALIAS.sub(r"\2", token).replace(_SPACE, " ")
        said = normalize_text(_UNSAID.sub(" ", said)).strip(
            _SILENT.replace(".", "").replace("'", "") + " "
        )
        said = f"-{said}" if re.match(r"-\d", _ALIAS.sub(r"\2", token)) else said
        given = self._given.get(fold_case(said)) or self._given.get(fold_case(said.rstrip(".")))
        ways = dict[object, Pronunciation]()
        for each in given or self._ways(said):
            ways.setdefault(each.ipa if given else spelling(each.sounds), each)
        own = {Word(text, each.ipa): each for each in ways.values()}
        self.sounds |= own
        if not own:
            self._unsaid.add(text or said)
        elif not given and _OPEN not in token and (_UNSURE.search(_with_letters_apart(said))):
            self._guessed |= own.keys()
        return self._words.setdefault(token, tuple(own))

    def known(self, token: str) -> tuple[Word, ...]:
        """Its words, if a path has needed them."""
        return self._words.get(token, ())

    def sound_of(self, token: str) -> set[str]:
        return {each.sound for each in self.words(token)}

    def warnings(self, used: Iterable[Word], house: bool = False) -> list[str]:
        """A `house` has no file to mend, and its stock sentences have a 1/2 beside "half"."""
        told, guessed = [], dict[str, list[str]]()
        if unsaid := [each for each in self._unsaid if not (house and each == "1/2")]:
            shortest = sorted(unsaid, key=lambda each: (len(each), each))
            shown = ", ".join(f'"{each[:40]}"' for each in shortest[:8])
            told.append(f"these cannot be pronounced, so what needs them is left out: {shown}")
        for word in sorted(self._guessed.intersection(used)):
            guessed.setdefault(word.text, []).append(f"/{word.ipa}/")
        if ways := [f'"{text}" as {" or ".join(own)}' for text, own in guessed.items()]:
            more = [f"{len(ways) - _MOST_TOLD} more"] * (len(ways) > _MOST_TOLD)
            told.append(
                f"these pronunciations are guesses: {', '.join(ways[:_MOST_TOLD] + more)}. "
                + (
                    "If one is wrong, add an alias"
                    if house
                    else "Give your own under `pronunciations:`"
                )
            )
        return told
