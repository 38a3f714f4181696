"""A house's names and triggers with Home Assistant's own sentences, as in a sentence file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import home_assistant_intents
from hassil import Intents, parse_sentence
from hassil.expression import ListReference, Sequence
from hassil.util import is_template

from popword.errors import PopwordError
from popword.home_assistant.house import House
from popword.home_assistant.rooms import mark_sentences_for_here

MOST_NAMES = 1000
TRIGGER = "SentenceTrigger"
_LONGEST, _MOST_NUMBERS = 300, 1000
_SCRIPTS = {"zh-Hans": "zh-CN", "zh-Hant": "zh-TW"}

Content = dict[str, Any]


class Sentences(NamedTuple):
    content: Content
    warnings: list[str]


def _stock_language(language: str) -> str:
    known = home_assistant_intents.get_languages()
    for each in language, _SCRIPTS.get(language), language.partition("-")[0]:
        if each in known:
            return str(each)
    raise PopwordError(f"Home Assistant has no sentences in the house's language, {language}")


def _value(text: str) -> Content:
    """A name is text, whatever brackets it has."""
    said = re.sub(r"([][(){}<>|;\\])", r"\\\1", text) if is_template(text) else text
    return {"in": said, "out": text}


def _lists(house: House) -> Content:
    names = [
        _value(each.text)
        | {
            "context": {"domain": each.domain}
            | ({"device_class": c} if (c := each.device_class) else {})
        }
        for each in house.names
    ]
    places = (list(map(_value, each)) for each in (house.areas, house.floors))
    lists = zip(("name", "area", "floor"), (names, *places), strict=True)
    return {
        name: {"values": [each for each in own if 0 < len(each["out"]) <= _LONGEST]}
        for name, own in lists
    }


def _without_wildcards(content: Content) -> list[str]:
    """A list with no values cannot be said, so only the ways that need one go."""
    wild = {name for name, each in content["lists"].items() if each.get("wildcard")}
    content["lists"] |= {name: {"values": []} for name in wild}
    intents = Intents.from_dict(content)
    used = (
        name
        for intent in intents.intents.values()
        for block in intent.data
        for sentence in block.sentences
        for name in sentence.list_names(intents.expansion_rules | block.expansion_rules)
    )
    return sorted(wild.intersection(used))


def _is_range(reference: ListReference) -> bool:
    ends = reference.get_inline_range() if ".." in reference.list_name else None
    return bool(ends and ends[2] > 0 and 0 <= ends[1] - ends[0] < _MOST_NUMBERS * ends[2])


def _trigger_blocks(sentences: Iterable[str], warnings: list[str]) -> Iterator[Content]:
    """Each has its own meaning, so that two which sound alike are told of, and not mixed up."""
    for text in sentences:
        try:
            if "<" in text or len(text) > _LONGEST or not text.strip():
                raise ValueError
            references = list(Sequence([parse_sentence(text).expression]).list_references())
            wild = [each.list_name for each in references if not _is_range(each)]
        except Exception:  # hassil's have no common base
            warnings.append(f'the trigger "{text[:60]}" is left out: it is malformed or too long')
            continue
        if wild:
            warnings.append(f'the trigger "{text}" is left out where it takes free text')
        lists: Content = {name: {"values": []} for name in wild}
        yield {"sentences": [text], "lists": lists, "slots": {"trigger": text}}


def sentences_of(house: House, whole: bool = False) -> Sentences:
    """Unless `whole`, it has the short list that is meant for speech, if the language has one."""
    if (count := len(house.names) + len(house.areas) + len(house.floors)) > MOST_NAMES:
        raise PopwordError(
            f"the house is too large: it has {count:,} names and aliases, and a ROM takes "
            f"{MOST_NAMES:,}. Expose fewer entities to Assist"
        )
    language = _stock_language(house.language)
    short = None if whole else home_assistant_intents.get_speech_to_phrase_intents(language)
    content = short or home_assistant_intents.get_intents(language) or {}
    content.pop("responses", None)
    content["lists"] = content.get("lists", {}) | _lists(house)
    wild = _without_wildcards(content)
    mark_sentences_for_here(content, home_assistant_intents.get_intents(language) or {})
    such = ", ".join(f"{{{each}}}" for each in wild) or "an item for the shopping list"
    warnings = [f"sentences with a wildcard for free text are left out, such as {such}"]
    if blocks := list(_trigger_blocks(house.triggers, warnings)):
        content["intents"] = {TRIGGER: {"data": blocks}} | content[
            "intents"
        ]  # first, as it tries them
    names = *(each.text for each in house.names), *house.areas, *house.floors
    warnings += [
        f'"{each[:60]}" is left out: it is too long' for each in names if len(each) > _LONGEST
    ]
    warnings += ["no entity is exposed to Assist, so none can be named"] * (not house.names)
    return Sentences(content, warnings)
