"""Reads a grammar's tables as the engine does, and asks hassil what a transcript means."""

import json
from functools import cache
from typing import NamedTuple

from hassil import recognize_all

from popword.building.streaming.encoders import load_encoder
from popword.building.streaming.grammar.compiler import compile_grammar
from popword.building.streaming.grammar.packing import pack
from popword.building.streaming.grammar.reading import read_grammar
from popword.rom.grammar import GOES_ON, NONE, pack_grammar, unpack_grammar
from popword.runtime.sentences import transcript
from popword.text.pronouncing import espeak_language

HERE = "the room that heard it"


class Said(NamedTuple):
    """`slots` are pairs, in the order in which the engine lists them."""

    text: str
    intent: str
    slots: tuple


@cache
def _encoder():
    return load_encoder("small")


def _letters(text):
    return "".join(text.casefold().replace("-", "").split())


def compiled(*files):
    source = read_grammar(files, None)
    own = source.intents.language
    return compile_grammar(source, espeak_language("en-us" if own == "en" else own))


class Tables:
    def __init__(self, *files):
        self.compiled = compiled(*files)
        self.intents, self.warnings = self.compiled.intents, self.compiled.warnings
        self.grammar = unpack_grammar(pack_grammar(pack(self.compiled, _encoder(), self.intents)))

    def _arcs(self, node):
        """Each with its word, or with its list's first node and slot."""
        grammar = self.grammar
        for label, to in (grammar.arcs[arc] for arc in grammar.arcs_from(node)):
            call = label - len(grammar.words)
            yield (grammar.words[label][0] if call < 0 else grammar.calls[call]), to

    def _filled(self, slot, end):
        grammar = self.grammar
        return () if slot == NONE else ((grammar.slots[slot], json.loads(grammar.values[end])),)

    def _answers(self, words, slots, row):
        text, fixed, goes_on = transcript(words), {}, True
        while goes_on:
            intent, slot, value, flags = self.grammar.endings[row]
            goes_on = flags & GOES_ON
            own = fixed.setdefault(self.intents[intent], [])
            own += [each for each in self._filled(slot, value) if each[0] not in dict(slots)]
            row += 1
        return [Said(text, intent, (*slots, *own)) for intent, own in fixed.items()]

    def _paths(self, node, choose):
        end = self.grammar.nodes[node][1]
        for label, to in choose([*self._arcs(node), *[(None, None)] * (end != NONE)], node):
            if label is None:
                yield (), (), end
                continue
            heads = [((label,), ())]
            if not isinstance(label, str):
                inner = self._paths(label[0], choose)
                heads = [(words, self._filled(label[1], value)) for words, _, value in inner]
            for words, slots, last in self._paths(to, choose):
                yield from ((head + words, own + slots, last) for head, own in heads)

    def all(self):
        """Every sentence, but for those with skip words."""
        paths = self._paths(0, lambda arcs, node: [each for each in arcs if each[1] != node])
        return [said for path in paths for said in self._answers(*path)]

    def walk(self, rng):
        """The answers of one random path, the first intent's first."""
        return self._answers(*next(self._paths(0, lambda arcs, _: [rng.choice(arcs)])))

    def _ends(self, node, text):
        if (end := self.grammar.nodes[node][1]) != NONE:
            yield text, end
        for label, to in self._arcs(node):
            if not isinstance(label, str):
                rests = {rest for rest, _ in self._ends(label[0], text)}
            else:
                own = _letters(label)
                rests = [text.removeprefix(own)] * text.startswith(own)
            yield from (found for rest in rests for found in self._ends(to, rest))

    def intents_of(self, text):
        """Those of the paths that spell this text, whatever its spaces, hyphens and capitals."""
        rows = {row for rest, row in self._ends(0, _letters(text)) if not rest}
        return {said.intent for row in rows for said in self._answers((), (), row)}


def hassils_answers(text, intents):
    """Each intent with its slots. Home Assistant gives the area as context, and popword cannot."""
    for result in recognize_all(text, intents, intent_context={"area": HERE}):
        slots = {name: each.value for name, each in result.entities.items() if each.value != HERE}
        plain = {k: v.strip() if isinstance(v, str) else v for k, v in slots.items()}
        rounded = {k: round(v, 6) if isinstance(v, float) else v for k, v in plain.items()}
        yield result.intent.name, rounded
