"""The keys and types that a sentence file may have, as a JSON schema."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import Any

import fastjsonschema

from popword.building.streaming.grammar.documents import Document, Keys

MOST_VALUES = 20_000
MOST_LETTERS = 10_000  # hassil's time to parse a template grows with the square of its length

Schema = dict[str, Any]

_KINDS = {
    "object": "keys with values",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def _keys(*required: str, **properties: Schema) -> Schema:
    closed = {"properties": properties, "additionalProperties": False}
    return {"type": "object", "required": list(required)} | closed


def _named(each: Schema) -> Schema:
    return {"type": ["object", "null"], "additionalProperties": each}


_TEXT: Schema = {
    "type": "string",
    "maxLength": MOST_LETTERS,
    "description": 'Put "quotes" around it',
}
_SAID = _TEXT | {"type": ["string", "number", "boolean"]}
_TEXTS = _TEXT | {"type": ["array", "string", "null"], "items": _SAID}
_TRUTH, _FREE = {"type": "boolean"}, _named({})
_WHOLE = {
    "type": ["integer", "string"],
    "pattern": r"^[-+]?\d{1,18}$",
    "description": "For other numbers, use `fractions` or a `multiplier`, or list them as `values`",
}
_RANGE = _keys(
    **{"from": _WHOLE},
    to=_WHOLE,
    step=_WHOLE,
    type={"enum": ["number", "percentage", "temperature"]},
    fractions={"enum": ["halves", "tenths", None]},
    multiplier={"type": ["number", "null"]},
    digits=_TRUTH,
    words=_TRUTH,
    words_language=_TEXT,
)
_VALUE = (
    _keys("in", **{"in": _SAID}, out={}, context=_FREE, metadata=_FREE)
    | _SAID
    | {"type": ["string", "object", "number", "boolean"]}
)
_VALUES = {"type": "array", "items": _VALUE, "maxItems": MOST_VALUES}
_SHARED = {
    "lists": _named(_keys(values=_VALUES, range=_RANGE, wildcard=_TRUTH)),
    "expansion_rules": _named(_TEXT),
    "settings": _keys(ignore_whitespace=_TRUTH, filter_with_regex=_TRUTH)
    | {"type": ["object", "null"]},
}
_BLOCK = _keys(
    "sentences",
    sentences=_TEXTS | {"type": ["array", "string"], "items": _TEXT},
    slots=_FREE,
    requires_context=_FREE,
    excludes_context=_FREE,
    required_keywords=_TEXTS,
    inferred_domain=_TEXT,
    name_domains=_TEXTS,
    metadata={},
    response={},
    example={},
    speech_to_phrase={},
    **_SHARED,
)
_FILE: Schema = _keys(
    language=_TEXT,
    intents=_named(_keys("data", data={"type": "array", "items": _BLOCK})),
    skip_words=_TEXTS,
    pronunciations=_named(_TEXTS | {"type": ["array", "string"], "minItems": 1}),
    responses={},
    **_SHARED,
) | {"patternProperties": {"^x-": {}}}  # a place for anchors


@cache
def _validator() -> Callable[[Any], Any]:
    return fastjsonschema.compile(_FILE)


def _keys_to(content: Any, name: str) -> Keys:
    """The library gives the way as one text, such as ".lists.a.values[2]". A key may hold dots."""
    if not name:
        return ()
    if isinstance(content, list):
        at, _, rest = name[1:].partition("]")
        return int(at), *_keys_to(content[int(at)], rest)
    fitting = (key for key in content if f"{name}.".startswith((f".{key}.", f".{key}[")))
    key = max(fitting, key=len)
    return key, *_keys_to(content[key], name[len(key) + 1 :])


def _fault(rule: str, schema: Schema, value: Any, keys: Keys) -> tuple[Keys, str]:
    name = next((f"`{key}:`" for key in reversed(keys) if isinstance(key, str)), "the file")
    name = f"an entry of {name}" if keys and isinstance(keys[-1], int) else name
    if rule in ("additionalProperties", "required") and "properties" in schema:
        known = list(schema["properties"])
        free = ("x-",) if not keys else ()
        if odd := [key for key in value if key not in known and not key.startswith(free)]:
            near = get_close_matches(odd[0].lower(), known, 1)
            advice = f"Did you mean `{near[0]}:`?" if near else f"It may have {', '.join(known)}"
            if not near and len(value) == 1 and isinstance((keys or [""])[-1], int):
                advice += '. Put "quotes" around text that has a colon or begins with {'
            return (*keys, odd[0]), f"`{odd[0]}:` is no key of {name}. {advice}"
        return keys, f"{name} lacks its `{schema['required'][0]}:`"
    if rule == "enum":
        return keys, f"{name} must be one of {', '.join(filter(None, schema[rule]))}"
    if rule in ("maxItems", "maxLength"):
        unit = "entries" if rule == "maxItems" else "characters"
        return keys, f"{name} may have at most {schema[rule]:,} {unit}"
    if rule == "minItems" or value is None:
        return keys, f"{name} is empty"
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    return keys, ". ".join(
        filter(None, [f"{name} must be {_KINDS[kind]}", schema.get("description")])
    )


def check_shape(document: Document) -> None:
    try:
        _validator()(document.content)
    except fastjsonschema.JsonSchemaValueException as error:
        keys = _keys_to(document.content, str(error.name).removeprefix("data"))
        raise document.error(
            *_fault(str(error.rule), error.definition, error.value, keys)
        ) from error
