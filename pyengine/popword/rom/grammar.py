"""The GRAM section of format 4, as docs/rom-format.md specifies it."""

import json
import math
import struct
from collections import defaultdict
from dataclasses import astuple, dataclass, replace
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

from popword.rom.phrases import GROUP_STATES

NONE = 0xFFFF
FILLER_STATES = 2
GOES_ON, CLOSED = 1, 2
_COUNTS, _RULES = struct.Struct("<10H"), struct.Struct("<H10B")
_PAIR, _ENDING, _VALUE, _SLOT = map(struct.Struct, ("<2H", "<4H", "<2Hhi", "<H"))


@dataclass(frozen=True)
class SentenceRules:
    """The fields after the section's counts, in its order."""

    pool_bytes: int
    threshold: int = 158
    beam: int = 130
    list_cost: int = 90
    gap_cost_q4: int = 32
    least_lead: int = 72
    least_evidence: int = 30
    cut_off: int = 25
    wait: int = 64
    hesitation: int = 100
    step_cost: int = 16

    @property
    def packed(self) -> bytes:
        return _RULES.pack(*astuple(self))


class Ending(NamedTuple):
    """An intent of a sentence, with a slot that it fixes, or NONE.

    It has the flag GOES_ON if the next row belongs to it, and CLOSED if no word could change it.
    """

    word: int
    slot: int
    value: int
    flags: int


@dataclass(frozen=True)
class Grammar:
    """`words` are texts with their numbers of states, and `values` are JSON."""

    rules: SentenceRules
    words: tuple[tuple[str, int], ...]
    nodes: tuple[tuple[int, int], ...]
    arcs: tuple[tuple[int, int], ...]
    calls: tuple[tuple[int, int], ...]
    endings: tuple[Ending, ...]
    values: tuple[str, ...]
    slots: tuple[str, ...]
    layers: bytes
    verifier: bytes

    @property
    def intents(self) -> set[int]:
        return {each.word for each in self.endings} - {NONE}

    def arcs_from(self, node: int) -> range:
        """Their numbers."""
        last = node + 1 == len(self.nodes)
        return range(self.nodes[node][0], len(self.arcs) if last else self.nodes[node + 1][0])

    def renumbered(self, numbers: dict[int, int]) -> "Grammar":
        """The sentences of a word that has no new number are refused."""
        endings = (each._replace(word=numbers.get(each.word, NONE)) for each in self.endings)
        return replace(self, endings=tuple(endings))


def with_closed_endings(grammar: Grammar) -> Grammar:
    """An ending that nodes share is closed only if it is so at all of them."""
    sources, reached, opened = defaultdict[int, list[int]](list), [0], list[int]()
    for node in reached:
        for label, target in (grammar.arcs[at] for at in grammar.arcs_from(node)):
            reached += [target] * (target not in sources)
            sources[target].append(node)
            call = label - len(grammar.words)
            opened += [node] * (call >= 0 and grammar.calls[call][1] != NONE)
    # What each node's paths can end as, going back from the ends. NONE stands for several things.
    ends = {node: end for node in reached if (end := grammar.nodes[node][1]) != NONE}
    waiting = list(outcomes := ends | dict.fromkeys(opened, NONE))
    for node in waiting:
        for source in sources[node]:
            if outcomes.get(source) not in (outcomes[node], NONE):
                outcomes[source] = NONE if source in outcomes else outcomes[node]
                waiting.append(source)
    open_ends, first = {end for node, end in ends.items() if outcomes[node] == NONE}, 0
    endings = []
    for row, each in enumerate(grammar.endings):
        flags = GOES_ON * bool(each.flags & GOES_ON) | CLOSED * (first not in open_ends)
        endings.append(each._replace(flags=flags))
        first = first if flags & GOES_ON else row + 1
    return replace(grammar, endings=tuple(endings))


def pack_grammar(grammar: Grammar) -> bytes:
    offsets, texts = dict[str, int](), bytearray()

    def place(text: str) -> int:
        if offsets.setdefault(text, len(texts)) == len(texts):
            texts.extend(text.replace("\0", "").encode() + b"\0")
        return offsets[text]

    def value_row(text: str) -> tuple[int, int, int, int]:
        if isinstance(value := json.loads(text), str):
            return place(value), 0, 0, 0
        fits = isinstance(value, int | float) and abs(value) < 2**31
        rest, whole = math.modf(value) if fits else (0, 0)
        return place(text), 1, round(1000 * rest), int(whole)

    firsts = list(
        accumulate(
            (states for _, states in grammar.words), initial=len(grammar.words) + FILLER_STATES
        )
    )
    names = [*(place(text) for text, _ in grammar.words), 0]
    tables = [
        (_PAIR, list(zip(firsts, names, strict=True))),
        (_PAIR, [*grammar.nodes, (len(grammar.arcs), NONE)]),
        (_PAIR, list(grammar.arcs)),
        (_PAIR, list(grammar.calls)),
        (_ENDING, list(grammar.endings)),
        (_VALUE, list(map(value_row, grammar.values))),
        (_SLOT, [(place(each),) for each in grammar.slots]),
    ]
    counts = [len(rows) for _, rows in tables]  # type: ignore[arg-type]
    counts += -(-firsts[-1] // GROUP_STATES), len(grammar.verifier), len(texts)
    rows = (b"".join(starmap(row.pack, own)) for row, own in tables)  # type: ignore[arg-type]
    return b"".join(
        [
            _COUNTS.pack(*counts),
            grammar.rules.packed,
            *rows,
            grammar.layers,
            grammar.verifier,
            texts,
        ]
    )


def unpack_grammar(content: bytes) -> Grammar:
    """Of a section that the engine has checked."""
    *counts, _, verifier_bytes, text_bytes = _COUNTS.unpack_from(content)
    numbers, at, tables = _RULES.unpack_from(content, _COUNTS.size), _COUNTS.size + _RULES.size, []
    for row, count in zip([_PAIR] * 4 + [_ENDING, _VALUE, _SLOT], counts, strict=True):
        tables.append(list(row.iter_unpack(content[at : at + count * row.size])))
        at += count * row.size
    words, nodes, arcs, calls, endings, values, slots = tables

    def text(offset: int) -> str:
        start = len(content) - text_bytes + offset
        return content[start : content.index(0, start)].decode()

    return Grammar(
        SentenceRules(*numbers),
        words=tuple((text(name), end - first) for (first, name), (end, _) in pairwise(words)),
        nodes=tuple(nodes[:-1]),
        arcs=tuple(arcs),
        calls=tuple(calls),
        endings=tuple(map(Ending._make, endings)),
        values=tuple(
            text(n) if kind else json.dumps(text(n), ensure_ascii=False) for n, kind, *_ in values
        ),
        slots=tuple(text(name) for (name,) in slots),
        layers=content[at : -text_bytes - verifier_bytes],
        verifier=content[-text_bytes - verifier_bytes : -text_bytes],
    )
