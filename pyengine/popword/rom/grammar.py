"""The GRAM section of format 4, as docs/rom-format.md specifies it."""

import json
import math
import struct
from dataclasses import astuple, dataclass, replace
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

from popword.rom.phrases import GROUP_STATES

NONE = 0xFFFF
FILLER_STATES = 2
_COUNTS, _RULES = struct.Struct("<9H"), struct.Struct("<H11B")
_PAIR, _ENDING, _VALUE, _SLOT = map(struct.Struct, ("<2H", "<4H", "<2Hhi", "<H"))


@dataclass(frozen=True)
class SentenceRules:
    """The fields after the section's counts, in its order."""

    pool_bytes: int
    threshold: int = 190
    beam: int = 130
    word_cost: int = 30
    gap_cost_q4: int = 32
    misfit_q6: int = 7
    least_evidence: int = 30
    cut_off: int = 25
    wait: int = 26
    hesitation: int = 100
    before_cost: int = 6
    after_cost: int = 18


class Ending(NamedTuple):
    """An intent of a sentence, with a slot that it fixes, or NONE. The next row may go on."""

    word: int
    slot: int
    value: int
    goes_on: int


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
    counts = *(len(rows) for _, rows in tables), -(-firsts[-1] // GROUP_STATES), len(texts)  # type: ignore[arg-type]
    rows = (b"".join(starmap(row.pack, own)) for row, own in tables)  # type: ignore[arg-type]
    return b"".join(
        [_COUNTS.pack(*counts), _RULES.pack(*astuple(grammar.rules)), *rows, grammar.layers, texts]
    )


def unpack_grammar(content: bytes) -> Grammar:
    """Of a section that the engine has checked."""
    *counts, _, text_bytes = _COUNTS.unpack_from(content)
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
        layers=content[at:-text_bytes],
    )
