"""One phrase's candidates in recorded frames, and what the verifier reads of each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword._native import ffi, lib
from popword.errors import RomError
from popword.rom.image import StreamingRom
from popword.rom.phrases import EVEN_DISTANCE, STEPS_A_NAT, Phrase, term_inputs
from popword.runtime.recognizer import Recognizer
from popword.runtime.replaying import Rows, bytes_of

FINDING = np.dtype(
    [("end", "u4"), ("frames", "u2"), ("evidence", "i2"), ("distance", "u2"), ("level", "u2")]
)
Findings = NDArray[np.void]
"""Of the dtype FINDING. `end` is the row after a candidate's last."""

SUMMARY_INPUTS: int = lib.POPWORD_SPOT_SUMMARY_INPUTS
ROW_INPUTS: int = lib.POPWORD_SPOT_ROW_INPUTS
ANY_GAIN = -128
"""A `least_gain` at which every path that stays within the beam is a candidate."""


class Examiner:
    """Uses the recognizer's rules and verifier, and changes nothing, so threads may share one.

    The phrase need not be the ROM's. A lower `least_gain` than its own gives worse candidates too.
    """

    def __init__(
        self, recognizer: Recognizer, phrase: Phrase, wake: bool, least_gain: int | None = None
    ) -> None:
        assert isinstance(recognizer.rom, StreamingRom)
        self._recognizer, self._phrase, self._spotter = recognizer, phrase, recognizer.spotter
        self._packed = ffi.from_buffer("uint8_t[]", phrase.packed)
        least = recognizer.rom.rules.least_gain if least_gain is None else least_gain
        fields = self._packed, len(self._packed), wake, least
        self._query = ffi.new("popword_spot_query *", fields)

    def _call(self, function: Any, rows: Rows, findings: Findings, *more: Any) -> Any:
        given = ffi.from_buffer("popword_spot_finding[]", findings), len(findings)
        frames = bytes_of(self._spotter, rows), len(rows)
        return function(self._spotter, self._query, *frames, *given, *more)

    def findings(self, rows: Rows) -> Findings:
        """Each is judged as if no wake phrase and no other word had come near it."""
        found = np.empty(len(rows), FINDING)
        if (count := self._call(lib.popword_spot_examine, rows, found)) < 0:
            raise RomError("the phrase does not fit this ROM's encoder")
        return found[:count].copy()

    def measure(self, rows: Rows, findings: Findings) -> tuple[Rows, Rows]:
        """For each finding, its summary, and what a term reads of each of its sounds."""
        shape = len(findings), len(self._phrase.sounds), term_inputs(self._spotter.encoder.outputs)
        numbers = np.empty((shape[0], SUMMARY_INPUTS + shape[1] * shape[2]), np.uint8)
        out = ffi.from_buffer("uint8_t[]", numbers)
        if not self._call(lib.popword_spot_measure, rows, np.ascontiguousarray(findings), out):
            raise RomError("the phrase does not fit this ROM's encoder")
        return numbers[:, :SUMMARY_INPUTS], numbers[:, SUMMARY_INPUTS:].reshape(shape)


def logits_of(findings: Findings) -> NDArray[np.float32]:
    """The log of the odds that each was the phrase."""
    return np.divide(
        EVEN_DISTANCE - findings["distance"].astype(int), STEPS_A_NAT, dtype=np.float32
    )


def best_apart(findings: Findings) -> Findings:
    """Of findings that overlap, only the nearest, since a device hears just one."""
    if not len(findings):
        return findings
    ends = findings["end"].astype(np.int64)
    places = np.cumsum(np.r_[True, (ends - findings["frames"] // 2)[1:] > ends[:-1]])
    order = np.lexsort((findings["distance"], places))
    return findings[order[np.r_[True, np.diff(places[order]) > 0]]]
