"""A device that runs the reference protocol, wherever it is."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np
import serial
from numpy.typing import ArrayLike

from popword._native import lib
from popword.audio.reading import Samples, as_samples
from popword.errors import DeviceError
from popword.hil.link import DeviceReset, Link, Request
from popword.rom.format import FRAMES, PATTERN
from popword.rom.image import Rom, StreamingRom
from popword.runtime.enroller import REFUSALS, TakeRefused, encode_name
from popword.runtime.recognizer import FRAME_RATE, Utterance, with_last_pause
from popword.runtime.sentences import SentenceWord
from popword.runtime.tracing import FRAME, Trace, spot_frame

Result = TypeVar("Result")

_UTTERANCE = struct.Struct(f"<4IB{PATTERN.itemsize}s{2 * FRAMES}s3H3BI")
_WORD = struct.Struct("<2I2HB")
_EVENT_BYTES = {
    b"F": FRAME.itemsize,
    b"U": _UTTERANCE.size,
    b"W": _WORD.size,
    b"T": 4,
}
_HELLO = struct.Struct("<BH3I")
_PROTOCOL_VERSION = 1
_RESTARTS = 3
_REQUESTS_A_READING = 10  # of the costs, before a board's sum of ticks can wrap
_REFUSALS = {
    lib.POPWORD_ERROR_VERSION: "as its firmware is too old for that format",
    lib.POPWORD_ERROR_FULL: "as it has too little memory for this encoder and these words",
}


@dataclass(frozen=True)
class Costs:
    """What one clip took, in the board's ticks. A board without a counter reports zeros."""

    listening: int = 0
    longest_listen: int = 0
    longest_step: int = 0
    stack_bytes: int = 0
    deciding: tuple[int, ...] = ()


@dataclass
class _Events:
    """`takes` has the level of each sound that could have been enrolled."""

    takes: list[int] = field(default_factory=list)
    spot_frames: bytearray = field(default_factory=bytearray)
    frames: bytearray = field(default_factory=bytearray)
    utterances: list[Utterance] = field(default_factory=list)
    deciding: list[int] = field(default_factory=list)


class Device:
    """Loads `rom`. After a reset it loads it again, repeats what was set, and redoes the clip."""

    def __init__(self, port: serial.Serial, rom: Rom, timeout: float = 2) -> None:
        self.link = Link(port, timeout)
        self.rom, self._spot_frame = rom, spot_frame(rom)
        self._event_bytes = _EVENT_BYTES | {b"S": self._spot_frame.itemsize}
        self.restarts = 0
        self._history: list[Callable[[], object]] = []
        self._ready = False
        self._attempt(lambda: None)

    def trace(self, audio: ArrayLike, open_commands: bool = False) -> tuple[Trace, Costs]:
        return self._attempt(partial(self._trace, as_samples(audio), open_commands))

    def set_sensitivity(self, word: int, value: int) -> None:
        self._remember(partial(self.link.ask, Request.TUNE, bytes([word, value])))

    def configure(self, sensitivity: int, inactive: Iterable[int] = ()) -> None:
        mask = sum(1 << word for word in set(inactive)).to_bytes(32, "little")
        self._remember(partial(self.link.ask, Request.CONFIGURE, bytes([sensitivity]) + mask))

    def enrol(self, word: str, audio: ArrayLike, wake: bool = False) -> None:
        """Enrol the clip's loudest utterance, or raise TakeRefused."""
        request = Request.ENROL_WAKE if wake else Request.ENROL
        action = partial(self._enrol, request, encode_name(word), as_samples(audio))
        if status := self._remember(action):
            raise TakeRefused(REFUSALS.get(status, f"status {status}"))

    def remove(self, word: int) -> None:
        self._remember(partial(self.link.ask, Request.FORGET, bytes([word])))

    def _remember(self, action: Callable[[], Result]) -> Result:
        result = self._attempt(action)
        self._history.append(action)
        return result

    def _attempt(self, action: Callable[[], Result], restarts_left: int = _RESTARTS) -> Result:
        was_ready, self._ready = self._ready, False  # any failure leaves the device in mid-clip
        try:
            if not was_ready:
                self._load()
            result = action()
        except DeviceReset:
            if not restarts_left:
                raise
            self.restarts += 1
            return self._attempt(action, restarts_left - 1)
        except (struct.error, ValueError, IndexError) as error:
            raise DeviceError("the device's reply does not follow the protocol") from error
        self._ready = True
        return result

    def _load(self) -> None:
        hello = self.link.ask(Request.HELLO)
        version, payload, capacity, self.state_bytes, self.enrolment_bytes = _HELLO.unpack_from(
            hello
        )
        self.name = hello[_HELLO.size :].decode(errors="replace")
        if version != _PROTOCOL_VERSION:
            raise DeviceError(f"the device speaks protocol {version}, not {_PROTOCOL_VERSION}")
        image = self.rom.flash_image + bytes(-len(self.rom.flash_image) % 4)
        if len(image) > capacity:
            raise DeviceError(f"the ROM has {len(image)} bytes, but {self.name} holds {capacity}")
        self._samples_a_request = payload // 2
        step = payload // 4 * 4 - 4
        for at in range(0, len(image), step):
            self.link.ask(Request.WRITE_ROM, struct.pack("<I", at) + image[at : at + step])
        status, *sizes = self.link.ask(Request.OPEN_ROM)
        if status:
            raise DeviceError(
                f"the device refused the ROM {_REFUSALS.get(status, f'with status {status:02x}')}"
            )
        if self.rom.spots:
            self.state_bytes, self.enrolment_bytes = struct.unpack("<2I", bytes(sizes))
        self._names = dict(enumerate(self.rom.words))
        for action in self._history:
            action()

    def _stream(self, samples: Samples, events: _Events) -> Iterator[None]:
        """Pauses after each request."""
        for at in range(0, len(samples), self._samples_a_request):
            part = samples[at : at + self._samples_a_request].astype("<i2")
            self._read_events(self.link.ask(Request.AUDIO, part.tobytes()), events)
            yield
        self._read_events(self.link.ask(Request.FLUSH), events)
        yield

    def _trace(self, samples: Samples, open_commands: bool) -> tuple[Trace, Costs]:
        events = _Events()
        if open_commands:
            self.link.ask(Request.OPEN_COMMANDS)
        self.link.ask(Request.COSTS)
        readings = [
            self.link.ask(Request.COSTS)
            for requests, _ in enumerate(self._stream(samples, events), 1)
            if requests % _REQUESTS_A_READING == 0
        ] + [self.link.ask(Request.COSTS)]
        listening, *peaks = zip(*(struct.unpack("<4I", each) for each in readings), strict=True)
        listen, step, stack = map(max, peaks)
        costs = Costs(sum(listening), listen, step, stack, tuple(events.deciding))
        frames = np.frombuffer(events.frames, FRAME)
        return Trace(
            frames, events.utterances, np.frombuffer(events.spot_frames, self._spot_frame)
        ), costs

    def _enrol(self, request: Request, name: bytes, samples: Samples) -> int:
        """The device enrols what it heard last, so the clip is played again up to its best."""
        samples, first = with_last_pause(samples) if self.rom.spots else samples, _Events()
        for _ in self._stream(samples, first):
            pass
        wanted = int(np.argmax(first.takes)) + 1 if first.takes else None
        status, events = int(lib.POPWORD_REFUSED_NO_TAKE), _Events()
        if wanted and isinstance(
            self.rom, StreamingRom
        ):  # so that a take that is one of them is refused
            self.link.ask(Request.OPEN_COMMANDS)
        for _ in self._stream(samples, events) if wanted else ():
            if len(events.takes) == wanted:
                status, word = self.link.ask(request, name + b"\0")
                if not status:
                    self._names[word] = name.decode()
                wanted = None
        return status

    def _name(self, word: int) -> str | None:
        return None if word == lib.POPWORD_NO_WORD else self._names.get(word, f"word {word}")

    def _read_events(self, reply: bytes, events: _Events) -> None:
        while reply:
            kind, size = reply[:1], self._event_bytes.get(reply[:1], len(reply))
            if kind == b"G":
                words, slots = reply[1:3]
                size = 2 + 6 * words + 3 * slots
            if len(body := reply[1 : 1 + size]) != size:
                raise ValueError("an unknown or short event")
            if kind == b"F":
                events.frames += body
            elif kind == b"S":
                events.spot_frames += body
            elif kind == b"G":
                self._read_sentence(body, events)
            elif kind == b"T":
                events.takes.append(int.from_bytes(body, "little"))
            else:
                (self._read_word if kind == b"W" else self._read_utterance)(body, events)
            reply = reply[1 + size :]

    def _read_word(self, body: bytes, events: _Events) -> None:
        start, end, distance, threshold, word = _WORD.unpack(body)
        times, name = (start / FRAME_RATE, end / FRAME_RATE), self._name(word)
        events.utterances.append(Utterance(*times, name, name, distance, None, None, threshold))

    def _read_sentence(self, body: bytes, events: _Events) -> None:
        """Its times have 16 bits, and lie near the start of the word's event before it."""
        if not (grammar := self.rom.grammar) or not events.utterances:
            raise ValueError("a sentence that belongs to nothing")
        last, end = events.utterances.pop(), 2 + 6 * body[0]
        near = round(last.start * FRAME_RATE) - 2**15
        words = tuple(
            SentenceWord.at_frames(
                grammar.words[word][0], *(near + (t - near) % 2**16 for t in times)
            )
            for word, *times in struct.iter_unpack("<3H", body[2:end])
        )
        slots = {
            grammar.slots[slot]: json.loads(grammar.values[value])
            for slot, value in struct.iter_unpack("<BH", body[end:])
        }
        events.utterances.append(replace(last, words=words, slots=slots))

    def _read_utterance(self, body: bytes, events: _Events) -> None:
        start, end, level, floor, clipped, pattern, bits, *rest = _UTTERANCE.unpack(body)
        distance, second, threshold, word, nearest, runner_up, ticks = rest
        utterance = Utterance(
            start / FRAME_RATE,
            end / FRAME_RATE,
            self._name(word),
            self._name(nearest),
            None if distance == lib.POPWORD_NO_DISTANCE else distance,
            self._name(runner_up),
            None if second == lib.POPWORD_NO_DISTANCE else second,
            threshold,
            level,
            floor,
            clipped,
            np.frombuffer(pattern, PATTERN)[0],
            np.frombuffer(bits, "<u2"),
        )
        events.utterances.append(utterance)
        events.deciding.append(ticks)
        events.takes.append(level)
