"""From IPA to sounds, each with the nearest English phones, which have ARPAbet's names."""

import re
import unicodedata
from typing import NamedTuple

from popword.errors import PopwordError

PHONE_NAMES = (
    *("AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY", "F", "G", "HH"),
    *("IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY", "P", "R", "S", "SH", "SIL", "T"),
    *("TH", "UH", "UW", "V", "W", "Y", "Z", "ZH"),
)

# For each symbol, the nearest phones. Where none is near, takes are spliced from any of several.
_TABLE = """
    aɪ=AY aʊ=AW au=AW ai=AY eɪ=EY ei=EY oʊ=OW əʊ=OW ou=OW ɔɪ=OY ɔʏ=OY ɔø=OY ɑi=AY ɑu=AW
    tʃ=CH dʒ=JH tɕ=CH dʑ=JH ʧ=CH ʤ=JH ʨ=CH ʥ=JH i=IY/IH ɪ=IH ɨ=IH ᵻ=IH y=UW/IY ʏ=UH/IH ʉ=UW
    e=EY/EH ɛ=EH æ=AE a=AA/AE/AH ɐ=AH ə=AH ʌ=AH ɑ=AA ɒ=AA/AO ɔ=AO o=OW/AO ʊ=UH u=UW ɯ=UH
    ɜ=ER ɚ=ER ɝ=ER ø=ER/UH œ=ER/EH ɶ=AE ɤ=AH/UH ɘ=AH/IH ɵ=UH ɞ=AH ᵿ=UH p=P b=B t=T d=D k=K
    ɡ=G g=G q=K ɢ=G c=K/CH ɟ=JH/G ʈ=T ɖ=D ɓ=B ɗ=D ʄ=JH ɠ=G f=F v=V θ=TH ð=DH s=S z=Z ʃ=SH
    ʒ=ZH/JH ɸ=F β=V/B ʋ=V/W ɕ=SH ʑ=ZH ʂ=SH ʐ=ZH ç=SH/HH x=HH/K χ=HH/K ɣ=G ħ=HH h=HH ɦ=HH
    ɧ=HH/SH ʦ=S ʣ=Z ɬ=SH ɮ=ZH ʝ=Y ʕ=AA/AE ʁ=R/HH m=M ɱ=M n=N ɳ=N ŋ=NG ɴ=NG l=L ɫ=L ɭ=L ʟ=L
    ʎ=Y j=Y w=W ʍ=W ɥ=W ɰ=W ɹ=R ɻ=R r=R/D ɾ=D/R ɽ=D/R ɺ=L/D ʀ=R
"""
_NEAREST = dict(entry.replace("/", " ").split("=") for entry in _TABLE.split())
# English is in the bank as its dictionary spells it, with each phone for one sound alone.
_NEAREST_IN_ENGLISH = {"i": "IY", "e": "EH", "a": "AE", "o": "AO", "ɾ": "D T", "ʔ": "T", "r": "R"}
# Where espeak-ng has no IPA for a sound, it gives its own code.
_NEAREST |= {"S": "SH", "Z": "ZH", "N": "NG", "X": "HH K", "A": "AA", "Φ": "F", "ε": "EH"}
_SYMBOL = re.compile("|".join(sorted(_NEAREST, key=len, reverse=True)) + "|.")
_MARKS = "[#ʔʡ.-‿|‖\"'^`?!;:↗↘˥˦˧˨˩"
_NASAL = "\u0303"
VOWELS = frozenset(index for index, name in enumerate(PHONE_NAMES) if name[0] in "AEIOU")


class Sound(NamedTuple):
    """`phones` index PHONE_NAMES, the nearest first. `length` is 1 for a usual one.

    `symbol` is the sound's IPA, and `marks` has the diacritics that follow it.
    """

    phones: tuple[int, ...]
    stressed: bool = False
    length: float = 1
    starts_word: bool = False
    symbol: str = ""
    marks: str = ""


def _symbols(ipa: str) -> list[str]:
    """Ties and the brackets round an optional sound are dropped. "ɲ" is an n with a glide."""
    plain = re.sub("[\u0361\u035c()]", "", unicodedata.normalize("NFD", ipa))
    return _SYMBOL.findall(plain.replace("c\u0327", "ç").replace("ɲ", "nj"))


def sounds_of(ipa: str, english: bool) -> tuple[Sound, ...]:
    """Tones are passed over."""
    sounds, stressed, starts_word = list[Sound](), False, False
    nearest = _NEAREST | (_NEAREST_IN_ENGLISH if english else {})
    for symbol in _symbols(ipa):
        if symbol in nearest:
            phones = tuple(map(PHONE_NAMES.index, nearest[symbol].split()))
            vowel = phones[0] in VOWELS and symbol != "ʕ"
            if sounds and sounds[-1].phones == phones and not vowel:
                sounds[-1] = sounds[-1]._replace(length=1.7)
            else:
                sounds.append(Sound(phones, stressed and vowel, 1, starts_word, symbol))
            stressed, starts_word = stressed and not vowel, False
        elif symbol == _NASAL and sounds and sounds[-1].phones[0] in VOWELS:
            nasals = tuple(map(PHONE_NAMES.index, ("N", "NG")))
            sounds[-1] = sounds[-1]._replace(marks=sounds[-1].marks + symbol)
            sounds.append(Sound(nasals, length=0.6, symbol=symbol))
        elif symbol == " ":
            starts_word = bool(sounds)
        elif symbol in "ˈˌ'":
            stressed = True
        elif symbol in "ː:" and sounds:
            sounds[-1] = sounds[-1]._replace(length=1.1 if english else 1.7)
        elif sounds and unicodedata.category(symbol) in ("Mn", "Lm"):
            sounds[-1] = sounds[-1]._replace(marks=sounds[-1].marks + symbol)
        elif not (
            symbol in _MARKS or unicodedata.category(symbol) in ("Mn", "Lm", "Nd", "Zs", "Cf")
        ):
            raise PopwordError(f"/{ipa}/ has {symbol!r}, which is no IPA sound that popword knows")
    return tuple(sounds)


def spelling(sounds: tuple[Sound, ...]) -> str:
    return " ".join(PHONE_NAMES[each.phones[0]] for each in sounds)
