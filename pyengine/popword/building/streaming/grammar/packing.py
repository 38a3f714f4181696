"""A compiled graph as the tables of a ROM, with each word's states from the text network."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

from popword._native import lib
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.grammar.compiler import Compiled
from popword.building.streaming.grammar.expressions import Call
from popword.building.streaming.grammar.lexicon import Word
from popword.building.streaming.text_network import Floats, TextNetwork
from popword.building.streaming.typed import layers_of
from popword.errors import PopwordError
from popword.rom.grammar import NONE, Ending, Grammar, SentenceRules, with_closed_endings
from popword.text.features import ANY, SILENCE, STATES, Codes, broad, codes_of, in_context
from popword.text.pronouncing import pronounce

Key = TypeVar("Key", bound=Hashable)

_POOL_BYTES, _POOL_BYTES_AN_ARC, _LARGEST_POOL = 13_000, 3, 40_000
_ACTIVE_BYTES, _PATH_BYTES = 10, 6
_MOST_SLOTS = 255
_MOST_FAN_OUT = lib.POPWORD_SPOT_MOST_FAN_OUT


def _numbered(numbers: dict[Key, int], key: Key) -> int:
    return numbers.setdefault(key, len(numbers))


class WordPacker:
    """It keeps each word's states, since training packs the same words many times."""

    def __init__(self, network: TextNetwork) -> None:
        self._network, self._known = network, dict[bytes, Floats]()
        uh_mm = pronounce("/ˈʌːm/", "en-us")
        self._fillers = self._states(codes_of(uh_mm.sounds, uh_mm.english))[1::STATES]

    def _states(self, codes: Codes) -> Floats:
        """A word may stand next to any other, or next to a pause."""
        if (key := codes.tobytes()) not in self._known:
            both = (self._network.states(in_context(broad(codes), e)) for e in (ANY, SILENCE))
            fluent, halting = (np.c_[each.weights, each.biases] for each in both)
            self._known[key] = (3 * fluent + halting) / 4
        return self._known[key]

    def layers(self, words: Sequence[Codes]) -> bytes:
        """Of a grammar whose words have these sounds."""
        states = list(map(self._states, words))
        every = np.concatenate([[e[0] for e in states], self._fillers, *states], dtype=np.float32)
        return layers_of(every[:, :-1], every[:, -1])


def _endings(
    meanings: Sequence[tuple[int, str, tuple[tuple[str, str], ...]]],
) -> list[tuple[str, str | None, str]]:
    """Of the ways in which one sentence means an intent, the file's first counts."""
    first = {intent: slots for _, intent, slots in reversed(meanings)}
    order = dict.fromkeys(intent for _, intent, _ in meanings)
    return [(name, slot, value) for name in order for slot, value in first[name] or [(None, "")]]


def pack(compiled: Compiled, encoder: Encoder, words: Sequence[str]) -> Grammar:
    """`words` are the ROM's, with the intents among them."""
    order, lexicon, calls = {compiled.start: 0}, dict[Word, int](), dict[Call, int]()
    reached = [compiled.start]
    for node in reached:
        for label, target in compiled.nodes[node][0]:
            _numbered(calls, label) if isinstance(label, Call) else _numbered(lexicon, label)
            for each in target, label.start if isinstance(label, Call) else target:
                if _numbered(order, each) == len(reached):
                    reached.append(each)
    slots, values = dict[str, int](), dict[str, int]()
    nodes, arcs, endings, rows_of = [], list[tuple[int, int]](), list[Ending](), dict[object, int]()
    for node in reached:
        own, meanings = compiled.nodes[node]
        called = (compiled.nodes[label.start][0] for label, _ in own if isinstance(label, Call))
        if len(own) + sum(map(len, called)) > _MOST_FAN_OUT:
            raise PopwordError(
                f"at most {_MOST_FAN_OUT:,} words may be next at one place in a sentence. "
                "Use shorter lists"
            )
        end = NONE
        if meanings and len(meanings[0]) == 2:
            end = _numbered(values, meanings[0][1])
        elif meanings:
            rows = tuple(_endings(meanings))
            if (end := rows_of.setdefault(rows, len(endings))) == len(endings):
                for at, (intent, slot, value) in enumerate(rows, 1):
                    fixed = (
                        (NONE, 0)
                        if slot is None
                        else (_numbered(slots, slot), _numbered(values, value))
                    )
                    endings.append(Ending(words.index(intent), *fixed, at < len(rows)))
        nodes.append((len(arcs), end))
        arcs += [
            (len(lexicon) + calls[label] if isinstance(label, Call) else lexicon[label], order[to])
            for label, to in own
        ]
    lists = tuple(
        (order[each.start], NONE if each.slot is None else _numbered(slots, each.slot))
        for each in calls
    )
    if len(slots) > _MOST_SLOTS:
        raise PopwordError(f"a grammar has at most {_MOST_SLOTS} slots")
    sounds = [
        codes_of(each.sounds, each.english) for each in map(compiled.words.__getitem__, lexicon)
    ]
    states = [STATES * len(each) for each in sounds]
    sizes = [_ACTIVE_BYTES + _PATH_BYTES * each for each in states]
    whole = sum(sizes[label] for label, _ in arcs if label < len(sizes))
    pool = min(
        2 * whole * max(len(lists), 1), _POOL_BYTES + _POOL_BYTES_AN_ARC * len(arcs), _LARGEST_POOL
    )
    grammar = Grammar(
        SentenceRules(pool_bytes=pool),
        words=tuple(zip((each.text for each in lexicon), states, strict=True)),
        nodes=tuple(nodes),
        arcs=tuple(arcs),
        calls=lists,
        endings=tuple(endings),
        values=tuple(values),
        slots=tuple(slots),
        layers=WordPacker(encoder.text).layers(sounds),
        verifier=encoder.sentence_verifier,
    )
    return with_closed_endings(grammar)
