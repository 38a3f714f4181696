"""Joins sentence files for hassil, and tells where in them something stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hassil import Intents, parse_sentence
from hassil.expression import Expression
from hassil.util import fold_case, is_template, merge_dict, normalize_text

from popword.building.streaming.grammar.documents import Document, Keys, read_document
from popword.building.streaming.grammar.shape import check_shape
from popword.errors import PopwordError
from popword.files import PathLike

_LISTS_OF_TEXTS = "sentences", "skip_words", "required_keywords", "name_domains"
_MOST_TOLD = 8


class Unheard(Exception):
    """What in a sentence cannot be heard."""


@dataclass(frozen=True)
class Source:
    """`pronunciations` has the files' own ways to say a word, under its folded case."""

    intents: Intents
    pronunciations: dict[str, list[str]]
    documents: Sequence[Document]

    def error(self, text: str | None, cause: str) -> PopwordError:
        """With the file and the line where this text first stands."""
        return _error(self.documents, text, cause)

    @property
    def warnings(self) -> list[str]:
        return [
            f"{each.path}, line {min(each.misread.values())}: Home Assistant reads "
            f"{', '.join(list(each.misread)[:_MOST_TOLD])} as truth values, numbers or dates, "
            'and not as text. Put "quotes" around each before you use the file there'
            for each in self.documents
            if each.misread
        ]


def _error(documents: Sequence[Document], text: str | None, cause: str) -> PopwordError:
    places = (f"{each.path}, line {each.texts[text]}" for each in documents if text in each.texts)
    return PopwordError(f"{next(places, documents[0].path)}: {cause}")


def parsed(template: str) -> Expression:
    try:
        return parse_sentence(template).expression
    except Exception as error:  # hassil's have no common base
        raise Unheard(f"{template!r} is no sentence. Check its brackets and its quotes") from error


def _scopes(content: dict[str, Any]) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """The file and each block of sentences: these may have lists and rules."""
    yield (), content
    for name, intent in content.get("intents", {}).items():
        for at, block in enumerate(intent["data"]):
            yield ("intents", name, "data", at), block


def _texts(given: Any) -> list[str]:
    return [str(each) for each in (given if isinstance(given, list) else [given])]


def _value(value: Any) -> Any:
    """YAML reads a bare 5 as a number, which hassil cannot take as a text."""
    value = value if isinstance(value, dict | str) else {"in": value}
    if isinstance(value, str) or (isinstance(said := value["in"], str) and is_template(said)):
        return value
    return value | {"in": str(said), "out": said if value.get("out") is None else value["out"]}


def _tidy(content: dict[str, Any]) -> dict[str, Any]:
    """Gives each key the one form that hassil takes, and drops those that say nothing."""
    for _, scope in _scopes(content):
        for key, value in list(scope.items()):
            if value is None or key == "responses" or key.startswith("x-"):
                del scope[key]
            elif key in _LISTS_OF_TEXTS:
                scope[key] = _texts(value)
        for each in scope.get("lists", {}).values():
            if "values" in each:
                each["values"] = list(map(_value, each["values"]))
    return content


def _check_lists(merged: dict[str, Any], documents: Sequence[Document]) -> None:
    """These faults may lie between two files."""
    for keys, scope in _scopes(merged):
        for name, each in scope.get("lists", {}).items():
            if fault := _fault_of_list(each):
                own = (*keys, "lists", name)
                last = next((d for d in reversed(documents) if own in d.lines), documents[-1])
                raise last.error(own, f"the list {{{name}}} {fault}")


def _fault_of_list(given: dict[str, Any]) -> str | None:
    if (numbers := given.get("range")) is None:
        return None if "values" in given or given.get("wildcard") else "lacks `values:` or `range:`"
    if "values" in given:
        return "has both `range:` and `values:`. Make two lists, and write ({one:slot}|{two:slot})"
    if missing := {"from", "to"} - numbers.keys():
        return f"has a range that lacks its `{min(missing)}:`"
    if int(numbers["from"]) > int(numbers["to"]) or int(numbers.get("step", 1)) < 1:
        return "must count up: from the lower number to the higher, with a `step` of 1 or more"
    if not numbers.get("words", True) and not numbers.get("digits", True):
        return "allows neither `words` nor `digits`"
    return None


def _pronunciations(documents: Sequence[Document]) -> dict[str, list[str]]:
    found = dict[str, list[str]]()
    for document in documents:
        for word, ways in document.content.pop("pronunciations", {}).items():
            if len(word.split()) != 1:
                cause = f'"{word}" is not one word. Give each word its own pronunciations'
                raise document.error(("pronunciations", word), cause)
            found.setdefault(fold_case(normalize_text(word)), []).extend(_texts(ways))
    return found


def _templates(merged: dict[str, Any]) -> Iterator[str]:
    """Those that hassil parses as it loads."""
    for _, scope in _scopes(merged):
        yield from scope.get("expansion_rules", {}).values()
        values = (
            value for own in scope.get("lists", {}).values() for value in own.get("values", ())
        )
        yield from filter(is_template, (v if isinstance(v, str) else v["in"] for v in values))


def read_grammar(files: Sequence[PathLike | Document], language: str | None) -> Source:
    """Later files add to earlier ones, as in Home Assistant. `language` is for files with none."""
    documents = [
        each if isinstance(each, Document) else read_document(Path(each)) for each in files
    ]
    merged, names = dict[str, Any](), ", ".join(str(each.path) for each in documents)
    for document in documents:
        check_shape(document)
        _tidy(document.content)
    pronunciations = _pronunciations(documents)
    for document in documents:
        content = document.content
        if content.get("language", own := merged.get("language")) != own and own:
            cause = f"it is in {content['language']}, and the others in {own}"
            raise document.error(("language",), cause)
        merge_dict(merged, content)
    if not merged.get("intents"):
        raise PopwordError(f"{names}: there are no `intents:`")
    if not merged.setdefault("language", language):
        raise PopwordError(f"{names}: add a line such as `language: en`")
    _check_lists(merged, documents)
    try:
        return Source(Intents.from_dict(merged), pronunciations, documents)
    except Exception as error:  # hassil's have no common base, and do not tell the place
        for template in _templates(merged):
            try:
                parsed(template)
            except Unheard as fault:
                raise _error(documents, template, str(fault)) from error
        raise PopwordError(f"{names} does not follow Home Assistant's syntax: {error}") from error
