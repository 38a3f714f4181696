"""Texts that are nearly what was said: with an accent, with another word, or with more words."""

from enum import IntEnum

import numpy as np
from numba import njit

from popword.building.streaming.encoders import Encoder
from popword.text.features import (
    ANY,
    ENDS_WORD,
    ENGLISH,
    PHONE_MASK,
    SILENCE,
    STARTS_WORD,
    STATES,
    SYMBOL_MASK,
    Codes,
)
from popword.text.sounds import VOWELS
from tools.encoder.spoken import Indices, Speech

_MOST_DRAWN = 300


class Truth(IntEnum):
    SAID = 0
    TALK = 1
    PART = 2
    OTHER_WORD = 3
    ACCENTED = 4
    """Said, but a sound or two of its text are not quite those that were spoken."""
    OTHER_PHRASE = 5
    PREFACED = 6
    """A command after a word of the speaker's own, as in "don't stop"."""


@njit(nogil=True, cache=True)
def edits(phrase: Codes, heard: Codes, whole: bool = False) -> int:
    """The fewest sounds to change, so that the phrase is part of what was heard, or the `whole`."""
    costs = np.arange(len(heard) + 1) * whole
    for at, sound in enumerate(phrase):
        diagonal, costs[0] = costs[0], at + 1
        for place in range(1, len(costs)):
            changed = diagonal + (sound != heard[place - 1])
            diagonal, costs[place] = (
                costs[place],
                min(changed, costs[place] + 1, costs[place - 1] + 1),
            )
    return int(costs[-1] if whole else costs.min())


def _alike_phones(encoder: Encoder) -> Indices:
    """For each phone the others, from the one that sounds most like it to the encoder."""
    sounds = np.full((ANY, 3), ANY, np.int32)
    sounds[:, 1] = np.arange(ANY) | ENGLISH
    weights = encoder.text.states(sounds).weights[1::STATES]
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    likeness = weights @ weights.T - 2 * np.eye(ANY) - 2 * (np.arange(ANY) == SILENCE)
    return np.argsort(-likeness)


def words_in(codes: Codes) -> list[Codes]:
    return np.split(codes, np.flatnonzero(codes[:-1] & ENDS_WORD) + 1)


def phrase_length(wake: bool, rng: np.random.Generator) -> int:
    usual = rng.normal(np.log(7.5), 0.33) if wake else rng.normal(np.log(4), 0.55)
    return int(np.clip(np.exp(usual) * (1 + 2 * (rng.random() < 0.08)), 2 + wake, 45))


class Editor:
    def __init__(self, speech: Speech, encoder: Encoder, rng: np.random.Generator) -> None:
        self._speech, self._rng, self._alike = speech, rng, _alike_phones(encoder)

    def other_word(self, like: Codes) -> Codes:
        """Another word of about its length, often one that rhymes or that begins alike."""
        other = self._speech.sounds_of(self._speech.phrase(len(like), self._rng)).copy()
        other = other[: np.flatnonzero(other & ENDS_WORD)[0] + 1]
        if len(like) > 1 and self._rng.random() < 0.6:
            shared = self._rng.integers(1, max(len(like) - 1, 2))
            pieces = (
                (like[:shared], other[-2:])
                if self._rng.random() < 0.5
                else (other[: len(like) - shared], like[-shared:])
            )
            other = np.concatenate(pieces) & ~(STARTS_WORD | ENDS_WORD)
        other[0] |= STARTS_WORD
        other[-1] |= ENDS_WORD
        return other & ~ENGLISH | like[0] & ENGLISH

    def real_word(self, like: Codes) -> Codes:
        """The most like it of up to some hundred words, which may be far longer or shorter."""
        words, phones = self._speech.vocabulary[bool(like[0] & ENGLISH)], like & PHONE_MASK

        def unlikeness(word: Codes) -> float:
            return edits(phones, word & PHONE_MASK, True) / (len(word) + len(like)) or np.inf

        drawn = self._rng.integers(len(words), size=int(_MOST_DRAWN ** self._rng.random()))
        return min((words[at] for at in drawn), key=unlikeness)

    def near(self, codes: Codes, wake: bool) -> tuple[Codes, Truth] | None:
        """A text of which these sounds are only a part, or that has another word."""
        words, truth = words_in(codes), Truth.OTHER_WORD
        if self._rng.random() < 0.4:
            share = round(len(codes) * self._rng.uniform(0.4, 0.8))
            # Of a long phrase, a word or two is too much to leave out.
            count = int(np.clip(share, 2, self._rng.integers(4, 12)))
            more = self._speech.sounds_of(self._speech.phrase(count, self._rng))
            words.insert(len(words) * self._rng.integers(2), more & ~ENGLISH | codes[0] & ENGLISH)
            truth = Truth.PART
        elif len(words) > 1 or not wake:
            at = self._rng.integers(len(words))
            words[at] = self.other_word(words[at])
        near = np.concatenate(words)
        differs = edits(near & PHONE_MASK, codes & PHONE_MASK) > min(len(near) // 8, 2)
        return (near, truth) if differs and len(near) < 60 else None

    def accented(self, codes: Codes) -> Codes:
        """The corpora's speakers keep nearer to their texts than a device's users do."""
        codes, vowels = codes.copy(), np.isin(codes & PHONE_MASK, list(VOWELS))
        chances = np.where(vowels, 3, 1) / np.where(vowels, 3, 1).sum()
        for at in self._rng.choice(
            len(codes), 1 + self._rng.binomial(len(codes) - 1, 0.1), p=chances
        ):
            alike = self._alike[codes[at] & PHONE_MASK][: 5 if vowels[at] else 2]
            codes[at] = codes[at] & ~(PHONE_MASK | SYMBOL_MASK) | self._rng.choice(alike)
        return codes
