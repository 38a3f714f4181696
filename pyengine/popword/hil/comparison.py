"""A device and the host engine side by side, and the first place where they part."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from popword.audio.reading import as_samples
from popword.errors import DeviceError
from popword.hil.boards import Board
from popword.hil.device import Costs, Device
from popword.rom.format import SAMPLE_RATE
from popword.rom.names import spelled_as
from popword.runtime.enroller import REFUSALS, Enroller, TakeRefused
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, FRAME_RATE, Utterance
from popword.runtime.tracing import Trace, trace

_COSTS = """\
Listening  {listening_a_second:,} {unit} a second of audio; {longest_listen:,} in the worst call
Deciding   {deciding_mean:,} a word, {deciding_worst:,} at worst; {longest_step:,} in the worst call
RAM        {state_bytes:,} bytes of state and {stack_bytes:,} of stack"""
_ENDPOINTS = ("start", "end", "level", "floor", "clipped_frames")
_SPOTTING_STAGES = (
    ("inputs", "inputs"),
    ("gate", "gate_frames"),
    ("zones", "code"),
    ("matching", "distance_sum"),
    ("commands", "open_frames"),
)
RESULT_FIELDS = ("word", "nearest", "distance", "runner_up", "runner_up_distance", "threshold")


@dataclass(frozen=True)
class Difference:
    """`frame` counts 10 ms from the clip's start; in the pattern and the zones, 0 to 29."""

    stage: str
    frame: int
    host: object
    device: object

    def __str__(self) -> str:
        return f"{self.stage} differs at frame {self.frame}: host {self.host}, device {self.device}"


@dataclass(frozen=True)
class Comparison:
    """`utterances` are the device's. `difference` is None where all stages agree."""

    name: str
    seconds: float
    utterances: list[Utterance]
    difference: Difference | None
    costs: Costs


def _differing_rows(
    stage: str, host: Iterable[object], device: Iterable[object]
) -> Iterator[Difference]:
    for frame, (ours, theirs) in enumerate(zip(host, device, strict=False)):
        if ours != theirs:
            yield Difference(stage, frame, ours, theirs)


def _differing_fields(
    stage: str, names: Sequence[str], host: Utterance, device: Utterance
) -> Iterator[Difference]:
    differing = [name for name in names if getattr(host, name) != getattr(device, name)]
    if differing:
        ours, theirs = (
            {name: getattr(each, name) for name in differing} for each in (host, device)
        )
        yield Difference(stage, round(host.start * FRAME_RATE), ours, theirs)


def _spotting_differences(host: Trace, device: Trace) -> Iterator[Difference]:
    for stage, name in _SPOTTING_STAGES:
        rows = (each.spot_frames[name].tolist() for each in (host, device))
        for difference in _differing_rows(stage, *rows):
            yield replace(difference, frame=2 * difference.frame + 1)
    if len(host.spot_frames) != len(device.spot_frames):
        yield Difference(
            "inputs", 0, *(f"{len(each.spot_frames)} frames" for each in (host, device))
        )
    for ours, theirs in zip_longest(host.utterances, device.utterances):
        if ours != theirs:
            yield Difference("words", round((ours or theirs).start * FRAME_RATE), ours, theirs)


def _differences(host: Trace, device: Trace, spotting: bool) -> Iterator[Difference]:
    """Stage by stage, since a fault in one shows in all that follow."""
    both = host.frames, device.frames
    yield from _differing_rows("filterbank", *(each["energy"].tolist() for each in both))
    if len(host.frames) != len(device.frames):
        yield Difference(
            "filterbank", min(map(len, both)), *(f"{len(each)} frames" for each in both)
        )
    if spotting:
        yield from _spotting_differences(host, device)
        return
    yield from _differing_rows(
        "endpointer", *(np.c_[each["floor"], each["phase"]].tolist() for each in both)
    )
    for pair in zip(host.utterances, device.utterances, strict=False):
        yield from _differing_fields("endpointer", _ENDPOINTS, *pair)
        yield from _differing_rows("pattern", *(each.pattern["cells"].tolist() for each in pair))
        yield from _differing_rows("pattern", *([int(each.pattern["duration"])] for each in pair))
        yield from _differing_rows(
            "zones", *([f"{bits:014b}" for bits in each.bits] for each in pair)
        )
        yield from _differing_fields("matching", RESULT_FIELDS, *pair)
    fewer, more = sorted((host.utterances, device.utterances), key=len)
    if len(fewer) != len(more):
        counts = (f"{len(each.utterances)} utterances" for each in (host, device))
        yield Difference("endpointer", round(more[len(fewer)].start * FRAME_RATE), *counts)


class Rig:
    """A device and the host engine, kept in the same state."""

    def __init__(self, device: Device, board: Board | None = None) -> None:
        self.device, self.board = device, board
        self.host = Enroller(device.rom, capacity=device.enrolment_bytes)

    def compare(self, audio: ArrayLike, name: str = "", open_commands: bool = False) -> Comparison:
        samples, host = as_samples(audio), self.host.fork()
        if open_commands:
            host.open_commands()
        heard, costs = self.device.trace(samples, open_commands)
        difference = next(_differences(trace(host, samples), heard, host.rom.spots), None)
        return Comparison(name, len(samples) / SAMPLE_RATE, heard.utterances, difference, costs)

    def recognize(self, audio: ArrayLike, open_commands: bool = False) -> list[Utterance]:
        """The device's utterances. Raises DeviceError if any stage differs from the host's."""
        comparison = self.compare(audio, open_commands=open_commands)
        if comparison.difference:
            raise DeviceError(str(comparison.difference))
        return comparison.utterances

    def configure(
        self, sensitivity: int = DEFAULT_SENSITIVITY, active: Iterable[str] | None = None
    ) -> None:
        self.host.sensitivity = sensitivity
        self.host.set_active(active)
        self.device.configure(sensitivity, self.host.inactive)

    def set_sensitivity(self, word: str, value: int) -> None:
        self.host.set_sensitivity(word, value)
        self.device.set_sensitivity(self.host.word_index(word), value)

    def enrol(self, word: str, audio: ArrayLike, wake: bool = False) -> None:
        """Raises TakeRefused if both refuse the take, and DeviceError if they disagree."""
        word, verdicts = spelled_as(word, self.host.words), []
        for side in self.host, self.device:
            try:
                side.enrol(word, audio, wake)
                verdicts.append("enrolled")
            except TakeRefused as refusal:
                if side is self.host and str(refusal) not in REFUSALS.values():
                    raise  # a dropped sound, which the host refuses before its engine is asked
                verdicts.append(str(refusal))
        if verdicts[0] != verdicts[1]:
            raise DeviceError(f"enrolment differs: host {verdicts[0]}, device {verdicts[1]}")
        if verdicts[0] != "enrolled":
            raise TakeRefused(verdicts[0])

    def remove(self, word: str) -> None:
        self.device.remove(self.host.word_index(word))
        self.host.remove(word)

    def summarise(self, comparisons: Sequence[Comparison]) -> dict[str, int]:
        """Costs over some clips: in instructions on an emulated board, else in its ticks."""
        per = (self.board and self.board.ticks_per_instruction) or 1
        costs = [each.costs for each in comparisons]
        seconds = sum(each.seconds for each in comparisons)
        decisions = [ticks for each in costs for ticks in each.deciding] or [0]
        ticks = {
            "listening_a_second": sum(each.listening for each in costs) / max(seconds, 1e-9),
            "deciding_mean": sum(decisions) / len(decisions),
            "deciding_worst": max(decisions),
            "longest_listen": max((each.longest_listen for each in costs), default=0),
            "longest_step": max((each.longest_step for each in costs), default=0),
        }
        return {
            **{name: round(value / per) for name, value in ticks.items()},
            "state_bytes": self.device.state_bytes,
            "stack_bytes": max((each.stack_bytes for each in costs), default=0),
        }

    def describe_costs(self, comparisons: Sequence[Comparison]) -> str:
        costs, spotting = self.summarise(comparisons), self.device.rom.spots
        lines = [
            f"{self.device.name}: {self.device.link.retries} retries, {self.device.restarts} resets"
        ]
        if costs["listening_a_second"]:
            counted = self.board and self.board.ticks_per_instruction
            text = _COSTS.format(unit="instructions" if counted else "ticks", **costs)
            lines += [each for each in text.splitlines() if not spotting or "a word" not in each]
        if self.board and self.board.can_be_sized:
            lines.append(f"Code       {self.board.footprint(spotting)[0]:,} bytes, without the ROM")
        return "\n".join(lines)


def junit_xml(comparisons: Sequence[Comparison], errors: Sequence[str] = ()) -> bytes:
    """A test case for each clip, and one in error for each of `errors`."""

    def text(value: object) -> str:
        return re.sub("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", str(value))

    failures = sum(each.difference is not None for each in comparisons)
    counts = {"tests": len(comparisons) + len(errors), "failures": failures, "errors": len(errors)}
    suite = ElementTree.Element(
        "testsuite", {key: str(n) for key, n in counts.items()}, name="popword hil"
    )
    for each in comparisons:
        case = ElementTree.SubElement(suite, "testcase", classname="hil", name=text(each.name))
        if each.difference:
            ElementTree.SubElement(case, "failure", message=text(each.difference))
    for error in errors:
        case = ElementTree.SubElement(suite, "testcase", classname="hil", name="run")
        ElementTree.SubElement(case, "error", message=text(error))
    return ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True)
