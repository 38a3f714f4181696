"""The PHRS section of format 3, as docs/rom-format.md specifies it."""

import struct
from dataclasses import astuple, dataclass, fields
from typing import NamedTuple

_HEAD = struct.Struct("<BxHHBB")
ENDS_WORD = 0x80
GROUP_STATES = 8
STEPS_A_NAT = 8
ZERO_GAIN = 40
"""What a state's unit gives for a score of 0."""
NO_GAIN_DISTANCE = 192


@dataclass(frozen=True)
class Rules:
    """The section's first fields, in its order. `pause` is a unit that is above 0 in a pause."""

    entry_cost: int = 16
    bonus_q4: int = 5
    gap_cost: int = 8
    least_part: int = 24
    part_weight_q4: int = 16
    rival_range: int = 40
    wake_range: int = 8
    faint_cost_q4: int = 64
    pause_range: int = 16
    before_cost_q4: int = 16
    after_cost_q4: int = 16
    before_wake_cost_q4: int = 0
    beam: int = 80
    pause: bytes = b""


class Phrase(NamedTuple):
    """`parts` has each part's number of states, plus ENDS_WORD where a pause may follow it.

    `layer` has a dense layer for each GROUP_STATES states, which scores them.
    """

    word: int
    threshold: int
    parts: tuple[int, ...]
    layer: bytes

    @property
    def states(self) -> int:
        return sum(part % ENDS_WORD for part in self.parts)

    def evidence(self, distance: float) -> float:
        """In nats. Of two phrases that fit, the engine takes the one that has more."""
        return (NO_GAIN_DISTANCE - distance) * self.states / (2 * STEPS_A_NAT)


def pack_phrases(rules: Rules, phrases: tuple[Phrase, ...]) -> bytes:
    def packed(phrase: Phrase) -> bytes:
        counts = round((2 << 16) / max(phrase.states, 3)), phrase.states, len(phrase.parts)
        return (
            _HEAD.pack(phrase.word, phrase.threshold, *counts) + bytes(phrase.parts) + phrase.layer
        )

    return b"".join([bytes(astuple(rules)[:-1]), rules.pause, *map(packed, phrases)])


def unpack_phrases(content: bytes, outputs: int) -> tuple[Rules, tuple[Phrase, ...]]:
    """Of a section that the engine has checked."""
    numbers, phrases = len(fields(Rules)) - 1, []
    at = numbers + outputs + 2
    values = [*content[:numbers], content[numbers:at]]
    rules = Rules(**{each.name: value for each, value in zip(fields(Rules), values, strict=True)})  # type: ignore[arg-type]
    while at < len(content):
        word, threshold, _, states, parts = _HEAD.unpack_from(content, at)
        layer = at + _HEAD.size + parts
        at = layer + (outputs + 2) * (states + -states % GROUP_STATES)
        phrases.append(
            Phrase(word, threshold, tuple(content[layer - parts : layer]), content[layer:at])
        )
    return rules, tuple(phrases)
