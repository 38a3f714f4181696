"""Requests and replies over a serial line that may lose or damage bytes."""

import secrets
import struct
import time
import zlib
from enum import IntEnum

import serial
from serial import rfc2217

from popword.errors import DeviceError

END, ESCAPE = b"\xc0", b"\xdb"
ATTEMPTS = 8
_HEADER = struct.Struct("<BH")
_REPLY_FLAG = 0x80
_LONGEST_REPLY = 2100  # on the wire, with every byte escaped
_NOT_GREETED = 1
_REFUSALS = {2: "a bad request", 3: "a request before a ROM was loaded"}


class Request(IntEnum):
    HELLO = 1
    WRITE_ROM = 2
    OPEN_ROM = 3
    AUDIO = 4
    FLUSH = 5
    CONFIGURE = 6
    ENROL = 7
    FORGET = 8
    COSTS = 9
    OPEN_COMMANDS = 10
    TUNE = 11
    ENROL_WAKE = 12


class DeviceReset(DeviceError):
    """The device has restarted, and lost its ROM and its stream."""


def frame(message: bytes) -> bytes:
    checked = message + struct.pack("<I", zlib.crc32(message))
    return END + checked.replace(ESCAPE, b"\xdb\xdd").replace(END, b"\xdb\xdc") + END


def unframe(stuffed: bytes) -> bytes:
    """The message between two END bytes, or nothing if it is damaged."""
    checked = stuffed.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", ESCAPE)
    return checked[:-4] if struct.pack("<I", zlib.crc32(checked[:-4])) == checked[-4:] else b""


class Link:
    """One request at a time, which is all the flow control that a slow line or device needs."""

    def __init__(self, port: serial.Serial, timeout: float) -> None:
        """`timeout` is how long the device may think, on top of the bytes' time on the line."""
        self._port, self._timeout = port, timeout
        port.timeout = 0.02
        if not isinstance(port, rfc2217.Serial):  # which has none, and its socket's own
            port.write_timeout = timeout + 3 * _LONGEST_REPLY * 10 / port.baudrate
        self._sequence = secrets.randbelow(1 << 16)  # so that an earlier run's reply is ignored
        self.retries = 0

    def ask(self, request: Request, payload: bytes = b"") -> bytes:
        self._sequence = (self._sequence + 1) % (1 << 16)
        outgoing = frame(_HEADER.pack(request, self._sequence) + payload)
        expected = _HEADER.pack(request | _REPLY_FLAG, self._sequence)
        for attempt in range(ATTEMPTS):
            self.retries += attempt > 0
            try:
                reply = self._exchange(outgoing, expected)
            except serial.SerialTimeoutException:
                continue
            except OSError as error:
                raise DeviceError(f"the device is gone: {error}") from error
            if reply:
                return self._unwrap(reply)
        raise DeviceError(
            f"the device did not answer {request.name} in {ATTEMPTS} attempts; "
            "check its firmware, its wiring and the baud rate"
        )

    def _exchange(self, outgoing: bytes, expected: bytes) -> bytes:
        byte_seconds = 10 / self._port.baudrate
        patience = self._timeout + len(outgoing) * byte_seconds
        deadline = time.monotonic() + patience
        last_chance = deadline + _LONGEST_REPLY * byte_seconds
        self._port.write(outgoing)
        pending = b""
        while (now := time.monotonic()) < deadline:
            arrived = self._port.read(self._port.in_waiting or 1)
            if arrived:  # a reply under way may finish, but babble cannot hold us for ever
                deadline = min(max(deadline, now + self._timeout), last_chance)
            *whole, pending = (pending[-_LONGEST_REPLY:] + arrived).split(END)
            for message in map(unframe, whole):
                if message.startswith(expected):
                    return message[_HEADER.size :]
        return b""

    @staticmethod
    def _unwrap(reply: bytes) -> bytes:
        if reply[0] == _NOT_GREETED:
            raise DeviceReset("the device keeps resetting")
        if reply[0]:
            raise DeviceError(f"the device refused {_REFUSALS.get(reply[0], 'a request')}")
        return reply[1:]
