"""Expressions to a minimal graph of words, without ever listing the sentences.

What is left of an expression after some words is again an expression, so the sets of such rests
serve as the nodes. Equal expressions are one number, which makes those sets cheap to compare.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MOST_STEPS = 3_000_000
MOST_ARCS = 60_000
_LONGEST_PATH = 200


class Call(NamedTuple):
    """The label of an arc that stands for a whole list. `start` is that list's first node."""

    start: int
    slot: str | None


class TooLarge(Exception):
    """`blamed` is the mark of the expression that took the most work."""

    def __init__(self, blamed: Any) -> None:
        self.blamed = blamed


Label = str | Call
Node = tuple[tuple[tuple[Label, int], ...], tuple[Any, ...]]
"""Its arcs, and what a path means if it ends there."""

_TEXT, _ALL, _ANY, _EACH, _CALL, _END = range(6)


@dataclass
class Graph:
    """`can_say` tells whether a word can be pronounced. Paths through any other are left out."""

    can_say: Callable[[str], bool]
    nodes: list[Node] = field(default_factory=list)
    _node_numbers: dict[Node, int] = field(default_factory=dict)
    _parts: list[tuple[Any, ...]] = field(default_factory=list)
    _numbers: dict[Hashable, int] = field(default_factory=dict)
    _steps_of: dict[int, tuple[dict[Label, set[int]], set[Any]]] = field(default_factory=dict)
    _made: dict[frozenset[int], int | None] = field(default_factory=dict)
    _marks: dict[int, Any] = field(default_factory=dict)
    _work: dict[Any, int] = field(default_factory=lambda: defaultdict(int))
    _steps: int = 0
    _arcs: int = 0

    def _number(self, *part: Any) -> int:
        if part not in self._numbers:
            self._numbers[part] = len(self._parts)
            self._parts.append(part)
        return self._numbers[part]

    def text(self, text: str) -> int:
        return self._number(_TEXT, text)

    def call(self, call: Call) -> int:
        return self._number(_CALL, call)

    def any_of(self, parts: Iterable[int]) -> int:
        return self._number(_ANY, tuple(dict.fromkeys(parts)))

    def in_any_order(self, parts: Iterable[int]) -> int:
        return self._number(_EACH, tuple(parts))

    def sequence(self, parts: Iterable[int], rest: int | None = None) -> int:
        rest = self.text("") if rest is None else rest
        for part in reversed(list(parts)):
            rest = self._then(part, rest)
        return rest

    def _then(self, part: int, rest: int) -> int:
        number = self._number(_ALL, part, rest)
        if rest in self._marks:
            self._marks.setdefault(number, self._marks[rest])
        return number

    def ending(self, expression: int, meaning: Any, mark: Any) -> int:
        """A whole path. Of several meanings, the least comes first."""
        self._marks.setdefault(end := self._number(_END, meaning, mark), mark)
        return self._then(expression, end)

    def _spend(self, steps: int, rest: int) -> None:
        self._work[self._marks.get(rest)] += steps
        self._steps += steps
        if self._steps > MOST_STEPS or self._arcs > MOST_ARCS:
            raise TooLarge(max(self._work, key=self._work.__getitem__))

    def _first_steps(self, whole: int) -> tuple[dict[Label, set[int]], set[Any]]:
        """Each first word or list with what may follow it, and the meanings of saying no more."""
        if whole in self._steps_of:
            return self._steps_of[whole]
        steps, meanings = defaultdict[Label, set[int]](set), set()
        waiting, seen = [("", whole)], set()
        while waiting:
            if (state := waiting.pop()) in seen:
                continue
            seen.add(state)
            self._spend(1, whole)
            letters, rest = state
            kind, *own = self._parts[rest]
            if kind == _END or self._parts[own[0]][0] == _CALL:
                if letters:
                    steps[letters].add(rest)
                elif kind == _END:
                    meanings.add(own[0])
                else:
                    steps[self._parts[own[0]][1]].add(own[1])
                continue
            (kind, first, *more), rest = self._parts[own[0]], own[1]
            if kind == _TEXT:
                word, space, others = (letters + first).lstrip().partition(" ")
                if space:
                    steps[word].add(self._then(self.text(others), rest) if others.strip() else rest)
                else:
                    waiting.append((word, rest))
            elif kind == _ALL:
                waiting.append((letters, self._then(first, self._then(more[0], rest))))
            elif kind == _ANY:
                waiting += [(letters, self._then(each, rest)) for each in first]
            else:
                for at, each in enumerate(first):
                    others = first[:at] + first[at + 1 :]
                    after = self._then(self.in_any_order(others), rest) if others else rest
                    waiting.append((letters, self._then(each, after)))
        self._steps_of[whole] = steps, meanings
        return steps, meanings

    def node(self, paths: Iterable[int], depth: int = 0) -> int | None:
        """Where these paths start, or None if none of them can be said."""
        if (rests := frozenset(paths)) in self._made:
            return self._made[rests]
        steps, meanings = defaultdict[Label, set[int]](set), set()
        for rest in sorted(rests):
            if depth > _LONGEST_PATH:
                raise TooLarge(self._marks.get(rest))
            own, ends = self._first_steps(rest)
            meanings |= ends
            self._spend(len(own), rest)
            for label, following in own.items():
                steps[label] |= following
        said = [each for each in steps if isinstance(each, Call) or self.can_say(each)]
        targets = ((each, self.node(steps[each], depth + 1)) for each in sorted(said, key=repr))
        node = (
            tuple((label, to) for label, to in targets if to is not None),
            tuple(sorted(meanings)),
        )
        if any(node) and node not in self._node_numbers:
            self._node_numbers[node] = len(self.nodes)
            self.nodes.append(node)
            self._arcs += len(node[0])
        return self._made.setdefault(rests, self._node_numbers.get(node))
