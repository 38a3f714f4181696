"""The C engine's two ways of listening, behind the same calls."""

from collections.abc import Iterator
from typing import Any

from popword._native import ffi, lib
from popword.rom.format import Rom, open_spotter


class EndpointEngine:
    """Words between pauses. `state` is the `popword_engine *`."""

    spotter = None

    def __init__(self, rom: Rom) -> None:
        self.state = ffi.new("popword_engine *")
        lib.popword_init(self.state, rom.view)

    def attach(self, capacity: int) -> Any:
        """A new enrolment buffer, which the caller keeps alive, or None if it is too small."""
        buffer = ffi.new("uint8_t[]", capacity)
        return None if lib.popword_enrolment_attach(self.state, buffer, capacity) else buffer

    def hear(self, samples: Any, count: Any, result: Any) -> bool:
        return lib.popword_hear(self.state, samples, count, result)

    def flush(self, result: Any) -> Iterator[int]:
        """Writes each last word to `result`, and yields the frame count that its times are in."""
        counter = self.state.endpointer.frame
        lib.popword_flush(self.state)
        if lib.popword_decide(self.state, result):
            yield counter

    def take_over(self, other: Any) -> None:
        lib.popword_fork(self.state, other.state)

    def enrol(self, name: bytes, *measures: Any, pace: int) -> int:
        return lib.popword_enrol_heard(self.state, name, *measures)

    def restore(self, slots: Any, size: int) -> int:
        return lib.popword_enrolment_restore(self.state, slots, size)


class SpottingEngine:
    """Wake phrases in running speech, and commands after them."""

    def __init__(self, rom: Rom) -> None:
        self.spotter, self._memory = open_spotter(rom.image, rom.memory_bytes)
        self.state = ffi.addressof(self.spotter, "engine")

    def attach(self, capacity: int) -> Any:
        """`capacity` is for the takes. The paths that they are matched in come on top."""
        buffer = ffi.new("uint8_t[]", -(-capacity * 17 // 8))
        return None if lib.popword_spot_attach(self.spotter, buffer, len(buffer)) else buffer

    def hear(self, samples: Any, count: Any, result: Any) -> bool:
        return lib.popword_spot(self.spotter, samples, count, result)

    def flush(self, result: Any) -> Iterator[int]:
        counter = self.state.endpointer.frame
        while lib.popword_spot_flush(self.spotter, result):
            yield counter

    def take_over(self, other: Any) -> None:
        lib.popword_spot_fork(self.spotter, other.spotter)

    def enrol(self, name: bytes, *measures: Any, pace: int) -> int:
        return lib.popword_spot_enrol_heard(self.spotter, name, *measures, pace)

    def restore(self, slots: Any, size: int) -> int:
        return lib.popword_spot_restore(self.spotter, slots, size)


def engine_for(rom: Rom) -> EndpointEngine | SpottingEngine:
    return SpottingEngine(rom) if rom.spotting else EndpointEngine(rom)
