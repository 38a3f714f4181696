"""A house's names and triggers with Home Assistant's own sentences, as in a sentence file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import home_assistant_intents
from hassil import Intents, parse_sentence
from hassil.util import is_template

from popword.errors import PopwordError
from popword.home_assistant.house import House
from popword.home_assistant.rooms import mark_sentences_for_here

MOST_NAMES = 1000
TRIGGER = "SentenceTrigger"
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
    return {name: {"values": [each for each in own if each["out"]]} for name, own in lists}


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


def _trigger_blocks(sentences: Iterable[str], left_out: list[str]) -> Iterator[Content]:
    """In a trigger, any list but a range is a wildcard."""
    for text in sentences:
        wild = [each.partition(":")[0] for each in re.findall(r"{(.*?)}", text) if ".." not in each]
        try:
            parse_sentence(text)
        except Exception:  # hassil's have no common base
            left_out.append(text)
            continue
        left_out += [text] * bool(wild or "<" in text)
        if "<" not in text:
            yield {"sentences": [text], "lists": {name: {"values": []} for name in wild}}


def sentences_of(house: House, whole: bool = False) -> Sentences:
    """Unless `whole`, it has the short list that is meant for speech, if the language has one."""
    if (count := len(house.names) + len(house.areas) + len(house.floors)) > MOST_NAMES:
        raise PopwordError(
            f"the house is too large: it has {count:,} names and aliases, and a ROM takes "
            f"{MOST_NAMES:,}. Expose fewer entities to Assist"
        )
    language, left_out = _stock_language(house.language), list[str]()
    short = None if whole else home_assistant_intents.get_speech_to_phrase_intents(language)
    content = short or home_assistant_intents.get_intents(language) or {}
    content.pop("responses", None)
    content["lists"] = content.get("lists", {}) | _lists(house)
    wild = _without_wildcards(content)
    mark_sentences_for_here(content, home_assistant_intents.get_intents(language) or {})
    if blocks := list(_trigger_blocks(house.triggers, left_out)):
        content["intents"][TRIGGER] = {"data": blocks}
    such = ", ".join(f"{{{each}}}" for each in wild) or "an item for the shopping list"
    warnings = [f"sentences with a wildcard for free text are left out, such as {such}"]
    warnings += [f'the trigger "{each}" is left out where it takes free text' for each in left_out]
    warnings += ["no entity is exposed to Assist, so none can be named"] * (not house.names)
    return Sentences(content, warnings)
