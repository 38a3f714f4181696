"""The Pico's UF2 file in rp2040js, beside the host engine on the same samples."""

import base64
import json
import os
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popword import toolchain
from popword.audio.reading import Samples, as_samples
from popword.errors import DeviceError
from popword.exporting.listening import ENGINE
from popword.exporting.pico import SOURCES, Microphone, pico_firmware
from popword.hil.comparison import RESULT_FIELDS, Comparison, Difference
from popword.hil.device import Costs
from popword.rom.format import FRAME_SAMPLES, SAMPLE_RATE
from popword.rom.image import RomLike, as_rom
from popword.rom.tuning import only
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, FRAME_RATE, Recognizer, Utterance

CLOCK_HZ, BAUD = 128_000_000, 115_200
PDM_RATE = 2_048_000
_LED_PIN = 25
_BLOCK_SAMPLES, _BLOCKS_OF_SLACK = 256, 14
_BLOCK_SECONDS = _BLOCK_SAMPLES / SAMPLE_RATE
_PAUSE_SAMPLES = SAMPLE_RATE * 8 // 10  # a board's stream never ends, so a pause must end its word
_RESULT = struct.Struct("<2I3H3B3x")
_FIELDS = (
    "start",
    "end",
    "distance",
    "runner_up_distance",
    "threshold",
    "word",
    "nearest",
    "runner_up",
)
_COMPARED = "start", "end", *RESULT_FIELDS
_COSTS = """\
pico, emulated by rp2040js, with the {microphone} microphone
Listening  {cycles_a_second:,} cycles for {instructions_a_second:,} instructions a second of audio
Flash      {misses_a_second:,} misses of its cache a second, whose stalls are among those cycles
Asleep     {asleep:.1%} of the time at {megahertz} MHz
Clock      no buffer is lost from {lowest_clock_hz:,} Hz on"""


@dataclass(frozen=True)
class PicoRun(Comparison):
    """`cycles` and `instructions` were spent on each block, and `interrupted` of those cycles in
    interrupts. It had `misses` of the flash's cache, and `pins` has a bit for each that was high
    after it. `printed` and `usb` are lines, and
    `flashing` has each write's place and bytes, which for an erase are none.
    """

    cycles: NDArray[np.int64]
    instructions: NDArray[np.int64]
    interrupted: NDArray[np.int64]
    misses: NDArray[np.int64]
    pins: NDArray[np.int64]
    printed: list[str]
    usb: list[str]
    flashing: list[tuple[int, bytes]]

    @property
    def led(self) -> NDArray[np.bool_]:
        return self.pins >> _LED_PIN & 1 > 0

    @property
    def words(self) -> list[str]:
        """The lines that are no remarks."""
        return [line for line in self.printed if not line.startswith("# ")]


@dataclass(frozen=True)
class Handling:
    """What a person does to the board. A press is a pin, and its first and last second.

    `slots` are the bytes that the flash has for enrolments.
    """

    presses: Sequence[tuple[int, float, float]] = ()
    keys: str = ""
    slots: bytes = b""
    pico_w: bool = False
    flash_maker: int = 0xEF


def _line_of(utterance: Utterance) -> str:
    slots = (
        f"{k}={v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}"
        for k, v in utterance.slots.items()
    )
    return "\t".join(
        [utterance.word or "", *slots, *[utterance.text or ""] * bool(utterance.words)]
    )


def _lines(text: list[int]) -> list[str]:
    return bytes(text).decode(errors="replace").split("\r\n")[:-1]


@cache
def node_environment() -> dict[str, str]:
    """The package may be installed globally, or in the working folder."""
    toolchain.require("the Pico's emulator", ["node", "npm"], "nodejs npm")
    places = [
        *os.environ.get("NODE_PATH", "").split(os.pathsep),
        str(Path("node_modules").resolve()),
    ]
    places.append(toolchain.run(shutil.which("npm") or "npm", "root", "--global").strip())
    if not (found := [each for each in places if each and Path(each, "rp2040js").is_dir()]):
        raise DeviceError("the Pico's emulator needs rp2040js: run `npm install --global rp2040js`")
    return {**os.environ, "NODE_PATH": found[0]}


def _keeps_up(run: PicoRun, clock_hz: float) -> bool:
    """Interrupts come on time, so the blocks get what they leave."""
    spare, behind = clock_hz * _BLOCK_SECONDS - run.interrupted.mean(), 0.0
    if (cycles := run.cycles - run.interrupted).mean() > spare:
        return False
    for spent in cycles / spare:
        if (behind := max(behind + spent - 1, 0)) >= _BLOCKS_OF_SLACK:
            return False
    return True


def lowest_clock_hz(run: PicoRun) -> int:
    """At which the ring never overflows, and would not if such audio went on. To 0.1 MHz."""
    return next(hz for hz in range(100_000, 10**10, 100_000) if _keeps_up(run, hz))


def _stimulus(samples: Samples, microphone: Microphone) -> tuple[bytes, Samples]:
    """What reaches the pin, and the samples that the engine must then get."""
    if microphone == "pdm":
        from popword.audio.converters import from_pdm, from_rate, to_pdm  # loads numba

        stream = to_pdm(samples, PDM_RATE)
        return stream.tobytes(), from_rate(from_pdm(stream), 2 * SAMPLE_RATE)
    codes = np.minimum((samples.astype(np.int32) + 32768 + 8) >> 4, 4095)
    return codes.astype("<u2").tobytes(), ((codes << 4) - 32768).astype(np.int16)


class PicoRig:
    """As a Rig, for firmware that only listens: it reports no stages."""

    def __init__(
        self,
        rom: RomLike,
        microphone: Microphone = "adc",
        engine: Path | None = None,
        pins: Sequence[str] = (),
    ) -> None:
        self._pins = pins
        self._rom, self._microphone, self._engine = as_rom(rom), microphone, engine or ENGINE
        self._environment = node_environment()
        self.configure()

    def configure(
        self, sensitivity: int = DEFAULT_SENSITIVITY, active: Iterable[str] | None = None
    ) -> None:
        """Builds the firmware again, as `export` would."""
        self.host = Recognizer(
            self._rom if active is None else only(self._rom, active), sensitivity
        )
        self.firmware = pico_firmware(
            self.host.rom, self._microphone, sensitivity, self._engine, pins=self._pins
        )

    def _emulate(
        self, stimulus: bytes, blocks: int, clock_hz: int | None, handling: Handling
    ) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            (uf2 := Path(folder, "pico.uf2")).write_bytes(self.firmware.uf2)
            (source := Path(folder, "input")).write_bytes(stimulus)
            job = {
                "uf2": str(uf2),
                "input": str(source),
                "microphone": self._microphone,
                "blocks": blocks,
                "clockHz": clock_hz,
                "presses": [
                    (pin, a / _BLOCK_SECONDS, b / _BLOCK_SECONDS) for pin, a, b in handling.presses
                ],
                "keys": handling.keys,
                "slots": handling.slots.hex(),
                "picoW": handling.pico_w,
                "flashMaker": handling.flash_maker,
                "hearBlock": self.firmware.addresses["hear_block"],
                "actOn": self.firmware.addresses["act_on"],
            }
            (file := Path(folder, "job.json")).write_text(json.dumps(job))
            command = "node", SOURCES / "emulate.cjs", file
            seen = json.loads(toolchain.run(*command, env=self._environment))
        if seen["complaints"] or not seen["blocks"]:
            raise DeviceError(
                f"the Pico failed: {'; '.join(seen['complaints']) or 'it heard nothing'}"
            )
        if seen["clockHz"] != CLOCK_HZ or abs(seen["baud"] / BAUD - 1) > 0.01:
            raise DeviceError(f"the Pico runs at {seen['clockHz']} Hz and {seen['baud']} baud")
        return seen

    def _differences(
        self, expected: Samples, seen: dict[str, Any], run: PicoRun, found: list[Utterance]
    ) -> Iterator[Difference]:
        got = np.frombuffer(base64.b64decode(seen["samples"]), "<i2")[: len(expected)]
        for at in np.flatnonzero(got != expected[: len(got)])[:1]:
            yield Difference("samples", int(at) // FRAME_SAMPLES, int(expected[at]), int(got[at]))
        host = self.host.fork()
        for at, lit in zip_longest(range(0, len(expected), _BLOCK_SAMPLES), run.led.tolist()):
            found += host.feed(expected[at : at + _BLOCK_SAMPLES])
            if host.rom.wake_phrases and lit != host.commands_open:
                yield Difference("light", at // FRAME_SAMPLES, host.commands_open, lit)
        for pair in zip_longest(found, run.utterances):
            ours, theirs = (
                each and {name: getattr(each, name) for name in _COMPARED} for each in pair
            )
            if ours != theirs:
                yield Difference(
                    "words", round((pair[0] or pair[1]).start * FRAME_RATE), ours, theirs
                )
        if (words := [_line_of(each) for each in found if each.word]) != run.words:
            yield Difference("UART", 0, words, run.words)

    def compare(
        self,
        audio: ArrayLike,
        name: str = "",
        open_commands: bool = False,
        clock_hz: int | None = None,
        handling: Handling | None = None,
    ) -> PicoRun:
        """With `clock_hz`, the processor alone runs at that speed.

        The host knows nothing of a `handling`, so with one, nothing is compared.
        """
        if open_commands:
            raise DeviceError("on the Pico, a wake phrase or its button opens the commands")
        samples = as_samples(audio)
        padding = _PAUSE_SAMPLES + -(len(samples) + _PAUSE_SAMPLES) % _BLOCK_SAMPLES
        samples = np.pad(samples, (0, padding), "edge" if len(samples) else "constant")
        stimulus, expected = _stimulus(samples, self._microphone)
        seen = self._emulate(
            stimulus, len(samples) // _BLOCK_SAMPLES, clock_hz, handling or Handling()
        )
        marks = np.array(seen["blocks"]).astype(np.int64)
        run = PicoRun(
            name,
            seconds=len(samples) / SAMPLE_RATE,
            utterances=list(map(self._utterance, seen["results"])),
            difference=None,
            costs=Costs(),
            cycles=np.diff(marks[:, 0]),
            instructions=np.diff(marks[:, 1]),
            interrupted=np.diff(marks[:, 3]),
            misses=np.diff(marks[:, 4]),
            pins=marks[1:, 2],
            printed=_lines(seen["uart"]),
            usb=_lines(seen["usb"]),
            flashing=[(at, bytes(data)) for at, data in seen["flashing"]],
        )
        if handling:
            return run
        found = list[Utterance]()
        if difference := next(self._differences(expected, seen, run, found), None):
            return replace(run, difference=difference)
        return replace(run, utterances=found if self._rom.grammar else run.utterances)

    def _utterance(self, result: str) -> Utterance:
        fields = SimpleNamespace(
            **dict(zip(_FIELDS, _RESULT.unpack(bytes.fromhex(result)), strict=True))
        )
        return self.host.named(
            fields, *((at + 2**31) % 2**32 - 2**31 for at in (fields.start, fields.end))
        )

    def recognize(self, audio: ArrayLike, open_commands: bool = False) -> list[Utterance]:
        """The board's utterances. Raises DeviceError if they differ from the host's."""
        if (run := self.compare(audio, open_commands=open_commands)).difference:
            raise DeviceError(str(run.difference))
        return run.utterances

    def summarise(self, comparisons: Sequence[Comparison]) -> dict[str, float]:
        runs = [each for each in comparisons if isinstance(each, PicoRun)]
        cycles, instructions, misses = (
            np.concatenate([getattr(each, name) for each in runs]).mean() / _BLOCK_SECONDS
            for name in ("cycles", "instructions", "misses")
        )
        return {
            "cycles_a_second": round(cycles),
            "instructions_a_second": round(instructions),
            "misses_a_second": round(misses),
            "asleep": 1 - cycles / CLOCK_HZ,
            "lowest_clock_hz": max(map(lowest_clock_hz, runs)),
        }

    def describe_costs(self, comparisons: Sequence[Comparison]) -> str:
        if not comparisons:
            return _COSTS.splitlines()[0].format(microphone=self._microphone)
        costs = self.summarise(comparisons)
        return _COSTS.format(microphone=self._microphone, megahertz=CLOCK_HZ // 10**6, **costs)
