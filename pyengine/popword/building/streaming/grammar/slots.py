"""Where a sentence fills a slot twice, the last value counts, as in hassil."""

from functools import cache

from popword.building.streaming.grammar.expressions import Call
from popword.building.streaming.grammar.graphs import Graph, Label

_Slots = frozenset[str]


def with_last_values(graph: Graph, start: int) -> int:
    """A new start, from which no path fills a slot twice. The earlier values fill none.

    Whether a value is the last may depend on the words to come, so its arc is split in two: one
    leads to the paths that fill the slot again, and the other to those that do not.
    """

    def slot_of(label: Label) -> _Slots:
        return frozenset([label.slot] if isinstance(label, Call) and label.slot else [])

    @cache
    def ahead(node: int) -> _Slots:
        return frozenset().union(
            *(slot_of(label) | ahead(to) for label, to in graph.nodes[node][0])
        )

    @cache
    def paths(node: int, owed: _Slots, closed: _Slots) -> int | None:
        """Those that fill each slot that is owed, and none that is closed."""
        if not owed <= ahead(node):
            return None
        arcs = []
        for label, to in graph.nodes[node][0]:
            if (slot := slot_of(label)) & closed:
                continue
            arcs.append((label, paths(to, owed - slot, (closed | slot) & ahead(to))))
            if slot and isinstance(label, Call):
                arcs.append((Call(label.start, None), paths(to, owed | slot, closed & ahead(to))))
        own = dict.fromkeys((label, to) for label, to in arcs if to is not None)
        return graph.added((tuple(own), () if owed else graph.nodes[node][1]))

    found = paths(start, frozenset(), frozenset())
    assert found is not None
    return found
