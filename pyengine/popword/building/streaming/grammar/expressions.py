"""Expressions over words, and what may come first in each.

What is left of an expression after some words is again an expression, called a rest. Equal
expressions are one number, which makes sets of rests cheap to compare.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from hassil.util import fold_case

from popword.building.streaming.grammar.lexicon import is_silent, written

MOST_STEPS = 1_500_000
JOINT = "\0"
"""Stands for a list's value, to find the letters that are written onto it."""
KEYWORD = ("keyword",)
"""The note that one of a sentence's keywords was said."""
_EDGE = "\1"
_LONGEST_WORD = 400
_TEXT, _ALL, _ANY, _EACH, _CALL, _NOTE, _END = range(7)


class Call(NamedTuple):
    """The label of an arc that stands for a whole list. `start` is that list's first node."""

    start: int
    slot: str | None


class TooLarge(Exception):
    """`blamed` is the mark of the expression that took the most work."""

    def __init__(self, blamed: Any) -> None:
        self.blamed = blamed


class End(NamedTuple):
    """`notes` are those that a path has passed, each once, in the order of their last passing."""

    meaning: Any
    mark: Any
    keywords: frozenset[str] = frozenset()
    notes: tuple[Hashable, ...] = ()


class Firsts(NamedTuple):
    """Each first token with its rests, each first list between its prefix and its rest, and the
    ends that come of saying no more."""

    tokens: dict[str, set[int]]
    calls: tuple[tuple[str, Call, int], ...]
    ends: tuple[End, ...]


class Expressions:
    def __init__(self) -> None:
        self._parts = list[tuple[Any, ...]]()
        self._numbers = dict[Hashable, int]()
        self._ends = list[End | None]()
        self._firsts = dict[tuple[int, str], Firsts]()
        self._work, self._steps = Counter[Any](), 0

    def _number(self, part: tuple[Any, ...], end: End | None = None) -> int:
        if (number := self._numbers.setdefault(part, len(self._parts))) == len(self._parts):
            self._parts.append(part)
            self._ends.append(end)
        return number

    def text(self, text: str) -> int:
        return self._number((_TEXT, text))

    def call(self, call: Call) -> int:
        return self._number((_CALL, call))

    def note(self, note: Hashable) -> int:
        """Says nothing, but a path that passes it brings it to its end."""
        return self._number((_NOTE, note))

    def any_of(self, parts: Iterable[int]) -> int:
        own = tuple(dict.fromkeys(parts))
        return own[0] if len(own) == 1 else self._number((_ANY, own))

    def in_any_order(self, parts: Iterable[int]) -> int:
        return self._number((_EACH, tuple(parts)))

    def sequence(self, parts: Iterable[int]) -> int:
        own = tuple(parts)
        return own[0] if len(own) == 1 else self._number((_ALL, own))

    def then(self, part: int, rest: int) -> int:
        """A rest is a chain of pairs, down to an end."""
        return self._number((part, rest, None), self._ends[rest])

    def ending(self, expression: int, end: End) -> int:
        """A whole path."""
        return self.then(expression, self._number((_END, end), end))

    def mark_of(self, rest: int) -> Any:
        return end.mark if (end := self._ends[rest]) else None

    def keywords_of(self, rest: int) -> frozenset[str]:
        return end.keywords if (end := self._ends[rest]) else frozenset()

    def too_large(self) -> TooLarge:
        return TooLarge(max(self._work, key=self._work.__getitem__, default=None))

    def spend(self, steps: int, rest: int | None = None) -> None:
        if rest is not None:
            self._work[self.mark_of(rest)] += steps
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise self.too_large()

    def noted(self, rest: int, note: Hashable) -> int:
        whole, chain = rest, []
        while len(part := self._parts[rest]) == 3:
            chain.append(part[0])
            rest = part[1]
        self.spend(len(chain), whole)
        end = part[1]._replace(notes=(*(each for each in part[1].notes if each != note), note))
        rest = self._number((_END, end), end)
        for each in reversed(chain):
            rest = self.then(each, rest)
        return rest

    def _after(self, token: str, rest: int) -> int:
        if (keywords := self.keywords_of(rest)) and fold_case(written(token)) in keywords:
            return self.noted(rest, KEYWORD)
        return rest

    def firsts(self, whole: int, letters: str = "") -> Firsts:
        """`letters` are those of a token that has begun."""
        if found := self._firsts.get(key := (whole, letters)):
            return found
        tokens, calls, ends = defaultdict[str, set[int]](set), [], []
        waiting, seen, parts, then = [(letters, whole)], set(), self._parts, self.then
        while waiting:
            if (state := waiting.pop()) in seen:
                continue
            seen.add(state)
            letters, rest = state
            if len(seen) > MOST_STEPS // 10 or len(letters) > _LONGEST_WORD:
                raise TooLarge(self.mark_of(whole))
            link = parts[rest]
            kind, own = parts[link[0]] if len(link) == 3 else link
            if kind == _TEXT:
                letters, space, others = (letters + own).lstrip().partition(" ")
                rest = then(self.text(others), link[1]) if others.strip() else link[1]
                if not space:
                    waiting.append((letters, rest))
                elif is_silent(letters):
                    waiting.append(("", rest))
                else:
                    tokens[letters].add(self._after(letters, rest))
            elif kind == _ALL:
                rest = link[1]
                for each in reversed(own):
                    rest = then(each, rest)
                waiting.append((letters, rest))
            elif kind == _ANY:
                waiting += [(letters, then(each, link[1])) for each in own]
            elif kind == _EACH:
                for at, each in enumerate(own):
                    others = own[:at] + own[at + 1 :]
                    after = then(self.in_any_order(others), link[1]) if others else link[1]
                    waiting.append((letters, then(each, after)))
                self.spend(len(own) ** 2 // 8, whole)
            elif kind == _NOTE:
                waiting.append((letters, self.noted(link[1], own)))
            elif kind == _CALL and not letters.startswith(JOINT):
                calls.append((letters, own, link[1]))
            elif is_silent(letters):
                ends.append(own)
            else:
                tokens[letters].add(self._after(letters, rest))
        self.spend(len(seen), whole)
        return self._firsts.setdefault(key, Firsts(tokens, tuple(calls), tuple(ends)))

    def texts(self, expression: int, mark: Any, most: int) -> list[str]:
        """Each text of an expression that calls no list, with any space at its ends."""
        edge = self.text(_EDGE)
        whole = self.ending(self.sequence([edge, expression, edge]), End(None, mark))
        found, waiting = dict[str, None](), [("", whole)]
        while waiting:
            said, rest = waiting.pop()
            firsts = self.firsts(rest)
            found |= {said.strip().replace(_EDGE, ""): None} if firsts.ends else {}
            following = [(t, each) for t, own in firsts.tokens.items() for each in sorted(own)]
            waiting += [(f"{said} {token}", each) for token, each in following]
            self.spend(len(following) + len(said) // 20, rest)
            if len(found) > most:
                raise TooLarge(mark)
        return sorted(found)
