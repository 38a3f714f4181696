"""What is to be said: the typed words in many accents, and other words to reject."""

from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np

from popword.text.pronouncing import Pronunciation
from popword.text.sounds import PHONE_NAMES, VOWELS, Sound

Sounds = tuple[Sound, ...]
Vocabulary = Mapping[str, Sequence[Pronunciation]]

_ACCENTED = 0.4  # the share of sounds that may become a neighbour
_NEIGHBOURS = (
    "IY IH|IH EH|EH AE|AE AA|AA AO|AA AH|AH EH|AH IH|AH ER|UW UH|OW AO|EY EH|"
    "T D|S Z|V W|V B|V F|TH T|TH S|DH D|K G|P B"
)
_PAIRS = [tuple(map(PHONE_NAMES.index, pair.split())) for pair in _NEIGHBOURS.split("|")]
_TOO_ALIKE = 0.7
_RHYMES = 0.6  # of the words to reject


def _phones(sounds: Sounds) -> list[int]:
    return [each.phones[0] for each in sounds]


def in_accents(
    sounds: Sounds, rivals: Sequence[Sounds], count: int, rng: np.random.Generator
) -> list[Sounds]:
    """The sounds that tell "pat" from a rival "bat" stay as they are."""
    fixed = np.zeros(len(sounds), bool)
    for rival in (each for each in rivals if len(each) == len(sounds)):
        differing = np.not_equal(_phones(sounds), _phones(rival))
        fixed |= differing & (differing.sum() <= 2)
    near = [[a + b - own for a, b in _PAIRS if own in (a, b)] for own in _phones(sounds)]
    widened = [s._replace(phones=(s.phones[0], *n)) for s, n in zip(sounds, near, strict=True)]
    changes = (rng.random((count, len(sounds))) < _ACCENTED) & ~fixed
    return [
        tuple(w if c else s for s, w, c in zip(sounds, widened, row, strict=True))
        for row in changes
    ]


def _contains(sounds: Sounds, word: Sounds) -> bool:
    phones, own = _phones(sounds), _phones(word)
    if sum(phone in phones for phone in own) < _TOO_ALIKE * len(own):
        return False
    blocks = SequenceMatcher(None, own, phones).get_matching_blocks()
    return sum(each.size for each in blocks) >= _TOO_ALIKE * len(own)


def _rhyme(sounds: Sounds, others: Sounds, rng: np.random.Generator) -> Sounds:
    """The same rhythm, with about half of the phones taken from `others`."""
    changed, share = [], rng.uniform(0.35, 0.7)
    for sound in sounds:
        vowel = sound.phones[0] in VOWELS
        alike = [each.phones for each in others if (each.phones[0] in VOWELS) == vowel]
        swapped = alike and rng.random() < share
        changed.append(sound._replace(phones=alike[rng.integers(len(alike))]) if swapped else sound)
    return tuple(changed)


def other_words(
    words: Vocabulary,
    count: int,
    draw: Callable[[int, np.random.Generator], Sounds],
    rng: np.random.Generator,
    rhymes: bool = True,
) -> list[Sounds]:
    """Up to `count`, none of which is nearly one of `words`. `draw` gives one of about a length."""
    own, found = [each.sounds for ways in words.values() for each in ways], []
    for index in rng.integers(len(own), size=count):
        if rhymes and rng.random() < _RHYMES:
            other = _rhyme(own[index], draw(24, rng), rng)
        else:
            other = draw(max(len(own[index]) + int(rng.integers(-1, 3)), 2), rng)
        if not any(_contains(other, each) for each in own):
            found.append(other)
    return found
