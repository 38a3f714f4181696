"""Training batches: examples bent a little further, and words made up from them to reject."""

from collections import deque
from enum import IntEnum

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword import matching
from popword.building.isolated.examples import BANK_SPEECH, NOISE, UNKNOWN_WORD, Examples
from popword.building.isolated.network import Floats
from popword.rom.format import BANDS, FRAMES, PATTERN, Patterns
from popword.rom.image import Rom

Indices = NDArray[np.int64]

REJECT = -1
_LAST = FRAMES - 1
_WARP_FRAMES = 2
_TEMPO_STEPS = 4
_CELL_NOISE_STEPS = 2
_HARD_KEPT, _HARD_SHARE = 2000, 0.5
_FOREIGN_SHARE = 0.3
_RECIPES = 12_000
_SAME_WORD = 75  # between mean patterns: "lights on" to "lights off" is 125, and "go" to "no" 133


class Kind(IntEnum):
    WORD = 0
    UNKNOWN = 1
    JUNK = 2
    SPEECH = 3  # the bank's
    REVERSED = 4
    SPLICED = 5  # one word's start and another's end
    JOINED = 6  # most of two words
    PATCHED = 7  # with a third of another word in it
    FRAGMENT = 8
    TRANSPOSED = 9  # by two or three bands


_RECORDED = {Kind.UNKNOWN: UNKNOWN_WORD, Kind.JUNK: NOISE, Kind.SPEECH: BANK_SPEECH}
_SHARES = np.array([0.72, 0.05, 0.08, 0.1, 0.012, 0.03, 0.02, 0.04, 0.012, 0.025])


@njit(cache=True, nogil=True, inline="always")
def _source(kind: int, frame: int, at: float, dice: Floats) -> tuple[int, float]:
    """Which of two patterns a frame is read from, and where."""
    cut = 9 + int(dice[0] * 12)
    if kind == Kind.REVERSED:
        return 0, _LAST - at
    if kind == Kind.SPLICED and frame >= cut:
        return 1, at
    if kind == Kind.JOINED and frame < cut:
        return 0, frame / cut * (14 + dice[1] * 15)
    if kind == Kind.JOINED:
        return 1, dice[2] * 15 + (frame - cut) / (FRAMES - cut) * (_LAST - dice[2] * 15)
    if kind == Kind.PATCHED and 0 <= frame - int(dice[1] * 21) < 9 + dice[0] * 4:
        return 1, dice[2] * 17 + frame - int(dice[1] * 21)
    if kind == Kind.FRAGMENT:
        share = 0.3 + 0.2 * dice[1]
        return 0, at * share + (dice[2] > 0.5) * _LAST * (1 - share)
    return 0, at


@njit(cache=True, nogil=True, fastmath=True)
def _bend(cells: Floats, kinds: Indices, dice: Floats, noise: Floats) -> NDArray[np.uint8]:
    """`cells` is (2, batch, frames, bands), and `dice` is uniform from 0 to 1."""
    out = np.empty(cells.shape[1:], np.uint8)
    row = np.empty(BANDS, np.float32)
    for item, kind in enumerate(kinds):
        start, end, bow = (dice[item, 3:6] * 2 - 1) * _WARP_FRAMES
        shift = dice[item, 6] - 0.5
        if kind == Kind.TRANSPOSED:
            shift = (2 + dice[item, 0]) * (1 if dice[item, 1] > 0.5 else -1)
        for frame in range(FRAMES):
            part = frame / _LAST
            at = start + (_LAST + end - start) * part + bow * 6 * part * (1 - part)
            which, at = _source(kind, frame, at, dice[item])
            at = min(max(at, 0), _LAST - 1e-3)
            before, after = cells[which, item, int(at)], cells[which, item, int(at) + 1]
            for band in range(BANDS):
                row[band] = before[band] + (at - int(at)) * (np.float32(after[band]) - before[band])
            for band in range(BANDS):
                place = min(max(band + shift, 0), BANDS - 1.001)
                below = int(place)
                value = row[below] + (place - below) * (row[below + 1] - row[below])
                out[item, frame, band] = min(max(value + noise[item, frame, band] + 0.5, 0), 255)
    return out


def _bent(drawn: Patterns, kinds: Indices, dice: Floats, noise: Floats) -> Patterns:
    out = np.empty(len(kinds), PATTERN)
    out["cells"] = _bend(np.ascontiguousarray(drawn["cells"]), kinds, dice, noise)
    longer = 10 * (kinds == Kind.JOINED) - 16 * (kinds == Kind.FRAGMENT)
    tempo = dice[:, 7] * longer + (2 * dice[:, 8] - 1) * _TEMPO_STEPS
    out["duration"] = np.rint(drawn["duration"][0] + tempo).clip(0, 255)
    return out


class _Recipes:
    """Ways to make up a word, without those that would make a real one.

    The start of "lights on" with the end of "lights off" is "lights off". Each way is therefore
    tried on the words' mean patterns, in which no speaker's voice hides such a likeness.
    """

    def __init__(self, examples: Examples, words: Indices, rng: np.random.Generator) -> None:
        means = np.empty(len(words), PATTERN)
        for index, word in enumerate(words):
            own = examples.patterns[examples.labels == word]
            means[index] = np.rint(own["cells"].mean(axis=0)), np.rint(own["duration"].mean())
        kinds = rng.integers(Kind.REVERSED, len(Kind), _RECIPES)
        pairs = rng.integers(len(words), size=(2, _RECIPES))
        dice = np.full((_RECIPES, 9), 0.5, np.float32)
        dice[:, :3] = rng.random((_RECIPES, 3))
        judge, no_noise = Rom.load_starting(), np.zeros((_RECIPES, FRAMES, BANDS), np.float32)
        made, real = (
            matching.quantise(judge, each)
            for each in (_bent(means[pairs], kinds, dice, no_noise), means)
        )
        nearest = matching.distances(made, real, judge.settings).min(axis=1)
        mixed = (kinds >= Kind.SPLICED) & (kinds <= Kind.PATCHED)
        nearest[mixed & (pairs[0] == pairs[1])] = 0
        kept = np.flatnonzero(nearest >= min(_SAME_WORD, nearest.max()))
        kept = kept[np.argsort(kinds[kept], kind="stable")]
        self._kinds, self._labels, self._dice = kinds[kept], words[pairs[:, kept]], dice[kept, :3]

    def draw(self, kinds: Indices, rng: np.random.Generator) -> tuple[Indices, Indices, Floats]:
        """Kinds, pairs of words and three dice. A kind with no ways gives place to any other."""
        first, end = self._kinds.searchsorted(kinds), self._kinds.searchsorted(kinds, "right")
        none = first == end
        chosen = rng.integers(first * ~none, np.where(none, len(self._kinds), end))
        return self._kinds[chosen], self._labels[:, chosen], self._dice[chosen]


class Sampler:
    """Words are drawn evenly, however many takes each has."""

    def __init__(self, examples: Examples, rng: np.random.Generator) -> None:
        self._patterns, self._rng = examples.patterns, rng
        self._order = np.argsort(examples.labels, kind="stable")
        self._counts = np.bincount(examples.labels - NOISE)
        self._starts = np.cumsum(self._counts) - self._counts
        self._words = np.flatnonzero(self._counts[-NOISE:])
        self._recipes = _Recipes(examples, self._words, rng)
        shares = _SHARES.copy()
        for kind, label in _RECORDED.items():
            shares[kind] *= self._counts[label - NOISE] > 0
        self._shares = np.cumsum(shares / shares.sum())
        self._foreign_share = bool(shares[Kind.SPEECH]) * max(_FOREIGN_SHARE, 1 / len(self._words))
        self._hard = {kind: deque[int](maxlen=_HARD_KEPT) for kind in (Kind.JUNK, Kind.SPEECH)}
        self._kinds = self._picks = np.empty(0, np.int64)
        self._noise = rng.normal(0, _CELL_NOISE_STEPS, (1024, FRAMES, BANDS)).astype(np.float32)

    def draw(self, size: int) -> tuple[Patterns, Indices]:
        """Patterns with their word numbers, or REJECT."""
        return self._make(self._shares[:-1].searchsorted(self._rng.random(size)))

    def note_near(self, near: NDArray[np.bool_]) -> None:
        """Those of the last batch came near a word. Few rejects do, so they are drawn again."""
        for kind, hard in self._hard.items():
            hard.extend(self._picks[near & (self._kinds == kind)].tolist())

    def draw_kinds(self, size: int, *kinds: Kind) -> tuple[Patterns, Indices]:
        return self._make(np.resize(np.array(kinds, np.int64), size))

    def _make(self, kinds: Indices) -> tuple[Patterns, Indices]:
        rng, size = self._rng, len(kinds)
        labels = self._words[rng.integers(len(self._words), size=(2, size))]
        dice, made_up = rng.random((size, 9), np.float32), kinds >= Kind.REVERSED
        # A phrase with one part of it from other speech is no word, so it needs no recipe.
        foreign = np.isin(kinds, [Kind.SPLICED, Kind.PATCHED]) & (
            rng.random(size) < self._foreign_share
        )
        labels[1, foreign], made_up = BANK_SPEECH, made_up & ~foreign
        kinds[made_up], labels[:, made_up], dice[made_up, :3] = self._recipes.draw(
            kinds[made_up], rng
        )
        for kind, label in _RECORDED.items():
            labels[0, kinds == kind] = label
        picks = self._starts[labels - NOISE] + rng.integers(self._counts[labels - NOISE])
        for kind, hard in self._hard.items():
            if hard:
                again = np.flatnonzero((kinds == kind) & (rng.random(size) < _HARD_SHARE))
                picks[0, again] = [hard[i] for i in rng.integers(len(hard), size=len(again))]
        self._kinds, self._picks = kinds, picks[0]
        drawn = self._patterns.take(self._order[picks])
        noise = self._noise[rng.integers(len(self._noise), size=size)]
        return _bent(drawn, kinds, dice, noise), np.where(kinds == Kind.WORD, labels[0], REJECT)
