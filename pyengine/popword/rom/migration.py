"""A ROM of format 3 as one of format 4, which docs/rom-format.md compares.

Its encoder stays byte for byte, so its fingerprint does, and its enrolments still load. The rules
and the verifier are those of that format's shipped encoder of the nearest size.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace

from popword._native import lib
from popword.rom.causal_layers import BLOCK_SPAN, Kind, Layer, pack_table
from popword.rom.grammar import SentenceRules, pack_grammar, unpack_grammar, with_closed_endings
from popword.rom.phrases import (
    ALWAYS_OPEN_CEILING,
    COMMAND_CEILING,
    ENDS_WORD,
    ENROLLED_COMMAND,
    ENROLLED_WAKE,
    RULES,
    WAKE_CEILING,
    Phrase,
    layer_bytes,
    sounds_of,
)
from popword.rom.sections import SECTIONS_AT, pack_sections, sealed, sections_in

_HEAD = struct.Struct("<B?HHBB")
_OLD_RULES, _CUT = 28, 5
_GRAMMAR_HEAD = struct.Struct("<16s2sH16x")  # eight counts, that of the texts, the pool, old rules
_VERSION, _ENROL_THRESHOLDS = slice(4, 6), (slice(16, 18), slice(20, 22))
_WAITS, _GATE = slice(3, 5), slice(6, 10)


def _table(zones: bytes) -> list[Layer]:
    """Format 3 has a byte before each block, with its dilation and its shift."""
    units, blocks, span = zones[0], zones[1], lib.POPWORD_SPOT_SPAN
    layers = [Layer(Kind.INPUT, span, 1, 1, 0, units, 2)]
    at = 2 + (span * lib.POPWORD_SPOT_MOST_INPUTS + 2) * units
    for _ in range(blocks):
        shift, dilation = divmod(zones[at], 32)
        layers.append(Layer(Kind.BLOCK, BLOCK_SPAN, 1, dilation, shift, units, at + 1))
        at += 1 + (units + 6) * units
    return [*layers, Layer(Kind.OUTPUT, 1, 1, 1, 0, (len(zones) - at) // (units + 2), at)]


def _wake_threshold(old: int, states: int, rules: bytes) -> int:
    """A line through both formats' thresholds, for 22 phrases at three rates of false wakes.

    Its slope is halved, since a low old threshold may also mean only that the phrase is common.
    """
    usual = 165 if rules[_CUT] > 10 else 146  # the small encoder cut less of its evidence
    return round(min(161 + 0.65 * (old + 500 / states - usual), WAKE_CEILING + 4))


def _phrases(content: bytes, outputs: int, wake_count: int) -> Iterator[Phrase]:
    at = _OLD_RULES + outputs + 2
    while at < len(content):
        word, by_direction, old, _, states, parts = _HEAD.unpack_from(content, at)
        layer = at + _HEAD.size + parts
        at, sounds = layer + layer_bytes(states, outputs), tuple(content[layer - parts : layer])
        if tuple(each % ENDS_WORD for each in sounds) != sounds_of(states):
            sounds = sounds_of(states)
        if by_direction:
            threshold = ENROLLED_WAKE if word < wake_count else ENROLLED_COMMAND
        elif word < wake_count:
            threshold = _wake_threshold(old, max(states, 1), content)
        else:
            threshold = COMMAND_CEILING if wake_count else ALWAYS_OPEN_CEILING
        yield Phrase(word, threshold, sounds, content[layer:at], by_direction)


def _grammar(content: bytes, verifier: bytes) -> bytes:
    counts, texts, pool = _GRAMMAR_HEAD.unpack_from(content)
    head = counts + bytes(2) + texts + SentenceRules(pool).packed
    grammar = unpack_grammar(head + content[_GRAMMAR_HEAD.size :])
    return pack_grammar(with_closed_endings(replace(grammar, verifier=verifier)))


def migrated(image: bytes, encoders: Iterable[tuple[bytes, bytes]]) -> bytes:
    """`encoders` are the shipped ones' images, each with its sentences' verifier. The engine has
    yet to check the result.

    A malformed ROM may raise LookupError, ValueError or struct.error.
    """
    sections = sections_in(image)
    zones, old, settings = sections[b"ZONE"], sections[b"PHRS"], bytearray(sections[b"SPOT"])
    shipped, verifier = min(
        encoders, key=lambda each: abs(len(sections_in(each[0])[b"ZONE"]) - len(zones))
    )
    given, head, table = sections_in(shipped), bytearray(image[:SECTIONS_AT]), _table(zones)
    for part in _VERSION, *_ENROL_THRESHOLDS:
        head[part] = shipped[part]
    for part in _WAITS, _GATE:
        settings[part] = given[b"SPOT"][part]
    first = _OLD_RULES + table[-1].width + 2
    phrases = (each.packed for each in _phrases(old, table[-1].width, settings[0]))
    sections |= {
        b"SPOT": bytes(settings),
        b"LAYR": pack_table(table),
        b"PHRS": b"".join([given[b"PHRS"][: RULES.size], old[_OLD_RULES:first], *phrases]),
        b"VRFY": given[b"VRFY"],
    }
    if grammar := sections.get(b"GRAM"):
        sections[b"GRAM"] = _grammar(grammar, verifier)
    return sealed(bytes(head) + pack_sections(sections.items()))
