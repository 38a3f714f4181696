"""Lets a satellite say which room it is in.

"Turn on the lights" means those of the room that heard it, but the action by which a board hands
over a transcript takes no room. So such a sentence gets a slot with words, such as "in the", after
which Home Assistant takes a room's name. They come from its sentences, and are tried on hassil.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hassil import Intents, parse_sentence, recognize_all
from hassil import expression as syntax
from hassil.intents import IntentData, RangeSlotList, TextSlotList

SLOT = "before_area"
_ROOM = "zzroom"
_MOST_TRIED = 8


def _example(part: syntax.Expression, block: IntentData, stock: Intents, longest: bool) -> str:
    """One way to say it. hassil's own sampler lists them all first."""
    if isinstance(part, syntax.TextChunk):
        return part.text
    parts: Iterable[syntax.Expression] = ()
    if isinstance(part, syntax.RuleReference):
        parts = [(stock.expansion_rules | block.expansion_rules)[part.rule_name].expression]
    elif isinstance(part, syntax.ListReference):
        values = (stock.slot_lists | block.slot_lists).get(part.list_name)
        if isinstance(values, RangeSlotList):
            return str(values.start)
        parts = [v.text_in for v in values.values[:1]] if isinstance(values, TextSlotList) else ()
    elif isinstance(part, syntax.Alternative):
        parts = part.items[:1] if longest or not part.is_optional else ()
    elif isinstance(part, syntax.Group):
        parts = part.items
    return "".join(_example(each, block, stock, longest) for each in parts)


def _ways_to_join(stock: Intents) -> list[str]:
    """The one or two words that stand before an area in a sentence: pairs and common ones first."""
    found = Counter[str]()
    for block in (each for intent in stock.intents.values() for each in intent.data):
        for sentence in block.sentences:
            words = _example(sentence.expression, block, stock, longest=True).split()
            if _ROOM in words[2:]:
                at = words.index(_ROOM, 2)
                found.update([" ".join(words[at - 2 : at]), words[at - 1]])
    return sorted(dict(found.most_common(_MOST_TRIED)), key=lambda words: " " not in words)


def _takes_a_room(text: str, intent: str, stock: Intents) -> bool:
    own = replace(stock, intents={intent: stock.intents[intent]})
    areas = (each.entities.get("area") for each in recognize_all(f"{text} {_ROOM}", own))
    return any(each and each.value == _ROOM for each in areas)


def mark_sentences_for_here(content: dict[str, Any], whole: dict[str, Any]) -> None:
    """`whole` has all of Home Assistant's sentences in the language of `content`."""
    empty: dict[str, Any] = {"values": []}
    places = {"area": {"values": [_ROOM]}, "name": empty, "floor": empty}
    stock = Intents.from_dict(whole | {"lists": whole.get("lists", {}) | places})
    ways, parsed = _ways_to_join(stock), Intents.from_dict(content)
    for name in content["intents"].keys() & stock.intents.keys():
        blocks = []
        for block, data in zip(
            content["intents"][name]["data"], parsed.intents[name].data, strict=True
        ):
            if "area" not in data.requires_context:
                blocks.append(block)
                continue
            for template in block["sentences"]:
                text = _example(parse_sentence(template).expression, data, parsed, longest=False)
                fitting = (each for each in ways if _takes_a_room(f"{text} {each}", name, stock))
                slots = {SLOT: way} if (way := next(fitting, None)) else {}
                blocks.append(block | {"sentences": [template], "slots": data.slots | slots})
        content["intents"][name]["data"] = blocks
