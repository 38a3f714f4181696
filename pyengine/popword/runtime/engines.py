"""The C engine's two ways of listening, behind the same calls."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from popword._native import ffi, lib
from popword.rom.image import Rom
from popword.rom.opening import open_spotter

if TYPE_CHECKING:
    from popword.runtime.recognizer import Utterance


def _measures(take: "Utterance") -> tuple[list[int], int, int, int]:
    return take.bits.tolist(), take.level, take.floor, take.clipped_frames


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

    def enrol(self, name: bytes, take: "Utterance", wake: bool) -> int:
        if wake:
            return lib.POPWORD_REFUSED_WAKE
        return lib.popword_enrol_heard(self.state, name, *_measures(take))

    def restore(self, slots: Any, size: int) -> int:
        return lib.popword_enrolment_restore(self.state, slots, size)


class SpottingEngine:
    """Wake phrases in running speech, and commands after them."""

    def __init__(self, rom: Rom) -> None:
        self.spotter, self._memory = open_spotter(rom.image, rom.memory_bytes)
        self.state = ffi.addressof(self.spotter, "engine")

    def attach(self, capacity: int) -> Any:
        """`capacity` is for the takes. The paths that they are matched in come on top."""
        size, rows = -(-capacity * 17 // 8), lib.POPWORD_SPOT_TAKE_ROWS
        if self.spotter.search.phrases:
            size = rows * (2 * self.spotter.encoder.outputs + rows // 4) + 1 + -(-capacity // 3) * 4
        buffer = ffi.new("uint8_t[]", size)
        return None if lib.popword_spot_attach(self.spotter, buffer, len(buffer)) else buffer

    def hear(self, samples: Any, count: Any, result: Any) -> bool:
        return lib.popword_spot(self.spotter, samples, count, result)

    def flush(self, result: Any) -> Iterator[int]:
        counter = self.state.endpointer.frame
        while lib.popword_spot_flush(self.spotter, result):
            yield counter

    def take_over(self, other: Any) -> None:
        lib.popword_spot_fork(self.spotter, other.spotter)

    def enrol(self, name: bytes, take: "Utterance", wake: bool) -> int:
        heard_as = lib.popword_find_word(self.state, (take.nearest or "").encode())
        more = take.pace, take.directions, len(take.directions), heard_as
        lib.popword_spot_set_take(self.spotter, *_measures(take), *more)
        return (lib.popword_spot_enrol_wake if wake else lib.popword_spot_enrol)(self.spotter, name)

    def restore(self, slots: Any, size: int) -> int:
        return lib.popword_spot_restore(self.spotter, slots, size)


def engine_for(rom: Rom) -> EndpointEngine | SpottingEngine:
    return SpottingEngine(rom) if rom.spots else EndpointEngine(rom)
