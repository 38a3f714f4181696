"""Words cut from the aligned speech, and said as people say them to a device."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword.building.streaming.acoustics import equaliser, loudness
from popword.text.features import (
    ENDS_WORD,
    ENGLISH,
    PHONE_MASK,
    SILENCE,
    STARTS_WORD,
    Codes,
    codes_of,
)
from popword.text.pronouncing import pronounce
from popword.text.sounds import VOWELS
from tools.encoder.features import STEPS_AN_OCTAVE, Alignment, Floats, Shard
from tools.encoder.mixing import shift_bands

Indices = NDArray[np.int64]

NO_SOUND = -1
_PAUSE_ROWS = 14  # a shorter silence may be the closure of a stop
_ROWS_A_SOUND, _LONG_PHRASE = 10.5, 8  # shorter phrases are drawn out more
_LONGEST_PAUSE = 60
_FAST_SHARE = 0.14
_SAME_READER = 8000  # sounds; a corpus keeps each reader's sentences together
_LONGEST_REPEAT = 3  # words
_LONGEST_WORD = 14  # sounds
_MOST_TRIES = 30_000


class Words(NamedTuple):
    """Whole words of one recording, as a range of all the speech's sounds and pauses."""

    first: int
    end: int


class Said(NamedTuple):
    """Energies with a loudness of 1, each row's sound or NO_SOUND, and how far into it it lies."""

    energies: Floats
    sounds: Indices
    shares: Floats

    def with_pause(self, row: int, energies: Floats) -> "Said":
        """With these energies, which are no sound of its text, before that row."""
        at = np.full(len(energies), row)
        sounds, shares = np.insert(self.sounds, at, NO_SOUND), np.insert(self.shares, at, 0)
        return Said(np.insert(self.energies, at, energies, axis=0), sounds, shares)


def _too_little(what: str) -> SystemExit:
    return SystemExit(f"The aligned speech has too few {what}. Give more audio or --length.")


class Speech:
    """All recordings' sounds and pauses, one after another in `codes`."""

    def __init__(self, speech: Sequence[tuple[Shard, Alignment]]) -> None:
        self.shards = [shard for shard, _ in speech]
        kept = [
            (shard, at, codes, ends)
            for shard, alignment in speech
            for at, (codes, ends) in enumerate(zip(alignment.codes, alignment.ends, strict=True))
            if len(codes)
        ]
        self._recordings = [each[:2] for each in kept]
        self.codes: Codes = np.concatenate([each[2] for each in kept])
        self._ends = np.concatenate([each[3] for each in kept])
        self._rows = np.concatenate([np.diff(each[3], prepend=0) for each in kept])
        self._owners = np.repeat(np.arange(len(kept)), [len(each[2]) for each in kept])
        silent = self.codes == SILENCE
        self._firsts = np.flatnonzero(~silent & (self.codes & STARTS_WORD > 0))
        self._lasts = np.flatnonzero(~silent & (self.codes & ENDS_WORD > 0))
        breaks = self._owners[self._firsts[1:]] != self._owners[self._lasts[:-1]]
        gaps = (self._ends - self._rows)[self._firsts[1:]] - self._ends[self._lasts[:-1]]
        self._paused = np.r_[True, breaks | (gaps >= _PAUSE_ROWS), True]  # before each word
        self._runs = np.cumsum(self._paused[:-1])
        self._counts = np.r_[0, np.cumsum(self._lasts + 1 - self._firsts)]
        self._before_pauses = np.flatnonzero(self._paused[1:])
        alone = np.r_[True, breaks] & np.r_[breaks, True]
        self._single_words = np.flatnonzero(alone)
        self._is_single = np.isin(np.arange(len(kept)), self._owners[self._firsts[alone]])
        uh = codes_of(pronounce("/ʌ/", "en-us").sounds, True)[0] & PHONE_MASK
        self._fillers = np.flatnonzero((self.codes & PHONE_MASK == uh) & (self._rows >= 8))
        self._repeats = self._find_repeats()

    def _words(self, first: int, last: int) -> Words:
        return Words(int(self._firsts[first]), int(self._lasts[last]) + 1)

    def sounds_of(self, words: Words) -> Codes:
        codes = self.codes[words.first : words.end]
        return codes[codes != SILENCE]

    @cached_property
    def vocabulary(self) -> dict[bool, list[Codes]]:
        """The English words under True, and the others under False. Each comes once."""
        found: dict[bool, dict[bytes, Codes]] = {True: {}, False: {}}
        for at in range(len(self._firsts)):
            if len(word := self.sounds_of(self._words(at, at))) <= _LONGEST_WORD:
                found[bool(word[0] & ENGLISH)][(word & PHONE_MASK).tobytes()] = word
        return {english: list(words.values()) for english, words in found.items()}

    def phrase(self, sounds: int, rng: np.random.Generator) -> Words:
        """Of about this many sounds. Most end at a real pause, so that they end as speech does."""
        for _ in range(_MOST_TRIES):
            at_pause = rng.random() < 0.8
            last = int(
                rng.choice(self._before_pauses) if at_pause else rng.integers(len(self._runs))
            )
            first = int(self._counts.searchsorted(self._counts[last + 1] - sounds, "right")) - 1
            fits = first >= 0 and self._counts[last + 1] - self._counts[first] <= sounds * 1.2 + 1
            unbroken = self._runs[first] == self._runs[last] or sounds > 20
            owner = self._owners[self._firsts[last]]
            inside = fits and unbroken and self._owners[self._firsts[first]] == owner
            if (
                inside
                and not self._is_single[owner]
                and (self._paused[first] or rng.random() < 0.4)
            ):
                return self._words(first, last)
        raise _too_little("phrases")

    def utterance(self, sounds: int, rng: np.random.Generator) -> Words:
        """A phrase that has a real pause on both sides."""
        for tries in range(1, _MOST_TRIES):
            words = self.phrase(sounds, rng)
            if self._paused[self._firsts.searchsorted(words)].all():
                return words
            sounds += sounds < 8 or tries % 300 == 0  # short ones are rare
        raise _too_little("phrases between pauses")

    def _pause_rows(self, at: int, words: Words) -> int:
        """Those of the pause at this place beside the words, if there is one."""
        own = 0 <= at < len(self.codes) and self._owners[at] == self._owners[words.first]
        return (
            min(int(self._rows[at]) - 4, _LONGEST_PAUSE) if own and self.codes[at] == SILENCE else 0
        )

    def single_word(self, rng: np.random.Generator) -> Words:
        """One that was recorded by itself, if there are any."""
        if not len(self._single_words):
            return self.phrase(3, rng)
        return self._words(word := int(rng.choice(self._single_words)), word)

    def sentence(self, rng: np.random.Generator) -> Words:
        owner = self._owners[rng.integers(len(self._owners))]
        first, end = self._firsts.searchsorted(self._owners.searchsorted([owner, owner + 1]))
        return self._words(first, end - 1)

    def filler(self, rng: np.random.Generator) -> Floats:
        """An "uh", which read speech lacks, from a vowel like it that is drawn out."""
        at = int(rng.choice(self._fillers))
        tempo = self._rows[at] / rng.uniform(16, 50)
        return self.say(Words(at, at + 1), rng, tempo).energies

    def _find_repeats(self) -> Indices:
        """Rows of a key, a first word and a last word, in which equal words lie side by side."""
        powers = np.random.default_rng(0).integers(1 << 62, size=64)
        spoken = np.flatnonzero(self.codes != SILENCE)
        words = self._firsts.searchsorted(spoken, "right") - 1
        keys = np.zeros(len(self._firsts), np.int64)
        places = (spoken - self._firsts[words]) % len(powers)
        np.add.at(keys, words, ((self.codes[spoken] & PHONE_MASK) + 1) * powers[places])
        found, joined = [], np.zeros_like(keys)
        for more in range(_LONGEST_REPEAT):
            joined = joined[: len(keys) - more] * powers[0] + keys[more:]
            firsts = np.flatnonzero(self._runs[more:] == self._runs[: len(joined)])
            found.append(np.c_[joined[firsts], firsts, firsts + more])
        rows = np.concatenate(found)
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        _, groups, sizes = np.unique(rows[:, 0], return_inverse=True, return_counts=True)
        return rows[(sizes[groups] > 1) & (sizes[groups] < 40)]

    def repeats(self, least: int, most: int, rng: np.random.Generator) -> list[Words]:
        """The same words two to five times, mostly by one reader, with so many sounds."""
        near = rng.random() < 0.7
        for _ in range(_MOST_TRIES):
            rows = self._repeats[rng.integers(len(self._repeats)) :][:5]
            places = self._firsts[rows[:, 1]]
            rows = rows[
                (rows[:, 0] == rows[0, 0]) & ((places - places[0] < _SAME_READER) | ~np.bool_(near))
            ]
            sounds = self._counts[rows[0, 2] + 1] - self._counts[rows[0, 1]]
            if len(rows) > 1 and least <= sounds <= most:
                return [self._words(first, last) for _, first, last in rng.permutation(rows)]
        raise _too_little("words that are said again")

    def _lengths(self, words: Words, rng: np.random.Generator) -> Floats:
        """The rows that each sound and pause lasts, when the words are said to a device."""
        codes, rows = self.codes[words.first : words.end], self._rows[words.first : words.end]
        sounds = np.count_nonzero(spoken := codes != SILENCE)
        wanted = _ROWS_A_SOUND * max(_LONG_PHRASE / sounds, 1) ** 0.4 * np.exp(rng.normal(0, 0.2))
        slower = np.clip(wanted / rows[spoken].mean(), 0.8, 2.2)
        if self._is_single[self._owners[words.first]]:
            slower = np.exp(rng.normal(0, 0.15))
        if rng.random() < _FAST_SHARE:
            slower *= rng.uniform(0.6, 0.8)
        stretching = np.where(np.isin(codes & PHONE_MASK, list(VOWELS)), 1.2, 0.85)
        return rows * slower**stretching * np.exp(rng.normal(0, 0.15, len(rows)))

    def say(
        self,
        words: Words,
        rng: np.random.Generator,
        tempo: float | None = None,
        far: bool = False,
        breath: bool = False,
    ) -> Said:
        """As to a device, or else at this `tempo`. A real pause at either end is partly kept.

        With `breath`, most of it is, since that is where people breathe and click their lips.
        """
        shard, recording = self._recordings[self._owners[words.first]]
        view = 2 if far else rng.integers(2)
        levels, speed = shard.view(recording, view), shard.speeds[recording, view]
        ends, rows = self._ends[words.first : words.end], self._rows[words.first : words.end]
        lengths = self._lengths(words, rng) if tempo is None else rows / tempo
        lead = 6 if self._paused[self._firsts.searchsorted(words.first)] else 1
        tail = 14 + 16 * far if self._paused[self._firsts.searchsorted(words.end)] else 2
        if breath:
            lead = max(lead, self._pause_rows(words.first - 1, words))
            tail = max(tail, self._pause_rows(words.end, words))
        knots = np.r_[0, np.cumsum(np.r_[lead, lengths, tail])]
        sources = np.r_[ends[0] - rows[0] - lead, ends[0] - rows[0], ends, ends[-1] + tail]
        times = np.arange(knots[-1])
        places = (np.interp(times, knots, sources) / speed).clip(0, len(levels) - 1.001)
        below = places.astype(int)
        between = (places - below).astype(np.float32)[:, None]
        logs = levels[below] * (1 - between) + levels[below + 1] * between
        energies = np.exp2(shift_bands(logs, rng.normal(0, 0.15)) / STEPS_AN_OCTAVE)
        energies *= equaliser(rng, rng.uniform(0, 2))
        energies[0] /= 3
        energies[-2:] *= np.array([[0.5], [0.2]], np.float32)
        parts = knots.searchsorted(times, "right") - 1
        sounds = np.where((parts > 0) & (parts <= len(rows)), words.first + parts - 1, NO_SOUND)
        shares = ((times - knots[parts]) / np.diff(knots)[parts]).astype(np.float32)
        energies /= loudness(energies[sounds != NO_SOUND])
        said = Said(energies.astype(np.float32), sounds, shares)
        return self.halting(said, words, rng) if tempo is None and rng.random() < 0.2 else said

    def halting(
        self, said: Said, words: Words, rng: np.random.Generator, longest: int = 26
    ) -> Said:
        """With a pause after one of its words."""
        ends = np.flatnonzero(self.codes[words.first : words.end - 1] & ENDS_WORD) + words.first
        if not len(rows := np.flatnonzero(np.isin(said.sounds, rng.permutation(ends)[:1]))):
            return said
        fading = np.float32(0.4) ** np.arange(1, rng.integers(4, longest) + 1, dtype=np.float32)
        return said.with_pause(rows[-1] + 1, said.energies[rows[-1]] * fading[:, None])
