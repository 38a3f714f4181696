"""A grammar's lists, each as a small graph that the sentences call."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from hassil import expression as syntax
from hassil.intents import IntentData, Intents, RangeSlotList, TextSlotList, TextSlotValue
from hassil.util import CJK_WHITESPACE, check_excluded_context, check_required_context, fold_case

from popword.building.streaming.grammar.expressions import Call, End, Expressions
from popword.building.streaming.grammar.graphs import Graph
from popword.building.streaming.grammar.lexicon import Lexicon, is_silent, tokens, written
from popword.building.streaming.grammar.ranges import numbers_of
from popword.building.streaming.grammar.reading import Unheard
from popword.building.streaming.grammar.shape import MOST_VALUES

MOST_JOINED = 300
"""Values with letters joined on. Each is one more word in the ROM."""

Notes = tuple[Hashable, ...]


class Context(NamedTuple):
    """The note that a value gave this key of a context. `value` is JSON, if it fills a slot."""

    key: str
    value: str | None


class _Way(NamedTuple):
    """One way to say a value, which is JSON."""

    expression: int
    value: str


def as_json(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(int(value) if whole else value, ensure_ascii=False, default=str)


def _suits(value: TextSlotValue, block: IntentData) -> bool:
    """A sentence may ask for a kind of thing, as `domain: light` does."""
    required = {"domain": block.name_domains} | block.requires_context
    return check_required_context(
        required, value.context, allow_missing_keys=True
    ) and check_excluded_context(block.excludes_context, value.context)


def _context(value: TextSlotValue, block: IntentData) -> Iterator[Context]:
    for key, wanted in block.requires_context.items():
        if key in (own := value.context or {}):
            given = own[key].get("value") if isinstance(own[key], dict) else own[key]
            fills = isinstance(wanted, dict) and wanted.get("slot")
            yield Context(key, as_json(given) if fills else None)


def _inline_range(reference: syntax.ListReference) -> RangeSlotList | None:
    """hassil also takes {1000:x} for a range, from 1 to 0."""
    if ".." not in reference.list_name or not (ends := reference.get_inline_range()):
        return None
    if ends[0] > ends[1] or ends[2] < 1:
        raise Unheard(
            f"the range {{{reference.list_name}}} must count up, as {{1..10,2:slot}} does"
        )
    return RangeSlotList(reference.list_name, *ends)


class Lists:
    """`phrases` has, for each list by its name, its plain texts with their values."""

    def __init__(
        self,
        intents: Intents,
        expressions: Expressions,
        lexicon: Lexicon,
        of_value: Callable[[syntax.Expression], int],
    ) -> None:
        self._intents, self._expressions, self._lexicon = intents, expressions, lexicon
        self._of_value = of_value
        self.graph = Graph(expressions, lexicon, self._join, self._sift)
        self.phrases = defaultdict[str, dict[str, str]](dict)
        self.warnings = dict[str, None]()
        self._parts = dict[object, list[tuple[Notes, int]]]()
        self._starts = dict[tuple[_Way, ...], int | None]()
        self._ways = dict[int, tuple[str, tuple[_Way, ...]]]()
        self._sifted = dict[object, dict[bool, int | None]]()
        self._joined, self._joined_values = dict[tuple[str, int, str], int | None](), 0

    def _find(
        self, reference: syntax.ListReference, block: IntentData
    ) -> TextSlotList | RangeSlotList:
        name = reference.list_name
        found = block.slot_lists.get(name) or self._intents.slot_lists.get(name)
        if not (found := found or _inline_range(reference)):
            raise Unheard(
                f"there is no list {{{name}}}. Add it under `lists:`, here or in another --grammar"
            )
        if not isinstance(found, TextSlotList | RangeSlotList):
            raise Unheard(
                f"{{{name}}} is a wildcard, and only known words can be heard. Give it `values:`, "
                "or leave this sentence out"
            )
        return found

    def _start(self, name: str, ways: tuple[_Way, ...]) -> int | None:
        def settle(ends: set[End]) -> tuple[Any, ...]:
            first, *others = dict.fromkeys(value for _, value in sorted(e.meaning for e in ends))
            if others:
                told = (
                    f"in {{{name}}}, the same words mean {first} and {others[0]}, and give {first}"
                )
                self.warnings[told] = None
            return ((0, first),)

        if ways not in self._starts:
            ending = self._expressions.ending
            paths = (ending(w.expression, End((at, w.value), name)) for at, w in enumerate(ways))
            start = self.graph.node(paths, settle)
            # A list of nothing but silence cannot be heard.
            if start is not None and self.graph.nodes[start][0]:
                self._ways.setdefault(start, (name, ways))
            self._starts[ways] = start if start in self._ways else None
        return self._starts[ways]

    def of_texts(self, name: str, texts: Iterable[int]) -> int | None:
        """The first node of a list that fills no slot."""
        return self._start(name, tuple(_Way(each, "null") for each in texts))

    def _join(self, prefix: str, call: Call, suffix: str) -> list[Call] | None:
        name, ways = self._ways[call.start]
        if not all(is_silent(each) or self._lexicon.words(each) for each in (prefix, suffix)):
            return []
        if (key := (prefix, call.start, suffix)) not in self._joined:
            if self._joined_values + len(ways) > MOST_JOINED:
                told = (
                    f"over {MOST_JOINED:,} values have letters joined on, as in "
                    '"{name}s". The rest of those letters are heard as words of their own'
                )
                self.warnings[told] = None
                return None
            text, sequence = self._expressions.text, self._expressions.sequence
            own = (_Way(sequence([text(prefix), said, text(suffix)]), out) for said, out in ways)
            self._joined[key] = self._start(name, tuple(own))
            self._joined_values += len(ways)
        return [] if (start := self._joined[key]) is None else [Call(start, call.slot)]

    def _spoken(self, text: str) -> int:
        spaced = self._intents.settings.ignore_whitespace
        return self._expressions.text(f" {text} " if spaced else text)

    def _sift(self, call: Call, keywords: frozenset[str]) -> list[tuple[Call, bool]]:
        if (key := (call.start, keywords)) not in self._sifted:
            (name, ways), groups = self._ways[call.start], defaultdict[bool, list[_Way]](list)
            for said, out in ways:
                for text in self._expressions.texts(said, name, MOST_VALUES):
                    has = not keywords.isdisjoint(fold_case(written(text)).split())
                    groups[has].append(_Way(self._spoken(text), out))
            self._sifted[key] = {has: self._start(name, tuple(own)) for has, own in groups.items()}
        starts = self._sifted[key].items()
        return [(Call(start, call.slot), has) for has, start in starts if start is not None]

    def _numbers(self, found: RangeSlotList) -> Iterator[tuple[Notes, _Way]]:
        unsaid, said = list[float](), False
        for number, texts in numbers_of(found, self._intents.language, self._lexicon):
            value = as_json(round(number * (found.multiplier or 1), 6))
            yield from (((), _Way(self._spoken(t), value)) for t in texts)
            unsaid += [] if texts else [number]
            said |= bool(texts)
        if not said:
            raise Unheard(
                f"numbers cannot be spelled in {self._intents.language}. List them as values"
            )
        if unsaid:
            told = (
                f"in {{{found.name}}}, {len(unsaid)} numbers cannot be spelled, such as {unsaid[0]}"
            )
            self.warnings[f"{told}. List them as values"] = None

    def _values(self, found: TextSlotList, block: IntentData) -> Iterator[tuple[Notes, _Way]]:
        """hassil tries the plain texts before the templates."""
        name, suiting = str(found.name), (each for each in found.values if _suits(each, block))
        for value in sorted(suiting, key=lambda v: not isinstance(v.text_in, syntax.TextChunk)):
            notes, expression = tuple(_context(value, block)), self._of_value(value.text_in)
            if isinstance(value.text_in, syntax.TextChunk):
                self.phrases[name].setdefault(tokens(value.text_in.text), as_json(value.value_out))
            if value.value_out is not None:
                yield notes, _Way(expression, as_json(value.value_out))
                continue
            for text in filter(str.strip, self._expressions.texts(expression, name, MOST_VALUES)):
                own = written(text).strip()
                own = (
                    CJK_WHITESPACE.sub("", own) if self._intents.settings.ignore_whitespace else own
                )
                out = as_json(own)
                yield notes, _Way(self._spoken(text), out)

    def parts(self, reference: syntax.ListReference, block: IntentData) -> list[tuple[Notes, int]]:
        """The first node of each part of a list, whose values bring a sentence the same notes."""
        found = self._find(reference, block)
        if isinstance(found, RangeSlotList):
            ways, asked = self._numbers(found), repr(found)
        else:
            kinds = block.requires_context, block.excludes_context, block.name_domains
            ways, asked = self._values(found, block), repr((id(found), kinds))
        if asked not in self._parts:
            groups = defaultdict[Notes, list[_Way]](list)
            for notes, way in ways:
                groups[notes].append(way)
            starts = ((n, self._start(str(found.name), tuple(own))) for n, own in groups.items())
            self._parts[asked] = [(notes, start) for notes, start in starts if start is not None]
        return self._parts[asked]
