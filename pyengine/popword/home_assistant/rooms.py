"""Lets a satellite say which room it is in.

"Turn on the lights" means those of the room that heard it, but the action by which a board hands
over a transcript takes no room. So such a sentence gets a slot with a pattern that says the same of
a named room, as "turn on the lights in the {area}" does. Patterns come from Home Assistant's own
sentences, and each is tried on its matcher.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from hassil import Intents, parse_sentence, recognize_all
from hassil import expression as syntax
from hassil.intents import IntentData, RangeSlotList, TextSlotList

SLOT = "with_area"
_ROOM, _AREA, _SENTENCE = "zzroom", "{area}", "{sentence}"
_MOST_ENDINGS = 8

Slots = dict[str, Any]


@dataclass(frozen=True)
class _Scope:
    """A block of sentences. hassil's own sampler would list all their texts to give one."""

    block: IntentData
    intents: Intents

    def _list(self, part: syntax.ListReference) -> object:
        return (self.intents.slot_lists | self.block.slot_lists).get(part.list_name)

    def references(self, part: syntax.Expression) -> list[syntax.ListReference]:
        rules = self.intents.expansion_rules | self.block.expansion_rules
        return list(syntax.Sequence([part]).list_references(rules))

    def is_number(self, part: syntax.ListReference) -> bool:
        """Whether its slot's value can stand for its words."""
        return isinstance(own := self._list(part), RangeSlotList) and (own.multiplier or 1) == 1

    def text(self, part: syntax.Expression, longest: bool = False, filled: bool = True) -> str:
        """One way to say it, with an area if it can. Unless `filled`, lists stay as {slots}."""
        if isinstance(part, syntax.TextChunk):
            return part.text
        parts: Iterable[syntax.Expression] = ()
        if isinstance(part, syntax.RuleReference):
            rules = self.intents.expansion_rules | self.block.expansion_rules
            parts = [rules[part.rule_name].expression]
        elif isinstance(part, syntax.ListReference):
            if not filled:
                return f"{{{part.slot_name}}}"
            if isinstance(values := self._list(part), RangeSlotList):
                return str(values.start)
            parts = (
                [v.text_in for v in values.values[:1]] if isinstance(values, TextSlotList) else ()
            )
        elif isinstance(part, syntax.Alternative):
            placed = [
                e for e in part.items if any(r.list_name == "area" for r in self.references(e))
            ]
            parts = placed[:1] or part.items[: longest or not part.is_optional]
        elif isinstance(part, syntax.Group):
            parts = part.items
        return "".join(self.text(each, longest, filled) for each in parts)


def _with_areas(stock: Intents, intent: str, longest: bool) -> Iterator[str]:
    for block in stock.intents[intent].data:
        texts = (_Scope(block, stock).text(s.expression, longest, False) for s in block.sentences)
        yield from (" ".join(each.split()) for each in texts if _AREA in each)


def _endings(stock: Intents) -> list[str]:
    """Patterns that add an area to a sentence, with the words that most often stand before one."""
    found = Counter[str]()
    for text in (each for name in stock.intents for each in _with_areas(stock, name, True)):
        words = text.partition(_AREA)[0].split()[1:]
        found.update(" ".join(words[-count:]) for count in (2, 1) if len(words) >= count)
    return [f"{_SENTENCE} {words} {_AREA}" for words, _ in found.most_common(_MOST_ENDINGS)]


def _meanings(text: str, intent: str, stock: Intents, here: bool = False) -> Iterator[Slots]:
    own = replace(stock, intents={intent: stock.intents[intent]})
    for each in recognize_all(text, own, intent_context={"area": _ROOM} if here else None):
        yield {name: entity.value for name, entity in each.entities.items()}


def _fits(pattern: str, text: str, intent: str, stock: Intents) -> bool:
    meant = next(_meanings(text, intent, stock, here=True), {})
    for name, value in (meant | {"sentence": text}).items():
        pattern = pattern.replace(
            f"{{{name}}}", f"{value:g}" if isinstance(value, float) else str(value)
        )
    return meant.get("area") == _ROOM and meant in _meanings(pattern, intent, stock)


def _pattern(template: str, scope: _Scope, intent: str, stock: Intents, known: list[str]) -> Slots:
    """A sentence of Home Assistant's own can stand in only if numbers are all that varies."""
    expression = parse_sentence(template).expression
    references = scope.references(expression)
    slots = {f"{{{each.slot_name}}}" for each in references} | {_AREA}
    whole = all(map(scope.is_number, references))
    texts = {scope.text(expression, longest) for longest in (False, True)}
    for each in sorted(known, key=lambda own: -SequenceMatcher(None, own, min(texts)).ratio()):
        same = whole and each.count("{") == len(slots) and all(slot in each for slot in slots)
        if (same or _SENTENCE in each) and all(_fits(each, text, intent, stock) for text in texts):
            return {SLOT: each}
    return {}


def mark_sentences_for_here(content: dict[str, Any], whole: dict[str, Any]) -> None:
    """`whole` has all of Home Assistant's sentences in the language of `content`."""
    empty: dict[str, Any] = {"values": []}
    places = {"area": {"values": [_ROOM]}, "name": empty, "floor": empty}
    stock = Intents.from_dict(whole | {"lists": whole.get("lists", {}) | places})
    endings, parsed = _endings(stock), Intents.from_dict(content)
    for name in content["intents"].keys() & stock.intents.keys():
        known, blocks = [*dict.fromkeys(_with_areas(stock, name, False)), *endings], []
        for block, data in zip(
            content["intents"][name]["data"], parsed.intents[name].data, strict=True
        ):
            if "area" not in data.requires_context:
                blocks.append(block)
                continue
            for template in block["sentences"]:
                slots = data.slots | _pattern(template, _Scope(data, parsed), name, stock, known)
                blocks.append(block | {"sentences": [template], "slots": slots})
        content["intents"][name]["data"] = blocks
