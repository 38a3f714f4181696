"""The C engine, for whole clips and for streams."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from popword._native import ffi, lib
from popword.audio.reading import RawFormat, as_samples, open_audio
from popword.errors import PopwordError
from popword.files import PathLike
from popword.rom.format import FRAME_SAMPLES, PATTERN, SAMPLE_RATE, Bits, Rom, RomLike, as_rom
from popword.rom.names import spelled_as

DEFAULT_SENSITIVITY: int = lib.POPWORD_DEFAULT_SENSITIVITY
MAX_SENSITIVITY: int = lib.POPWORD_MAX_SENSITIVITY
FRAME_RATE = SAMPLE_RATE // FRAME_SAMPLES


@dataclass(frozen=True)
class Utterance:
    """One sound that the endpointer found. Times are in seconds; `word` is None if rejected."""

    start: float
    end: float
    word: str | None
    nearest: str | None
    distance: int | None
    runner_up: str | None
    runner_up_distance: int | None
    threshold: int
    level: int
    floor: int
    clipped_frames: int
    pattern: np.void = field(repr=False, compare=False)
    bits: Bits = field(repr=False, compare=False)


@dataclass(frozen=True)
class Meter:
    """The input as the engine sees it. `level` and `floor` are band energies, low bands first."""

    peak: int
    clipped_frames: int
    level: tuple[int, int]
    floor: tuple[int, int]


def best_of(utterances: Iterable[Utterance]) -> Utterance | None:
    """A clip's answer: its utterance of least distance."""
    matched = [each for each in utterances if each.distance is not None]
    return min(matched, key=lambda each: each.distance or 0, default=None)


def loudest(utterances: Iterable[Utterance]) -> Utterance | None:
    return max(utterances, key=lambda each: each.level, default=None)


class Recognizer:
    """One engine. `feed` and `flush` run a stream; `recognize` leaves that stream alone."""

    def __init__(self, rom: RomLike, sensitivity: int = DEFAULT_SENSITIVITY) -> None:
        self._rom = as_rom(rom)
        self._lock = threading.RLock()
        self._state = ffi.new("popword_engine *")
        lib.popword_init(self._state, self._rom.view)
        self.sensitivity = sensitivity
        self._frames_heard = 0

    @property
    def rom(self) -> Rom:
        return self._rom

    @property
    def sensitivity(self) -> int:
        """0 to 100. Every threshold is scaled by 50% + sensitivity, so higher accepts more."""
        return int(self._state.sensitivity)

    @sensitivity.setter
    def sensitivity(self, value: int) -> None:
        if value not in range(MAX_SENSITIVITY + 1):
            raise PopwordError(f"sensitivity is a whole number from 0 to {MAX_SENSITIVITY}")
        with self._lock:
            lib.popword_set_sensitivity(self._state, int(value))

    @property
    def words(self) -> list[str]:
        """The ROM's words, and then any enrolled ones."""
        with self._lock:
            return list(filter(None, map(self._name, range(lib.POPWORD_MAX_WORDS))))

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
    def meter(self) -> Meter:
        with self._lock:
            meter = ffi.new("popword_meter *")
            lib.popword_read_meter(self._state, meter)
        return Meter(meter.peak, meter.clipped_frames, tuple(meter.level), tuple(meter.floor))

    def feed(self, audio: ArrayLike) -> list[Utterance]:
        """Take any amount of 16 kHz audio, and return the utterances that ended in it."""
        samples = as_samples(audio)
        found = []
        with self._lock:
            start = ffi.from_buffer("int16_t[]", samples)
            used = 0
            while used < len(samples):
                before = self._state.endpointer.frame
                used += lib.popword_listen(self._state, start + used, len(samples) - used)
                self._frames_heard += (self._state.endpointer.frame - before) % 2**32
                found += self._decide(self._state.endpointer.frame)
        return found

    def flush(self) -> list[Utterance]:
        """End the stream, and return the utterance in progress, if any. Times restart at 0."""
        with self._lock:
            counter = self._state.endpointer.frame
            lib.popword_flush(self._state)
            found = self._decide(counter)
            self._frames_heard = 0
        return found

    def stream(self, blocks: Iterable[ArrayLike]) -> Iterator[Utterance]:
        """`feed` each block, then `flush`."""
        for block in blocks:
            yield from self.feed(block)
        yield from self.flush()

    def recognize(self, audio: ArrayLike) -> list[Utterance]:
        """The utterances of one clip."""
        return list(self.fork().stream([audio]))

    def recognize_file(
        self, path: PathLike, raw: RawFormat | None = None, channel: int | None = None
    ) -> Iterator[Utterance]:
        """The utterances of a file of any length, or of standard input for "-"."""
        with open_audio(path, raw, channel) as source:
            yield from self.fork().stream(source.blocks)

    def fork(self) -> "Recognizer":
        """A recognizer with the same settings, at the start of a stream of its own."""
        with self._lock:
            fork = self._blank()
            lib.popword_fork(fork._state, self._state)
        return fork

    def _blank(self) -> "Recognizer":
        return Recognizer(self._rom)

    def _name(self, word: int) -> str | None:
        name = lib.popword_word_name(self._state, word)
        return ffi.string(name).decode(errors="replace") if name else None

    def _decide(self, counter: int) -> list[Utterance]:
        """`counter` is the engine's frame count now; it wraps, and ours does not."""
        if not lib.popword_deciding(self._state):
            return []
        result = ffi.new("popword_result *")
        lib.popword_decide(self._state, result)
        start, end = (
            self._frames_heard - (counter - at) % 2**32 for at in (result.start, result.end)
        )
        nearest, runner_up = self._name(result.nearest), self._name(result.runner_up)
        heard = self._state.utterance
        utterance = Utterance(
            start=start / FRAME_RATE,
            end=end / FRAME_RATE,
            word=nearest if result.word == result.nearest else None,
            nearest=nearest,
            distance=None if nearest is None else result.distance,
            runner_up=runner_up,
            runner_up_distance=None if runner_up is None else result.runner_up_distance,
            threshold=result.threshold,
            level=heard.level,
            floor=heard.floor,
            clipped_frames=heard.clipped_frames,
            pattern=np.frombuffer(ffi.buffer(ffi.addressof(heard, "pattern"))[:], PATTERN)[0],
            bits=np.frombuffer(ffi.buffer(self._state.zones.bits)[:], np.uint16),
        )
        return [utterance]
