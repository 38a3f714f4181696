"""More kinds of audio for thresholds, which are made from the bank's talk."""

from collections.abc import Callable, Iterator

import numpy as np

from popword.building.streaming.acoustics import Acoustics, Floats, decibels, loudness

SINGLE_WORDS = "single words"
_ROOM_ROWS = 2000  # of 10 ms, in one room or noise
_WORD_ROWS, _PAUSE_ROWS, _SLOWER = (30, 75), 44, (1.0, 1.6)

Variant = Callable[[Floats, Acoustics, np.random.Generator], Iterator[Floats]]


def _stretches(talk: Floats) -> list[Floats]:
    return np.split(talk, range(_ROOM_ROWS, len(talk), _ROOM_ROWS))


def _far(talk: Floats, acoustics: Acoustics, rng: np.random.Generator) -> Iterator[Floats]:
    return (acoustics.across_a_room(each, rng) for each in _stretches(talk))


def _noisy(talk: Floats, acoustics: Acoustics, rng: np.random.Generator) -> Iterator[Floats]:
    level = loudness(talk)
    for each in _stretches(talk):
        noise = acoustics.steady(len(each), rng) * decibels(-rng.uniform(4, 14)) * np.float32(level)
        yield acoustics.add(each, noise, rng)


def _single_words(talk: Floats, acoustics: Acoustics, rng: np.random.Generator) -> Iterator[Floats]:
    """Stretches between two dips of the level are drawn out, and set between pauses."""
    levels, at = np.convolve(talk.sum(axis=1), np.ones(3), "same"), 0
    room = acoustics.steady(len(talk), rng) * decibels(-40) * np.float32(loudness(talk))
    while at + _WORD_ROWS[1] + 2 * _PAUSE_ROWS + _WORD_ROWS[1] < len(talk):
        end = at + _WORD_ROWS[0] + int(levels[at:][slice(*_WORD_ROWS)].argmin())
        word = talk[np.arange(at, end, 1 / rng.uniform(*_SLOWER)).astype(int)]
        word = np.pad(word, ((0, _PAUSE_ROWS), (0, 0)))
        yield np.hypot(word, room[at:][: len(word)])
        at = end


VARIANTS: dict[str, tuple[Variant, int]] = {
    "far talk": (_far, 2),
    "talk in noise": (_noisy, 2),
    SINGLE_WORDS: (_single_words, 6),
}
"""Each is made from one in so many of the pieces of talk."""
