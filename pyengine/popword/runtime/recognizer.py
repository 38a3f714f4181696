"""The C engine, for whole clips and for streams."""

import math
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from popword._native import ffi, lib
from popword.audio.reading import RawFormat, Samples, as_samples, open_audio
from popword.errors import AudioError, PopwordError
from popword.files import PathLike
from popword.rom.format import (
    ALWAYS_OPEN,
    FRAME_SAMPLES,
    FRAMES,
    PATTERN,
    SAMPLE_RATE,
    SPOT_FRAME_RATE,
    Bits,
)
from popword.rom.image import IsolatedRom, Rom, RomLike, StreamingRom, as_rom
from popword.rom.names import spelled_as
from popword.rom.tuning import NEEDS_WAKE_PHRASES, checked_sensitivity
from popword.runtime.drops import CAUSES, NO_SPEECH, TOO_LONG, Drops
from popword.runtime.engines import engine_for
from popword.runtime.faintness import Faintness
from popword.runtime.sentences import SentenceWord, missed_words_of, slots_of, transcript, words_of

DEFAULT_SENSITIVITY: int = lib.POPWORD_DEFAULT_SENSITIVITY
MAX_SENSITIVITY: int = lib.POPWORD_MAX_SENSITIVITY
FRAME_RATE = SAMPLE_RATE // FRAME_SAMPLES
_LONGEST_OPEN_SECONDS = 1200
_LEAST_CAPACITY = 20  # of an enrolment
_SPOTTED_A_CALL = 60 * SAMPLE_RATE  # so that Ctrl-C gets through
_DECODED_A_CALL = 40 * FRAME_SAMPLES  # the engine remembers one refusal, and two lie farther apart
_MOST_REFUSALS = 100
_SAMPLES_A_CALL = 26 * FRAME_SAMPLES  # the engine remembers one drop, and two lie farther apart


@dataclass(frozen=True)
class Utterance:
    """A sound between pauses, or a spotted word. Times are in seconds; `word` is None if rejected.

    A spotted word has no runner-up, and zeros from `level` on. For a sentence, `word` is its
    intent, and it has `slots` and its own `words`. If it was refused, `failed` is the place among
    those of the one that was most to blame.
    """

    start: float
    end: float
    word: str | None
    nearest: str | None
    distance: int | None
    runner_up: str | None
    runner_up_distance: int | None
    threshold: int
    level: int = 0
    floor: int = 0
    clipped_frames: int = 0
    pattern: np.void = field(
        default_factory=lambda: np.zeros(1, PATTERN)[0], repr=False, compare=False
    )
    bits: Bits = field(
        default_factory=lambda: np.zeros(FRAMES, np.uint16), repr=False, compare=False
    )
    in_babble: bool = field(default=False, repr=False, compare=False)
    pace: int = field(default=0, repr=False, compare=False)
    directions: bytes = field(default=b"", repr=False, compare=False)
    slots: Mapping[str, Any] = field(default_factory=dict, hash=False)
    words: tuple[SentenceWord, ...] = field(default=(), repr=False)
    failed: int | None = field(default=None, repr=False)

    @property
    def text(self) -> str | None:
        """A sentence as it was said, or else the word."""
        return transcript(each.text for each in self.words) or self.word

    @property
    def refusal(self) -> str | None:
        """Why a sentence was refused, in words."""
        if self.failed is None:
            return None
        first, last = self.failed == 0, self.failed == len(self.words) - 1
        where = "around" if first and last else "after" if last else "before"
        word = next((each.text for each in self.words[self.failed :] if each.text), "")
        return f'nearest is "{self.text}", which failed at "{word}" or at what came {where} it'


@dataclass(frozen=True)
class Meter:
    """The input as the engine sees it. `level` and `floor` are band energies, low bands first."""

    peak: int
    clipped_frames: int
    level: tuple[int, int]
    floor: tuple[int, int]


def best_of(utterances: Iterable[Utterance]) -> Utterance | None:
    """A clip's answer: its utterance of least distance, or None if it has none.

    Args:
        utterances: Those of one clip, as `Recognizer.recognize` gives them.
    """
    matched = [each for each in utterances if each.distance is not None]
    return min(matched, key=lambda each: each.distance or 0, default=None)


def longest(utterances: Iterable[Utterance]) -> Utterance | None:
    return max(utterances, key=lambda each: each.end - each.start, default=None)


def loudest(utterances: Iterable[Utterance]) -> Utterance | None:
    return max(utterances, key=lambda each: each.level, default=None)


def loudest_take(utterances: Iterable[Utterance], dropped: Drops) -> Utterance:
    """Raises AudioError with the cause if there is none, or only a part of a sound too long."""
    if not (take := loudest(utterances)) or dropped.counts[TOO_LONG]:
        raise AudioError(str(dropped) or NO_SPEECH)
    return take


def in_frames(samples: Samples) -> Iterator[Samples]:
    return (samples[at : at + FRAME_SAMPLES] for at in range(0, len(samples), FRAME_SAMPLES))


def with_last_pause(samples: Samples) -> Samples:
    """A spotter keeps a take only after a pause, which a clip may have been cut before."""
    return np.pad(samples, (0, SAMPLE_RATE // 2), "edge") if len(samples) else samples


class Recognizer:
    """One engine. `feed` and `flush` run a stream; `recognize` leaves that stream alone.

    `dropped` tells of the sounds in its streams that gave no utterance, and `faintness` whether
    they were too quiet for a spotter. `refusals` has the last 100 sentences that it refused.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        sensitivity: From 0 to 100. Higher accepts more, and 50 is as built.
    """

    def __init__(self, rom: RomLike, sensitivity: int = DEFAULT_SENSITIVITY) -> None:
        self._rom = as_rom(rom)
        self._lock = threading.RLock()
        self._engine = engine_for(self._rom)
        self._state = self._engine.state
        self.sensitivity = sensitivity
        self._frames_heard = self._drops_noted = 0
        self._commands_asked: bool | None = None  # by a call since the last audio
        self.refusals = deque[Utterance](maxlen=_MOST_REFUSALS)
        self._last_miss: Utterance | None = None
        self.dropped, self.faintness = Drops(), Faintness(self._rom)

    @property
    def rom(self) -> Rom:
        return self._rom

    @property
    def sensitivity(self) -> int:
        """0 to 100. Every threshold is scaled by 50% + sensitivity, so higher accepts more."""
        return int(self._state.sensitivity)

    @sensitivity.setter
    def sensitivity(self, value: int) -> None:
        with self._lock:
            lib.popword_set_sensitivity(self._state, checked_sensitivity(value))

    @property
    def spotter(self) -> Any:
        """The engine's `popword_spotter *`, to read and not to change."""
        if self._engine.spotter is None:
            raise PopwordError(NEEDS_WAKE_PHRASES)
        return self._engine.spotter

    @property
    def sensitivities(self) -> dict[str, int]:
        """Each word's own, where the ROM has wake phrases."""
        with self._lock:
            words = self.words if self._rom.spots else []
            return {
                word: self.spotter.decision.sensitivities[self.word_index(word)] for word in words
            }

    def set_sensitivity(self, word: str, value: int) -> None:
        """One word's own. `sensitivity` moves it by as much as that differs from 50."""
        with self._lock:
            lib.popword_spot_set_sensitivity(
                self.spotter, self.word_index(word), checked_sensitivity(value)
            )

    def open_commands(self) -> None:
        """As a wake phrase does. Until more audio is fed, a fork starts with them open too."""
        self._switch_commands(True)

    def close_commands(self) -> None:
        self._switch_commands(False)

    def _switch_commands(self, opened: bool) -> None:
        with self._lock:
            (lib.popword_spot_open_commands if opened else lib.popword_spot_close_commands)(
                self.spotter
            )
            self._commands_asked = opened

    @property
    def open_seconds(self) -> float:
        """How long the commands stay open. With `math.inf` they do until they are closed."""
        frames = self.spotter.decision.opening_frames
        return math.inf if frames == ALWAYS_OPEN else frames / SPOT_FRAME_RATE

    @open_seconds.setter
    def open_seconds(self, seconds: float) -> None:
        if not (seconds == math.inf or 0 <= seconds <= _LONGEST_OPEN_SECONDS):
            raise PopwordError(
                f"commands stay open for 0 to {_LONGEST_OPEN_SECONDS} s, or math.inf"
            )
        with self._lock:
            frames = round(min(seconds * SPOT_FRAME_RATE, ALWAYS_OPEN))
            lib.popword_spot_set_open_frames(self.spotter, frames)

    @property
    def commands_open(self) -> bool:
        return not self._rom.spots or bool(lib.popword_spot_commands_open(self.spotter))

    @property
    def words(self) -> list[str]:
        """The ROM's words, and then any enrolled ones."""
        with self._lock:
            return list(filter(None, map(self._name, range(lib.POPWORD_MAX_WORDS))))

    @property
    def wake_phrases(self) -> list[str]:
        """The ROM's, and then any enrolled ones."""
        with self._lock:
            words = self.words if self._rom.spots else []
            return [w for w in words if lib.popword_spot_is_wake(self.spotter, self.word_index(w))]

    def word_index(self, word: str) -> int:
        with self._lock:
            name = spelled_as(word, self.words).encode()
            index = int(lib.popword_find_word(self._state, name))
        if index == lib.POPWORD_NO_WORD:
            raise PopwordError(f"there is no word {word!r}")
        return index

    def set_active(self, words: Iterable[str] | None) -> None:
        """Compare with these words only, or with all for None."""
        with self._lock:
            named = [words] if isinstance(words, str) else words or ()
            indices = [self.word_index(word) for word in named]
            lib.popword_set_active(self._state, lib.POPWORD_ALL_WORDS, words is None)
            for index in indices:
                lib.popword_set_active(self._state, index, True)

    @property
    def inactive(self) -> list[int]:
        """The numbers of the words that are switched off."""
        mask = int.from_bytes(ffi.buffer(self._state.inactive), "little")
        return [word for word in range(lib.POPWORD_MAX_WORDS) if mask >> word & 1]

    @property
    def last_frame(self) -> tuple[list[int], list[int], int]:
        """The band energies, the two noise floors and the endpointer's phase."""
        ends = self._state.endpointer
        return list(self._state.filterbank.energy), list(ends.floor), ends.phase

    @property
    def last_miss(self) -> Utterance | None:
        """The last word or sentence that a spotter's verifier refused, if any."""
        return self._last_miss

    @property
    def meter(self) -> Meter:
        with self._lock:
            meter = ffi.new("popword_meter *")
            lib.popword_read_meter(self._state, meter)
        return Meter(meter.peak, meter.clipped_frames, tuple(meter.level), tuple(meter.floor))

    def feed(self, audio: ArrayLike) -> list[Utterance]:
        """Take any amount of 16 kHz audio, and return the utterances that ended in it."""
        samples, result, found = as_samples(audio), ffi.new("popword_result *"), []
        with self._lock:
            self.faintness.hear(samples)
            buffer = ffi.from_buffer("int16_t[]", samples)
            cursor, count = ffi.new("int16_t **", buffer), ffi.new("size_t *")
            ends, self._commands_asked = self._state.endpointer, None
            step = _SPOTTED_A_CALL if self._rom.spots else _SAMPLES_A_CALL
            step = _DECODED_A_CALL if self._rom.grammar else step
            for at in range(0, len(samples), step):
                count[0] = min(len(samples) - at, step)
                while count[0]:
                    before = ends.frame
                    heard = self._engine.hear(cursor, count, result)
                    self._frames_heard += (ends.frame - before) % 2**32
                    if heard:
                        found.append(self._utterance(result, ends.frame))
                    self._note_miss(ends.frame)
                self._note_drop(ends.frame)
        return found

    def flush(self) -> list[Utterance]:
        """End the stream, and return the utterance in progress, if any. Times restart at 0."""
        result = ffi.new("popword_result *")
        with self._lock:
            last_frame = self._state.endpointer.frame
            found = [self._utterance(result, counter) for counter in self._engine.flush(result)]
            self._note_drop(last_frame)
            self._note_miss(last_frame)
            self._frames_heard, self._commands_asked = 0, None
        return found

    def stream(self, blocks: Iterable[ArrayLike]) -> Iterator[Utterance]:
        """`feed` each block, then `flush`."""
        for block in blocks:
            yield from self.feed(block)
        yield from self.flush()

    def recognize(self, audio: ArrayLike) -> list[Utterance]:
        """The utterances of one clip."""
        return list(self.fork().stream([audio]))

    def sounds(self, audio: ArrayLike) -> tuple[list[Utterance], Drops]:
        """A clip's sounds between pauses, which can be enrolled, and those that were dropped."""
        fork, found, samples = self.fork(), [], as_samples(audio)
        if not self._rom.spots:
            return list(fork.stream([samples])), fork.dropped
        spotter = fork.spotter
        if isinstance(self._rom, StreamingRom):
            _alive = spotter.take.directions or fork._engine.attach(_LEAST_CAPACITY)
            fork.open_commands()
        for block in in_frames(with_last_pause(samples)):
            takes = spotter.takes
            fork.feed(block)
            if spotter.takes != takes:
                heard = fork._state.utterance
                times = heard.start / FRAME_RATE, heard.end / FRAME_RATE
                take, name = spotter.take, fork._name(spotter.take.word)
                sound = Utterance(*times, None, name, None, None, None, 0)
                size = take.rows * spotter.encoder.outputs
                rows = ffi.buffer(take.directions, size)[:] if take.directions else b""
                kept = {"level": take.level, "pace": take.pace, "directions": rows}
                found.append(replace(fork._measured(sound), **kept))
        if found:
            return found, fork.dropped
        return [], Recognizer(IsolatedRom(self._rom.bands, self._rom.settings)).sounds(samples)[1]

    def recognize_file(
        self, path: PathLike, raw: RawFormat | None = None, channel: int | None = None
    ) -> Iterator[Utterance]:
        """The utterances of a recording of any length, in constant memory.

        Args:
            path: The file, or "-" for standard input.
            raw: How to read PCM that has no header.
            channel: The one channel to read, counted from 1. Without it, the live ones are mixed.
        """
        with open_audio(path, raw, channel) as source:
            yield from self.fork().stream(source.blocks)

    def fork(self) -> "Recognizer":
        """A recognizer with the same settings, at the start of a stream of its own."""
        with self._lock:
            fork = self._blank()
            fork._engine.take_over(self._engine)
            if self._commands_asked is not None:
                fork._switch_commands(self._commands_asked)
        return fork

    def _blank(self) -> "Recognizer":
        return Recognizer(self._rom)

    def _name(self, word: int) -> str | None:
        name = lib.popword_word_name(self._state, word)
        return ffi.string(name).decode(errors="replace") if name else None

    def _frame_of(self, at: int, counter: int) -> int:
        """`counter` is the engine's frame count now; it wraps, and ours does not."""
        return self._frames_heard - (counter - at + 2**31) % 2**32 + 2**31

    def _note_drop(self, counter: int) -> None:
        last = self._state.utterance.dropped
        if last.count != self._drops_noted and self._engine.spotter is None:
            self._drops_noted = last.count
            self.dropped.add(CAUSES[last.cause], self._frame_of(last.start, counter) / FRAME_RATE)

    def _note_miss(self, counter: int) -> None:
        if not self._rom.spots or (missed := self.spotter.missed).nearest == lib.POPWORD_NO_WORD:
            return
        start, end = (self._frame_of(at, counter) for at in (missed.start, missed.end))
        words, failed = missed_words_of(self.spotter, start - missed.start)
        self._last_miss = replace(self.named(missed, start, end), words=words, failed=failed)
        missed.nearest = lib.POPWORD_NO_WORD
        if words:
            self.refusals.append(self._last_miss)

    def _utterance(self, result: Any, counter: int) -> Utterance:
        start, end = (self._frame_of(at, counter) for at in (result.start, result.end))
        utterance = self.named(result, start, end)
        if not self._rom.spots:
            return self._measured(utterance)
        return self.with_sentence(utterance, start - result.start)

    def with_sentence(self, utterance: Utterance, wrapped_frames: int = 0) -> Utterance:
        """With the slots and the words of the sentence that the spotter has just heard, if any."""
        if not self._rom.grammar:
            return utterance
        words = words_of(self.spotter, wrapped_frames)
        return replace(utterance, slots=slots_of(self.spotter), words=words)

    def named(self, result: Any, start: int, end: int) -> Utterance:
        """A `popword_result` with its words' names, at these frames."""
        nearest, runner_up = self._name(result.nearest), self._name(result.runner_up)
        return Utterance(
            start=start / FRAME_RATE,
            end=end / FRAME_RATE,
            word=nearest if result.word == result.nearest else None,
            nearest=nearest,
            distance=None if nearest is None else result.distance,
            runner_up=runner_up,
            runner_up_distance=None if runner_up is None else result.runner_up_distance,
            threshold=result.threshold,
        )

    def _measured(self, utterance: Utterance) -> Utterance:
        heard = self._state.utterance
        return replace(
            utterance,
            level=heard.level,
            floor=heard.floor,
            clipped_frames=heard.clipped_frames,
            in_babble=bool(heard.din),
            pattern=np.frombuffer(ffi.buffer(ffi.addressof(heard, "pattern"))[:], PATTERN)[0],
            bits=np.frombuffer(ffi.buffer(self._state.zones.bits)[:], np.uint16),
        )
