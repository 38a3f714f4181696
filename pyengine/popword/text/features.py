"""What the text network reads of a sound: a few features, packed into one number.

A sound that training seldom heard still has its nearest English phone to go by. The shipped
networks were trained on these numbers, so the tables here may only change along with them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from popword.text.sounds import PHONE_NAMES, VOWELS, Sound

Codes = NDArray[np.int32]

_SYMBOLS = """
    ? a i n t e s l o k m u r ə d p j ɛ ɑ b h ɾ ɔ ɪ v ɡ z ʌ ʃ tʃ f y ŋ w ɯ x ʊ aɪ \u0303 ð ɭ æ ɨ
    ɹ dʒ ai ɐ tɕ ʁ ø ɕ ɣ ɵ ʒ ɒ ɟ β q ei ʋ c χ ʈ ç ɑu ɫ eɪ ʉ ou θ œ aʊ au ʎ ɖ ʂ ɜ ħ ʕ əʊ oʊ ʏ ɔɪ ɔø
    ɚ ᵻ ʔ
"""
_SYMBOL_NUMBERS = {symbol: number for number, symbol in enumerate(_SYMBOLS.split())}
_PHONE_BITS, _SYMBOL_BITS = 6, 7
_FIRST_FLAG = _PHONE_BITS + _SYMBOL_BITS
_FLAGS = 8
STRESSED, LONG, STARTS_WORD, ENDS_WORD, ENGLISH, PALATAL, NASAL, ASPIRATED = (
    1 << _FIRST_FLAG + flag for flag in range(_FLAGS)
)
PHONE_MASK = (1 << _PHONE_BITS) - 1
SYMBOL_MASK = (1 << _FIRST_FLAG) - 1 - PHONE_MASK
SILENCE = PHONE_NAMES.index("SIL")
ANY = len(PHONE_NAMES)
"""In place of a neighbour that is not known, as at the ends of a phrase."""
FEATURES = ANY + 1 + len(_SYMBOL_NUMBERS) + _FLAGS
STATES = 3
"""A sound has a state for each third of it."""


def codes_of(sounds: Sequence[Sound], english: bool) -> Codes:
    ends = [each.starts_word for each in sounds[1:]] + [True]
    codes = [
        sound.phones[0]
        | _SYMBOL_NUMBERS.get(sound.symbol, 0) << _PHONE_BITS
        | STRESSED * sound.stressed
        | LONG * (sound.length > 1)
        | STARTS_WORD * (sound.starts_word or not at)
        | ENDS_WORD * ends[at]
        | ENGLISH * english
        | PALATAL * ("ʲ" in sound.marks and sound.phones[0] not in VOWELS)
        | NASAL * ("\u0303" in sound.marks)
        | ASPIRATED * ("ʰ" in sound.marks)
        for at, sound in enumerate(sounds)
    ]
    return np.array(codes, np.int32)


def broad(codes: Codes) -> Codes:
    """English has many accents, so its sounds go by their phones alone."""
    return np.where(codes & ENGLISH, codes & ~SYMBOL_MASK, codes)


def in_context(codes: Codes, edge: int = ANY) -> Codes:
    """A row for each sound: the one before, itself, and the one after."""
    rows = np.full((len(codes), 3), edge, np.int32)
    rows[1:, 0], rows[:, 1], rows[:-1, 2] = codes[:-1], codes, codes[1:]
    return rows


def features_of(codes: Codes) -> NDArray[np.float32]:
    """FEATURES zeros and ones for each code."""
    flat = codes.ravel()
    rows, out = np.arange(len(flat)), np.zeros((len(flat), FEATURES), np.float32)
    symbols = (flat & SYMBOL_MASK) >> _PHONE_BITS
    out[rows, flat & PHONE_MASK] = 1
    out[rows, ANY + 1 + symbols] = symbols > 0
    out[:, -_FLAGS:] = flat[:, None] >> _FIRST_FLAG + np.arange(_FLAGS) & 1
    return out.reshape(*codes.shape, FEATURES)
