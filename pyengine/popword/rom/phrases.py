"""The PHRS section of format 4, as docs/rom-format.md specifies it."""

import struct
from dataclasses import astuple, dataclass
from typing import NamedTuple

from popword._native import lib

_HEAD, RULES = struct.Struct("<BBH2sBB"), struct.Struct("<4Bb4B")
_BY_DIRECTION, _HAS_TERM = 1, 2
ENDS_WORD = 0x80
SOUND_STATES, GROUP_STATES = 3, 8
STEPS_A_NAT = 8
"""Of a score, of evidence and of a distance."""
ZERO_GAIN = 40
"""What a state's unit gives for a score of 0."""
PAUSE_ZERO = 24
"""The same for the unit that scores a pause."""
EVEN_DISTANCE = 160
"""Where the verifier finds a phrase as likely as not."""
# The bank holds no near misses of a user's words, so it cannot show what a higher threshold
# lets in.
WAKE_CEILING, COMMAND_CEILING, ALWAYS_OPEN_CEILING = 166, 178, 157
ENROLLED_WAKE, ENROLLED_COMMAND = 150, WAKE_CEILING
"""A device has no bank, so one threshold serves every phrase that is enrolled."""


@dataclass(frozen=True)
class Rules:
    """The section's first fields, in its order. `pause` is a layer that scores a pause."""

    entry_cost: int = 8
    stay_cost: int = 14
    gap_cost: int = 10
    beam: int = 80
    least_gain: int = 8
    rival_range: int = 200
    least_lead: int = 14
    earned_frames: int = 7
    look_back: int = 18
    pause: bytes = b""


class Phrase(NamedTuple):
    """`sounds` has each sound's number of states, plus ENDS_WORD where a pause may follow it.

    `layer` has a dense layer for each GROUP_STATES states, which scores them from the embedding, or
    else `by_direction` from its direction. A `term` is a unit that is added to the distance.
    """

    word: int
    threshold: int
    sounds: tuple[int, ...]
    layer: bytes
    by_direction: bool = False
    term: bytes = b""

    @property
    def states(self) -> int:
        return sum(each % ENDS_WORD for each in self.sounds)

    @property
    def packed(self) -> bytes:
        flags = _BY_DIRECTION * self.by_direction | _HAS_TERM * bool(self.term)
        counts = self.states, len(self.sounds)
        head = _HEAD.pack(self.word, flags, self.threshold, self.term[-2:], *counts)
        return head + bytes(self.sounds) + self.layer + self.term[:-2]


def sounds_of(states: int) -> tuple[int, ...]:
    """For a phrase that is not made from text."""
    return tuple(min(left, SOUND_STATES) for left in range(states, 0, -SOUND_STATES))


def layer_bytes(states: int, outputs: int) -> int:
    return (outputs + 2) * (states + -states % GROUP_STATES)


def term_inputs(outputs: int) -> int:
    """For each sound."""
    return int(lib.POPWORD_SPOT_ROW_INPUTS) + SOUND_STATES * outputs


def pack_phrases(rules: Rules, phrases: tuple[Phrase, ...]) -> bytes:
    return b"".join([RULES.pack(*astuple(rules)[:-1]), rules.pause, *(p.packed for p in phrases)])


def unpack_phrases(content: bytes, outputs: int) -> tuple[Rules, tuple[Phrase, ...]]:
    """Of a section that the engine has checked."""
    at, phrases = RULES.size + outputs + 2, []
    rules = Rules(*RULES.unpack_from(content), content[RULES.size : at])  # type: ignore[call-arg]
    while at < len(content):
        word, flags, threshold, term_head, states, count = _HEAD.unpack_from(content, at)
        layer = at + _HEAD.size + count
        term = layer + layer_bytes(states, outputs)
        at = term + bool(flags & _HAS_TERM) * count * term_inputs(outputs)
        own = tuple(content[layer - count : layer]), content[layer:term]
        weights = content[term:at] + term_head * (at > term)
        phrases.append(Phrase(word, threshold, *own, bool(flags & _BY_DIRECTION), weights))
    return rules, tuple(phrases)
