"""A device that runs the reference protocol, wherever it is."""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
import serial
from numpy.typing import ArrayLike

from popword._native import lib
from popword.audio.reading import Samples, as_samples
from popword.errors import DeviceError
from popword.hil.link import DeviceReset, Link, Request
from popword.rom.format import FRAMES, PATTERN, Rom
from popword.runtime.enroller import REFUSALS, TakeRefused, encode_name
from popword.runtime.recognizer import FRAME_RATE, Utterance, loudest
from popword.runtime.tracing import FRAME, Trace

Result = TypeVar("Result")

_UTTERANCE = struct.Struct(f"<4IB{PATTERN.itemsize}s{2 * FRAMES}s3H3BI")
_HELLO = struct.Struct("<BH3I")
_PROTOCOL_VERSION = 1
_RESTARTS = 3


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
    frames: bytearray = field(default_factory=bytearray)
    utterances: list[Utterance] = field(default_factory=list)
    deciding: list[int] = field(default_factory=list)


class Device:
    """Loads `rom`. After a reset it loads it again, repeats what was set, and redoes the clip."""

    def __init__(self, port: serial.Serial, rom: Rom, timeout: float = 2) -> None:
        self.link = Link(port, timeout)
        self.rom = rom
        self.restarts = 0
        self._history: list[Callable[[], object]] = []
        self._ready = False
        self._attempt(lambda: None)

    def trace(self, audio: ArrayLike) -> tuple[Trace, Costs]:
        return self._attempt(partial(self._trace, as_samples(audio)))

    def configure(self, sensitivity: int, inactive: Iterable[int] = ()) -> None:
        mask = sum(1 << word for word in set(inactive)).to_bytes(32, "little")
        self._remember(partial(self.link.ask, Request.CONFIGURE, bytes([sensitivity]) + mask))

    def enrol(self, word: str, audio: ArrayLike) -> None:
        """Enrol the clip's loudest utterance, or raise TakeRefused."""
        if status := self._remember(partial(self._enrol, encode_name(word), as_samples(audio))):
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
        except (struct.error, ValueError) as error:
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
        if (status := self.link.ask(Request.OPEN_ROM)) != b"\0":
            raise DeviceError(f"the device refused the ROM with status {status.hex()}")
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

    def _trace(self, samples: Samples) -> tuple[Trace, Costs]:
        events = _Events()
        self.link.ask(Request.COSTS)
        for _ in self._stream(samples, events):
            pass
        listening, listen, step, stack = struct.unpack("<4I", self.link.ask(Request.COSTS))
        costs = Costs(listening, listen, step, stack, tuple(events.deciding))
        return Trace(np.frombuffer(events.frames, FRAME), events.utterances), costs

    def _enrol(self, name: bytes, samples: Samples) -> int:
        """The device enrols what it heard last, so the clip is played again up to its best."""
        best = loudest(self._trace(samples)[0].utterances)
        status, events = int(lib.POPWORD_REFUSED_NO_TAKE), _Events()
        for _ in self._stream(samples, events) if best else ():
            if best and events.utterances[-1:] == [best]:
                status, word = self.link.ask(Request.ENROL, name + b"\0")
                if not status:
                    self._names[word] = name.decode()
                best = None
        return status

    def _name(self, word: int) -> str | None:
        return None if word == lib.POPWORD_NO_WORD else self._names.get(word, f"word {word}")

    def _read_events(self, reply: bytes, events: _Events) -> None:
        while reply:
            size = {b"F": FRAME.itemsize, b"U": _UTTERANCE.size}.get(reply[:1], len(reply))
            if len(body := reply[1 : 1 + size]) != size:
                raise ValueError("an unknown or short event")
            if reply[:1] == b"F":
                events.frames += body
            else:
                self._read_utterance(body, events)
            reply = reply[1 + size :]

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
