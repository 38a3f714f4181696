"""What each step of a spotter's training sees: takes to accept, and windows to reject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword.training.material.bank import Indices, word_marks
from popword.training.material.batches import REJECT
from popword.training.material.tape import Floats, Spans, Tape
from popword.training.material.windows import AFTER, BEFORE, Bodies, Mixer, Windows

_WAKE_TAKES, _COMMAND_TAKES = 12, 12
_NEAR_MISSES, _SPEECH, _SOUNDS, _OWN, _HALVES, _REVERSED = 10, 3, 1, 2, 3, 1
_OTHER_WORDS = 7
_COMMANDS_AFTER_A_WAKE = 0.4


def contained_words(words: Sequence[str]) -> NDArray[np.bool_]:
    """[a, b] is whether saying word a also says word b, as "lights on" says "lights"."""
    texts = ["".join(f" {mark} " for mark in word_marks(word)) for word in words]
    return np.array([[bool(b) and b in a for b in texts] for a in texts]) & ~np.eye(
        len(words), dtype=bool
    )


class Syllabus:
    """What there is to learn from. Wake phrases are the first `wake_count` of `words`.

    `labels` has each of the tape's takes' word or REJECT, and `weights` how often it is drawn.
    """

    def __init__(
        self, tape: Tape, words: Sequence[str], wake_count: int, labels: Indices, weights: Floats
    ) -> None:
        self.tape, self.words, self.wake_count, self.labels = tape, words, wake_count, labels
        self.contained, self.has_other_words = contained_words(words), REJECT in labels
        self.near_misses = np.empty((0, 2), np.int64)
        self._said = np.empty((0, 3), np.int64)
        for index, word in enumerate(words):
            self.spare(index, tape.bank.occurrences(word))
        self.use(weights)

    def use(self, weights: Floats) -> None:
        """Lays the takes along a line, on which each label has a length of 1."""
        self._takes = np.flatnonzero(weights)[np.argsort(self.labels[weights > 0], kind="stable")]
        classes = self.labels[self._takes] - REJECT
        shares = weights[self._takes] / np.bincount(classes, weights[self._takes])[classes]
        self._starts = shares.cumsum() - shares + self.labels[self._takes[0]]

    def draw_takes(self, words: Indices, rng: np.random.Generator) -> Indices:
        """The span of one take of each of `words`."""
        places = words + rng.uniform(1e-6, 1 - 1e-6, len(words))
        return self.tape.takes[self._takes[self._starts.searchsorted(places) - 1]]

    def spare(self, word: int, spans: Indices) -> None:
        """The tape says the word in these spans, so they must not teach that it is wrong."""
        said = np.r_[self._said, np.c_[spans, np.full(len(spans), word)]]
        self._said = said[np.argsort(said[:, 1], kind="stable")]

    def said_in(self, spans: Indices) -> NDArray[np.bool_]:
        """For each span and word, whether the word is known to end there."""
        found = np.zeros((len(spans), len(self.words)), bool)
        bounds = self._said[:, 1].searchsorted(spans + np.array([-BEFORE, AFTER]))
        for row in np.flatnonzero(np.diff(bounds)):
            found[row, self._said[slice(*bounds[row]), 2]] = True
        return found


@dataclass(frozen=True)
class Lesson:
    """`labels` has each window's word or REJECT. `spared` marks words that it teaches nothing."""

    windows: Windows
    labels: Indices
    spared: NDArray[np.bool_]


class Lessons:
    def __init__(self, syllabus: Syllabus, rng: np.random.Generator) -> None:
        self._syllabus, self._rng, self._mixer = syllabus, rng, Mixer(syllabus.tape, rng)

    def _anywhere(self, spans: Spans, count: int) -> Indices:
        if not spans.hours:
            return np.empty((0, 2), np.int64)
        firsts = spans.draw(count, self._rng)
        return np.c_[firsts, firsts + self._rng.integers(20, 45, count)]

    def _real_rejects(self) -> tuple[Bodies, NDArray[np.bool_]]:
        syllabus, tape, rng = self._syllabus, self._syllabus.tape, self._rng
        misses = rng.choice(syllabus.near_misses, _NEAR_MISSES * bool(len(syllabus.near_misses)))
        kinds = (tape.speech, _SPEECH), (tape.sounds, _SOUNDS), (tape.own, _OWN)
        others = syllabus.draw_takes(np.full(_OTHER_WORDS * syllabus.has_other_words, REJECT), rng)
        spans = np.concatenate([misses, *(self._anywhere(*kind) for kind in kinds), others])
        bodies = Bodies.whole(spans, rng)
        bodies.strength[: len(misses)] = rng.uniform(0.3, 1, len(misses))  # so that they stay near
        return bodies, syllabus.said_in(spans)

    def _made_up_rejects(self) -> tuple[Bodies, NDArray[np.bool_]]:
        """Half a take joined to other speech, and takes backwards."""
        syllabus, rng, count = self._syllabus, self._rng, _HALVES + _REVERSED
        wake = rng.random(count) < 0.7
        words = rng.integers(np.where(wake, syllabus.wake_count, len(syllabus.words)))
        bodies = Bodies.whole(syllabus.draw_takes(words, rng), rng)
        others = syllabus.tape.speech.draw(_HALVES, rng)
        if syllabus.has_other_words:  # or a real voice would be the sign of something to reject
            others = syllabus.draw_takes(np.full(_HALVES, REJECT), rng)[:, 0]
        for pieces, other in zip(bodies.pieces, others, strict=False):
            (first, _), (_, end) = pieces
            kept, replaced = round((end - first) * rng.uniform(0.35, 0.55)), rng.integers(2)
            pieces[1 - replaced] = (first, first + kept) if replaced else (end - kept, end)
            pieces[replaced] = other, other + end - first - kept
        bodies.pieces[_HALVES:] = bodies.pieces[_HALVES:, ::-1, ::-1].copy()
        # Half of a short command is still that command, or another, so these are for wake phrases.
        spared = syllabus.contained[words]
        spared[:, syllabus.wake_count :] = True
        return bodies, spared

    def _takes(self) -> tuple[Bodies, NDArray[np.bool_], Indices]:
        syllabus, rng = self._syllabus, self._rng
        wakes, count = syllabus.wake_count, len(syllabus.words)
        commands = _COMMAND_TAKES * (count > wakes)
        wake_takes = min(_WAKE_TAKES, 4 + 4 * wakes) if commands else _WAKE_TAKES
        words = np.r_[
            rng.integers(wakes, size=wake_takes), rng.integers(wakes, count, commands)
        ].astype(np.int64)
        leaders = syllabus.draw_takes(rng.integers(wakes, size=len(words)), rng)[:, 1]
        led = (words >= wakes) & (rng.random(len(words)) < _COMMANDS_AFTER_A_WAKE)
        bodies = replace(Bodies.whole(syllabus.draw_takes(words, rng), rng), led_by=leaders * led)
        spared = syllabus.contained[words]
        spared[:, wakes:] = False
        return bodies, spared, words

    def draw(self) -> Lesson:
        """Takes come last, so that no path from one runs on into a window to reject."""
        (real, made_up), takes = (self._real_rejects(), self._made_up_rejects()), self._takes()
        bodies = Bodies.joined(real[0], made_up[0], takes[0])
        labels = np.r_[np.full(len(real[1]) + len(made_up[1]), REJECT), takes[2]]
        return Lesson(self._mixer.mix(bodies), labels, np.r_[real[1], made_up[1], takes[1]])
