"""The PHRS section of format 3, as docs/rom-format.md specifies it."""

import struct
from dataclasses import astuple, dataclass, fields
from typing import Any, NamedTuple

_HEAD = struct.Struct("<B?HHBB")
ENDS_WORD = 0x80
GROUP_STATES = 8
STEPS_A_NAT = 8
ZERO_GAIN = 40
"""What a state's unit gives for a score of 0."""
PAUSE_ZERO = 24
"""The same for the unit that scores a pause."""
NO_GAIN_DISTANCE = 192


class Scoring(NamedTuple):
    """The rules that differ between wake phrases and commands."""

    entry_cost: int
    stay_cost: int
    bonus_q4: int
    bonus_frames_q2: int
    full_score: int
    surplus_cut_q4: int
    before_cost: int


_WAKES, _COMMANDS = Scoring(16, 0, 15, 14, 28, 13, 1), Scoring(14, 20, 16, 16, 40, 0, 6)


@dataclass(frozen=True)
class Rules:
    """The section's first fields, in its order. `pause` is a layer that scores a pause."""

    wakes: Scoring = _WAKES
    commands: Scoring = _COMMANDS
    gap_cost: int = 10
    beam: int = 80
    rival_range: int = 200
    least_lead: int = 40
    silence_range: int = 36
    silence_cost_q4: int = 12
    pause_range: int = 26
    after_cost: int = 18
    wake_range: int = 3
    faint_cost: int = 16
    wake_need: int = 135
    wake_need_q2: int = 10
    command_need: int = 50
    command_need_q2: int = 40
    pause: bytes = b""


class Phrase(NamedTuple):
    """`parts` has each part's number of states, plus ENDS_WORD where a pause may follow it.

    `scale_q16` turns evidence into a distance. `layer` has a dense layer for each GROUP_STATES
    states, which scores them from the embedding, or else `by_direction` from its direction.
    """

    word: int
    threshold: int
    scale_q16: int
    parts: tuple[int, ...]
    layer: bytes
    by_direction: bool = False

    @property
    def states(self) -> int:
        return sum(part % ENDS_WORD for part in self.parts)

    def evidence(self, distance: float) -> float:
        """In nats. Of two phrases that fit, the engine takes the one that has more."""
        return (NO_GAIN_DISTANCE - distance) * 2**16 / max(self.scale_q16, 1) / STEPS_A_NAT


def pack_phrases(rules: Rules, phrases: tuple[Phrase, ...]) -> bytes:
    def packed(phrase: Phrase) -> bytes:
        counts = phrase.threshold, phrase.scale_q16, phrase.states, len(phrase.parts)
        head = _HEAD.pack(phrase.word, phrase.by_direction, *counts)
        return head + bytes(phrase.parts) + phrase.layer

    numbers = bytes([*rules.wakes, *rules.commands, *astuple(rules)[2:-1]])
    return b"".join([numbers, rules.pause, *map(packed, phrases)])


def unpack_phrases(content: bytes, outputs: int) -> tuple[Rules, tuple[Phrase, ...]]:
    """Of a section that the engine has checked."""
    kind, names, phrases = len(Scoring._fields), [each.name for each in fields(Rules)[2:-1]], []
    numbers: dict[str, Any] = dict(zip(names, content[2 * kind :], strict=False))
    at = (pause := 2 * kind + len(names)) + outputs + 2
    kinds = Scoring._make(content[:kind]), Scoring._make(content[kind : 2 * kind])
    rules = Rules(*kinds, **numbers, pause=content[pause:at])
    while at < len(content):
        phrase, states, layer = read_head(content, at)
        at = layer + layer_bytes(states, outputs)
        phrases.append(phrase._replace(layer=content[layer:at]))
    return rules, tuple(phrases)


def layer_bytes(states: int, outputs: int) -> int:
    return (outputs + 2) * (states + -states % GROUP_STATES)


def read_head(content: bytes, at: int = 0) -> tuple[Phrase, int, int]:
    """A phrase without its layer, its states, and where its parts end."""
    word, by_direction, threshold, scale, states, parts = _HEAD.unpack_from(content, at)
    lengths = tuple(content[at + _HEAD.size : at + _HEAD.size + parts])
    return (
        Phrase(word, threshold, scale, lengths, b"", by_direction),
        states,
        at + _HEAD.size + parts,
    )
