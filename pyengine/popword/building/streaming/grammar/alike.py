"""Values and sentences that sound alike, and so will be mixed up."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from itertools import combinations

from popword.building.streaming.grammar.expressions import Call
from popword.building.streaming.grammar.graphs import Label, Node
from popword.building.streaming.grammar.lexicon import Lexicon, written
from popword.text.sounds import spelling

_MOST_VALUES_TOLD = 30  # a house's owner will want to rename them all
_MOST_PAIRS = 300_000

_Sounds = tuple[Hashable, ...]
_Path = tuple[int, tuple[Label, ...]]


def first_few(told: list[str], rest: str, most: int = 5) -> list[str]:
    more = len(told) - most
    return told[:most] + [f"{more} more {rest}"] * (more > 0)


def alike_values(phrases: Mapping[str, Mapping[str, str]], lexicon: Lexicon) -> list[str]:
    """Of one list, two values that differ in one sound at most."""
    told = []
    for name, values in phrases.items():
        near = defaultdict[tuple[str, ...], dict[str, None]](dict)
        for text in values:
            if all(words := [lexicon.known(each) for each in text.split()]):
                said = " ".join(spelling(lexicon.sounds[own[0]].sounds) for own in words).split()
                for at in range(len(said) + 1):
                    near[(*said[:at], "", *said[at + 1 :])][text] = None
                    near[(*said[:at], "", *said[at:])][text] = None
        pairs = dict.fromkeys(
            pair for own in near.values() for pair in combinations(list(own)[:20], 2)
        )
        told += [
            f'in {{{name}}}, "{written(a).strip()}" and "{written(b).strip()}" sound alike, '
            "and will be mixed up"
            for a, b in pairs
            if values[a] != values[b]
        ]
    return first_few(told, "pairs of values sound alike", _MOST_VALUES_TOLD)


def _text(labels: tuple[Label, ...]) -> str:
    return " ".join(
        f"{{{each.slot or ''}}}" if isinstance(each, Call) else each.text for each in labels
    )


def _twins(nodes: list[Node], start: int, lexicon: Lexicon) -> Iterator[tuple[_Path, _Path]]:
    """Pairs of paths with the same sounds. Their words may end at different places."""

    @cache
    def sounds(label: Label) -> _Sounds:
        if isinstance(label, Call):
            return (label,)
        return tuple((each.symbol, each.phones[0]) for each in lexicon.sounds[label].sounds)

    @cache
    def arcs(node: int) -> dict[Hashable, list[tuple[Label, int]]]:
        by_first = defaultdict(list)
        for label, to in nodes[node][0]:
            by_first[sounds(label)[0]].append((label, to))
        return by_first

    # The first path of a pair has said some sounds that the second has yet to say.
    waiting: list[tuple[_Path, _Path, _Sounds]] = [((start, ()), (start, ()), ())]
    seen, tries = set[object](), 0
    for ahead, behind, owed in waiting:
        if (tries := tries + 1) > _MOST_PAIRS:
            return
        found = list[tuple[_Path, _Path, _Sounds]]()
        if not owed:
            yield ahead, behind
            found = [((to, (*ahead[1], a)), behind, sounds(a)) for a, to in nodes[ahead[0]][0]]
        for label, to in arcs(behind[0]).get(owed[0], ()) if owed else ():
            own, moved = sounds(label), (to, (*behind[1], label))
            if own == owed[: len(own)]:
                found.append((ahead, moved, owed[len(own) :]))
            elif owed == own[: len(owed)]:
                found.append((moved, ahead, own[len(owed) :]))
        for each in found:
            if (key := (each[0][0], each[1][0], each[2])) not in seen:
                seen.add(key)
                waiting.append(each)


def alike_intents(nodes: list[Node], start: int, lexicon: Lexicon) -> list[str]:
    """Two meanings with sentences that are written apart, but have the same sounds."""
    told = dict[frozenset[object], str]()
    for (a, first), (b, second) in _twins(nodes, start, lexicon):
        if nodes[a][1] and nodes[b][1]:
            (_, one, own), (_, other, others) = nodes[a][1][0], nodes[b][1][0]
            if one != other or (own != others and _text(first) != _text(second)):
                told.setdefault(
                    frozenset([one, other] if one != other else [own, others]),
                    f'"{_text(first)}" of {one} and "{_text(second)}" of {other} sound alike, '
                    "and will be mixed up",
                )
    return first_few(list(told.values()), "pairs of intents sound alike")
