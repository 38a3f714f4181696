"""A serial port to a program that popword runs, on any system: Windows has no pseudo-terminals."""

import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import serial

from popword.errors import DeviceError

_BLOCK = 1 << 16
_POLL_SECONDS, _SECONDS_TO_START = 0.05, 60


class _StreamPort(serial.SerialBase):  # type: ignore[misc]
    """A pipe's calls have no timeouts, so threads make them."""

    def __init__(self, receive: Callable[[int], bytes], send: Callable[[bytes], object]) -> None:
        super().__init__()
        self._outgoing = SimpleQueue[bytes | None]()
        self._arrived, self._ended, self._changed = bytearray(), False, threading.Condition()
        threading.Thread(target=self._gather, args=(receive,), daemon=True).start()
        threading.Thread(target=self._deliver, args=(send,), daemon=True).start()

    def _deliver(self, send: Callable[[bytes], object]) -> None:
        with suppress(OSError, ValueError):  # `read` tells of it
            for data in iter(self._outgoing.get, None):
                send(data)

    def _gather(self, receive: Callable[[int], bytes]) -> None:
        with suppress(OSError, ValueError):  # the other end has gone, or we have closed ours
            while data := receive(_BLOCK):
                with self._changed:
                    self._arrived += data
                    self._changed.notify()
        with self._changed:
            self._ended = True
            self._changed.notify()

    @property
    def in_waiting(self) -> int:
        return len(self._arrived)

    def read(self, size: int = 1) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: len(self._arrived) >= size or self._ended, self.timeout)
            if self._ended and not self._arrived:
                raise serial.SerialException("its program has ended")
            data, self._arrived = bytes(self._arrived[:size]), self._arrived[size:]
            return data

    def write(self, data: bytes) -> int:
        self._outgoing.put(data)
        return len(data)

    def close(self) -> None:
        self._outgoing.put(None)


def _start(stack: ExitStack, command: Sequence[str], cwd: Path) -> Any:
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=cwd, **pipes)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


@contextmanager
def over_standard_streams(command: Sequence[str], cwd: Path) -> Iterator[serial.Serial]:
    with ExitStack() as stack:
        process = _start(stack, command, cwd)
        port = _StreamPort(process.stdout.read, process.stdin.write)
        stack.callback(port.close)
        yield port


@contextmanager
def over_qemu_uart(command: Sequence[str], cwd: Path) -> Iterator[serial.Serial]:
    """Through a loopback socket, since on Windows QEMU drops each byte 13 of its standard input."""
    with ExitStack() as stack:
        with socket.create_server(("127.0.0.1", 0)) as server:
            link = f"socket,id=link,host=127.0.0.1,port={server.getsockname()[1]},nodelay=on"
            process = _start(stack, [*command, "-chardev", link, "-serial", "chardev:link"], cwd)
            server.settimeout(_POLL_SECONDS)
            line, deadline = None, time.monotonic() + _SECONDS_TO_START
            while not line:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise DeviceError(f"{command[0]} did not start: check its options")
                with suppress(TimeoutError):
                    line = stack.enter_context(server.accept()[0])
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = _StreamPort(line.recv, line.sendall)
        stack.callback(port.close)
        yield port
