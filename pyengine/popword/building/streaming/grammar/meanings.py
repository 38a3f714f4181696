"""What a sentence means, given the notes that its path has passed."""

from collections.abc import Iterable

from hassil.intents import IntentData

from popword.building.streaming.grammar.expressions import KEYWORD, End
from popword.building.streaming.grammar.lists import Context, as_json

Slots = tuple[tuple[str, str], ...]
"""Names, with values as JSON."""

_FROM_THE_DEVICE = "area"  # Home Assistant gives this context for the room that heard the sentence


def _slots(block: IntentData, end: End) -> Slots | None:
    """None where hassil would refuse the sentence."""
    context = {each.key: each.value for each in end.notes if isinstance(each, Context)}
    if block.requires_context.keys() - context.keys() - {_FROM_THE_DEVICE}:
        return None
    if block.required_keywords and KEYWORD not in end.notes:
        return None
    fixed = {"domain": block.inferred_domain} if block.inferred_domain else {}
    slots = {name: as_json(value) for name, value in (fixed | block.slots).items()}
    for key, value in context.items():
        if value is not None:
            name = block.requires_context[key]["slot"]
            slots[name if isinstance(name, str) else key] = value
    return tuple(slots.items())


def meanings_of(
    ends: Iterable[End], blocks: list[tuple[str, IntentData]]
) -> tuple[tuple[int, str, Slots], ...]:
    """Of the ways in which one sentence means an intent, the file's first counts."""
    found = dict[str, Slots]()
    for end in sorted(ends, key=lambda each: (each.meaning, repr(each.notes))):
        intent, block = blocks[end.meaning]
        if (slots := _slots(block, end)) is not None:
            found.setdefault(intent, slots)
    return tuple((at, intent, slots) for at, (intent, slots) in enumerate(found.items()))
