"""Expressions to a minimal graph of words, without ever listing the sentences.

Each set of rests that some words can lead to serves as a node.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from popword.building.streaming.grammar.expressions import (
    JOINT,
    KEYWORD,
    Call,
    End,
    Expressions,
    Firsts,
    TooLarge,
)
from popword.building.streaming.grammar.lexicon import Lexicon, Word, is_silent

MOST_ARCS = 60_000
_MOST_TOKENS = 10_000  # more than any ROM holds, so pronouncing them would be time lost
_MOST_TRIED = 200_000
_LONGEST_PATH = 200

Label = Word | Call
Node = tuple[tuple[tuple[Label, int], ...], tuple[Any, ...]]
"""Its arcs, and what a path means if it ends there."""
Settle = Callable[[set[End]], tuple[Any, ...]]
"""From the ends that meet at a node to its meanings."""
Join = Callable[[str, Call, str], list[Call] | None]
"""The list, if it can be said, with a prefix and a suffix on each value. None keeps them apart."""
Sift = Callable[[Call, frozenset[str]], list[tuple[Call, bool]]]
"""A list in two parts: the values that have one of these keywords, and the others."""


def _preference(label: Label) -> tuple[bool, str]:
    """Of "%" and "percent", a transcript shows the word."""
    return isinstance(label, Call) or not label.text.isalpha(), repr(label)


class Graph:
    """Paths through a word that cannot be pronounced are left out."""

    def __init__(self, expressions: Expressions, lexicon: Lexicon, join: Join, sift: Sift) -> None:
        self._expressions, self._lexicon = expressions, lexicon
        self._join, self._sift = join, sift
        self.nodes = list[Node]()
        self._numbers = dict[Node, int]()
        self._made = dict[frozenset[int], int | None]()
        self._calls = dict[int, list[tuple[str | Call, int]]]()
        self._arcs = self._tried = 0

    def _suffixes(self, rest: int) -> Iterator[tuple[str, int]]:
        """Leaves out each that may also be said as a word of its own, as in "{n}[ ]minutes"."""
        found, sound_of = self._expressions.firsts(rest, JOINT).tokens, self._lexicon.sound_of
        if found.keys() == {JOINT}:
            yield "", rest
            return
        spaced = found.get(JOINT, set())
        apart = [self._expressions.firsts(each).tokens for each in spaced]
        for token, rests in found.items():
            suffix = token.removeprefix(JOINT)
            self._expressions.spend(len(rests) * (1 + sum(map(len, apart))), rest)
            for each in rests:
                words = (word for own in apart for word in own if each in own[word])
                if not suffix or not (
                    each in spaced
                    if is_silent(suffix)
                    else any(sound_of(word) & sound_of(suffix) for word in words)
                ):
                    yield suffix, each

    def _steps_to_lists(self, firsts: Firsts) -> Iterator[tuple[str | Call, int]]:
        expressions = self._expressions
        for prefix, call, after in firsts.calls:
            spaced = map(expressions.firsts, firsts.tokens.get(prefix.rstrip("-_"), ()))
            others = [firsts] if is_silent(prefix) else spaced
            if prefix and any(("", call, after) in each.calls for each in others):
                continue  # it may also be said as a word of its own
            for suffix, rest in self._suffixes(after):
                expressions.spend(1, rest)
                if not prefix and not suffix:
                    yield call, rest
                elif (joined := self._join(prefix, call, suffix)) is not None:
                    yield from ((each, rest) for each in joined)
                else:
                    rest = expressions.then(expressions.text(f" {suffix} "), rest)
                    if is_silent(prefix):
                        yield call, rest
                    else:
                        yield prefix, expressions.then(expressions.call(call), rest)

    def _with_keywords(
        self, steps: Iterable[tuple[str | Call, int]]
    ) -> Iterator[tuple[str | Call, int]]:
        for step, rest in steps:
            if isinstance(step, Call) and (keywords := self._expressions.keywords_of(rest)):
                noted = self._expressions.noted(rest, KEYWORD)
                yield from ((c, noted if has else rest) for c, has in self._sift(step, keywords))
            else:
                yield step, rest

    def _steps(self, rests: Iterable[int]) -> tuple[dict[Label, set[int]], set[End]]:
        by_token, ends = defaultdict[str | Call, set[int]](set), set[End]()
        for rest in rests:
            firsts = self._expressions.firsts(rest)
            ends.update(firsts.ends)
            self._expressions.spend(len(firsts.tokens) + len(firsts.calls), rest)
            for token, following in firsts.tokens.items():
                by_token[token] |= following
            if firsts.calls:
                if rest not in self._calls:
                    self._calls[rest] = list(self._with_keywords(self._steps_to_lists(firsts)))
                for step, each in self._calls[rest]:
                    by_token[step].add(each)
        if len(by_token) > _MOST_TOKENS:
            raise self._expressions.too_large()
        steps = defaultdict[Label, set[int]](set)
        for step, following in by_token.items():
            for label in [step] if isinstance(step, Call) else self._lexicon.words(step):
                steps[label] |= following
        return steps, ends

    def node(self, paths: Iterable[int], settle: Settle, depth: int = 0) -> int | None:
        """Where these paths start, or None if none of them can be said."""
        if (rests := frozenset(paths)) in self._made:
            return self._made[rests]
        if depth > _LONGEST_PATH:
            raise TooLarge(self._expressions.mark_of(min(rests)))
        steps, ends = self._steps(sorted(rests))
        arcs = dict[object, tuple[Label, int]]()
        for label in sorted(steps, key=_preference):
            if (to := self.node(steps[label], settle, depth + 1)) is not None:
                arcs.setdefault(
                    (label if isinstance(label, Call) else label.sound, to), (label, to)
                )
        node = tuple(arcs.values()), settle(ends) if ends else ()
        return self._made.setdefault(rests, self.added(node))

    def added(self, node: Node) -> int | None:
        """Its number, or None if it leads nowhere and means nothing."""
        self._tried += 1
        if any(node) and node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            self._arcs += len(node[0])
        if self._arcs > MOST_ARCS or self._tried > _MOST_TRIED:
            raise self._expressions.too_large()
        return self._numbers.get(node)


def reached(nodes: list[Node], start: int, lists: bool = True) -> list[int]:
    """The nodes that some path passes, with or without those of the lists that it calls."""
    found, seen = [start], {start}
    for node in found:
        for label, to in nodes[node][0]:
            for each in to, label.start if lists and isinstance(label, Call) else to:
                if each not in seen:
                    seen.add(each)
                    found.append(each)
    return found
