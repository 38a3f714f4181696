"""Candidates that the engine's own search finds, labelled for the verifier to learn from.

They come in lots. Each has some hours of scenes, with phrases that are typed and that are enrolled.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from popword._native import ffi, lib

from popword import Enroller, Recognizer
from popword.building.streaming import recorded
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.typed import phrase_of, states_of
from popword.rom.format import SPOT_FRAME_RATE
from popword.rom.phrases import EVEN_DISTANCE, STEPS_A_NAT, Phrase
from popword.runtime.examining import ROW_INPUTS, Examiner, Findings, best_apart
from popword.runtime.replaying import Rows, bytes_of
from popword.text.features import (
    ENDS_WORD,
    PHONE_MASK,
    SILENCE,
    Codes,
)
from tools.encoder.features import Floats, replacing
from tools.encoder.scenes import Scene, Stage, encoded
from tools.encoder.spoken import NO_SOUND, Indices, Words
from tools.encoder.texts import Editor, Truth, edits, phrase_length

# For wake phrases, and for commands.
_TYPED, _ENROLLED, _MINED = (2000, 1100), (260, 130), (330, 420)
_CROWDED_SHARE = 0.3, 0
_RECORDED_SHARE = 0.2
_TALKS, _PARTS, _PREFACED = 260, 700, 800
_MOST_KEPT = 14  # of one phrase's false candidates, in the mean
_WARM_UP = 44  # frames of a scene that are not worth searching
_LEAST_OVERLAP = 0.7
# Places in a summary, and values there.
_IS_COMMAND, _NOISE_LEVEL, _UNDER_WAKE, _AFTER_WAKE, _LEVEL_AFTER = 0, 5, 6, 7, 17
_EQUAL_LEVEL, _FAINT_LEVEL, _YES = 96, 27, 64


_MINED_SECONDS = {Truth.TALK: (3000, 180), Truth.OTHER_PHRASE: (3000, 180)}


@dataclass(frozen=True)
class Examples:
    """`rows` has those of each one's `sounds`. A mined one stands for `weights` candidates."""

    summaries: NDArray[np.uint8]
    rows: NDArray[np.uint8]
    sounds: Indices
    truths: Indices
    weights: Floats

    @property
    def in_quiet(self) -> NDArray[np.bool_]:
        return np.less(self.summaries[:, [_NOISE_LEVEL, _LEVEL_AFTER]].max(axis=1), _FAINT_LEVEL)

    def follow_wakes(self, woken: NDArray[np.bool_], steps: NDArray[np.floating]) -> None:
        """As if those had come after a wake phrase that was so many steps louder."""
        self.summaries[woken, _UNDER_WAKE] = _EQUAL_LEVEL + 2 * np.rint(steps[woken].clip(-48, 24))
        self.summaries[woken, _AFTER_WAKE] = _YES

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Examples":
        with np.load(path) as file:
            return cls(**file)

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


def steps_under_a_wake(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Most of what is said to a device is about as loud as its wake phrase was."""
    return rng.normal(0, np.where(rng.random(count) < 0.15, 9, 3.5))


@dataclass(frozen=True)
class _Wanted:
    """A phrase, its sounds, and the numbers of the scenes in which it is said."""

    phrase: Phrase
    words: Words
    codes: Codes
    wake: bool
    scenes: range


class Lot:
    """The encoder's present verifier tells which false candidates are hard. `size` is up to 1."""

    def __init__(self, stage: Stage, encoder: Encoder, seed: int, size: float) -> None:
        self._stage, self._speech, self._encoder = stage, stage.speech, encoder
        self._recognizer, self._size = Recognizer(encoder.rom), size
        self._rng, self._scenes = np.random.default_rng([2, seed]), list[Scene]()
        self._found = list[Examples]()
        self._lag = encoder.rom.spotting.lag
        self._editor = Editor(stage.speech, encoder, self._rng)
        talk = encoded(self._recognizer, [stage.talk(self._rng) for _ in range(6)])
        self._scorer = recorded.Scorer(encoder.text, talk)

    def _count(self, usual: int) -> range:
        return range(max(round(usual * self._size), 1))

    def _staged(
        self, takes: Sequence[Words], wake: bool, kept: tuple[float, float] = (0, 1)
    ) -> range:
        self._scenes += (
            self._stage.phrase(w, self._rng, _CROWDED_SHARE[not wake], kept) for w in takes
        )
        return range(len(self._scenes) - len(takes), len(self._scenes))

    def _part(self) -> tuple[float, float]:
        share = self._rng.uniform(0.4, 0.68)
        return (0, share) if self._rng.random() < 0.5 else (1 - share, 1)

    def _phrase(self, codes: Codes, wake: bool) -> Phrase:
        """Some are like those from recordings: even steps through mean frames, a few odd ones."""
        if self._rng.random() > _RECORDED_SHARE or len(codes) > 16:
            return phrase_of(self._encoder.text, codes, 0, wake)
        states = states_of(self._encoder.text, codes, wake)
        ends, count = np.sqrt(states.frames).cumsum(), round(len(codes) * self._rng.uniform(2.4, 4))
        means = recorded.scaled(
            states.typical[ends.searchsorted((np.arange(count) + 0.5) / count * ends[-1])]
        )
        odd = self._rng.random((count, 1)) < self._rng.uniform(-0.1, 0.3)
        means[:, :-1] += self._rng.normal(0, np.where(odd, 0.8, 0.15), means[:, :-1].shape)
        return recorded.phrase_of(self._scorer.template(means), 0)

    def _typed(self, wake: bool, kept: tuple[float, float] = (0, 1)) -> _Wanted:
        words = self._speech.phrase(phrase_length(wake, self._rng), self._rng)
        if not wake and kept == (0, 1) and self._rng.random() < 0.25:
            words = self._speech.single_word(self._rng)
        codes = self._speech.sounds_of(words)
        phrase = self._phrase(codes, wake)
        return _Wanted(phrase, words, codes, wake, self._staged([words], wake, kept))

    def _enrolled(self, enroller: Enroller, wake: bool) -> _Wanted | None:
        """From some of the times that words were said, to be heard at the others."""
        said = self._speech.repeats(*((5, 16) if wake else (3, 10)), self._rng)
        used = max(len(said) - 2, 1)
        count = lib.POPWORD_SPOT_WAKE_TAKES if wake else self._rng.choice([1, 3, 3])
        takes = [self._stage.take(said[at % used], self._rng) for at in range(count)]
        lib.popword_enrolment_remove(
            ffi.addressof(enroller.spotter, "engine"), lib.POPWORD_ALL_WORDS
        )
        for take, rows in zip(takes, encoded(self._recognizer, takes), strict=True):
            own = rows[take.span[0] + self._lag : take.span[1] + self._lag]
            lib.popword_spot_take_rows(enroller.spotter, bytes_of(enroller.spotter, own), len(own))
            enrol = lib.popword_spot_enrol_wake if wake else lib.popword_spot_enrol
            if enrol(enroller.spotter, b"own"):
                return None
        heard = self._staged((said[used:] * 3)[:3], wake)
        return _Wanted(
            enroller.enrolled_phrases()[0][2],
            said[-1],
            self._speech.sounds_of(said[0]),
            wake,
            heard,
        )

    def _keep(
        self,
        examiner: Examiner,
        rows: Rows,
        found: Findings,
        truth: Truth,
        weights: Floats | float = 1,
    ) -> None:
        summaries, numbers = examiner.measure(rows, found)
        count, sounds, _ = numbers.shape
        own = summaries.copy(), numbers[..., :ROW_INPUTS].reshape(-1, ROW_INPUTS).copy()
        lengths, truths = np.full(count, sounds), np.full(count, truth)
        self._found.append(Examples(*own, lengths, truths, np.full(count, weights, np.float32)))

    def _in_scene(self, phrase: Phrase, wake: bool, at: int, rows: Rows, truth: Truth) -> None:
        examiner, (first, end) = Examiner(self._recognizer, phrase, wake), self._scenes[at].span
        found = examiner.findings(rows)
        ends = found["end"].astype(int) - self._lag
        starts = ends - found["frames"]
        if truth in (Truth.SAID, Truth.ACCENTED):
            found = found[ends.clip(max=end) - starts.clip(first) >= _LEAST_OVERLAP * (end - first)]
            found = found[np.argsort(-found["evidence"])[:1]]
        else:
            found = found[(ends > first) & (starts < end)]
            found = found[np.argsort(found["distance"])[:1]]
        if len(found):
            self._keep(examiner, rows, found, truth)

    def _prefaced(self, said: _Wanted, rows: Rows) -> None:
        first = np.argmax(said.codes & ENDS_WORD) + 1
        if min(first, len(said.codes) - first) >= 2:
            command = self._phrase(said.codes[first:], False)
            self._in_scene(command, False, said.scenes[0], rows, Truth.PREFACED)

    def _mine(self, wanted: _Wanted, rows: Rows, sounds: Indices, truth: Truth) -> None:
        """Hard candidates are kept more often, and each is weighted for those that are not."""
        frames = _MINED_SECONDS[truth][not wanted.wake] * SPOT_FRAME_RATE
        first = self._rng.integers(max(len(rows) - frames, 1))
        rows, sounds = rows[first : first + frames], sounds[first : first + frames]
        examiner = Examiner(self._recognizer, wanted.phrase, wanted.wake)
        found = examiner.findings(rows)
        if not len(found):
            return
        found = best_apart(found)
        logits = (EVEN_DISTANCE - found["distance"].astype(float)) / STEPS_A_NAT
        hardness = np.exp(logits.clip(-9, 0) * 0.7)
        chances = (hardness * min(_MOST_KEPT / hardness.sum(), 8)).clip(0, 1)
        kept, phones = (
            np.flatnonzero(self._rng.random(len(found)) < chances),
            wanted.codes & PHONE_MASK,
        )

        def is_false(finding: np.void) -> bool:
            """A command that is only a word of a sentence is false too."""
            end = int(finding["end"]) - self._lag
            own = np.unique(sounds[max(end - int(finding["frames"]) - 4, 0) : end + 4])
            heard = self._speech.codes[own[own != NO_SOUND]]
            heard = heard[heard != SILENCE] & PHONE_MASK
            if wanted.wake:
                return edits(phones, heard) > len(phones) // 6
            return edits(phones, heard) > len(phones) // 6 or len(heard) > len(phones) + 1

        kept = kept[[is_false(each) for each in found[kept]]] if len(kept) else kept
        self._keep(examiner, rows, found[kept], truth, 1 / chances[kept])

    def _after_wakes(self, examples: Examples) -> None:
        """Most talk is fainter than the wake phrase."""
        count = len(examples.truths)
        alike = steps_under_a_wake(count, self._rng)
        fainter = (examples.truths == Truth.TALK) & (self._rng.random(count) < 0.7)
        steps = np.where(fainter, self._rng.uniform(0, 32, count), alike)
        woken = (examples.summaries[:, _IS_COMMAND] > 0) & (self._rng.random(count) < 0.6)
        examples.follow_wakes(woken, steps)

    def examples(self) -> Examples:
        rng, enroller, kinds = self._rng, Enroller(self._encoder.rom), (True, False)
        typed = [[self._typed(wake) for _ in self._count(_TYPED[not wake])] for wake in kinds]
        tried = [
            [self._enrolled(enroller, wake) for _ in self._count(_ENROLLED[not wake])]
            for wake in kinds
        ]
        enrolled = [[each for each in own if each] for own in tried]
        parts = [self._typed(at % 8 > 0, self._part()) for at in self._count(_PARTS)]
        for each in enrolled[0]:
            parts.append(replace(each, scenes=self._staged([each.words], True, self._part())))
        whole = len(self._scenes)
        self._scenes += (self._stage.talk(rng) for _ in self._count(_TALKS))
        heard = encoded(self._recognizer, self._scenes)
        for each in *typed[0], *typed[1], *enrolled[0], *enrolled[1]:
            for at in each.scenes:
                self._in_scene(each.phrase, each.wake, at, heard[at], Truth.SAID)
        for each in parts:
            self._in_scene(
                each.phrase, each.wake, each.scenes[0], heard[each.scenes[0]], Truth.PART
            )
        for each in *typed[0], *typed[1]:
            at, edited = each.scenes[0], [(self._editor.accented(each.codes), Truth.ACCENTED)]
            if near := self._editor.near(each.codes, each.wake):
                edited.append(near)
            for codes, truth in edited:
                self._in_scene(self._phrase(codes, each.wake), each.wake, at, heard[at], truth)
        for each in typed[0][: len(self._count(_PREFACED))]:
            self._prefaced(each, heard[each.scenes[0]])
        phrases = [each.scenes[0] for each in (*typed[0][: len(typed[0]) // 2], *typed[1])]
        for truth, own in (Truth.TALK, range(whole, len(heard))), (Truth.OTHER_PHRASE, phrases):
            order = rng.permutation(own)
            rows = np.concatenate([heard[at][_WARM_UP:] for at in order])
            sounds = np.concatenate([self._scenes[at].sounds[2 * _WARM_UP :: 2] for at in order])
            for texts, takes, count in zip(
                typed, enrolled, map(len, map(self._count, _MINED)), strict=True
            ):
                for each in *texts[-count:], *takes[: count // 3]:
                    self._mine(each, rows, sounds, truth)
        self._after_wakes(examples := Examples.joined(self._found))
        return examples
