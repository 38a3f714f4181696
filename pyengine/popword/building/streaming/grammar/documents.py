"""One YAML or JSON file as plain data, with the line of each entry."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from popword.errors import PopwordError

MOST_BYTES = 1 << 21
MOST_ENTRIES = 200_000
_DEEPEST = 40
_TAG = "tag:yaml.org,2002:"
_SURROGATES = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)
_YAML_1_1 = yaml.resolver.Resolver()

Keys = tuple[str | int, ...]
"""The way from the top of a file to one entry."""


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """To YAML 1.1, `on` is true, `6:30` is 390 and `012` is 10. Here they are text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


for _kind, _pattern in {
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9]*|0x[0-9a-fA-F]+)",
    "float": r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+][0-9]{1,2})?",
    "null": "~|null|Null|NULL|",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"({_pattern})$"), None)


@dataclass
class Document:
    """`texts` has the line where each text first stands.

    `misread` has the texts that Home Assistant would take for something else, with their lines.
    """

    path: Path
    content: Any = None
    lines: dict[Keys, int] = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=dict)
    misread: dict[str, int] = field(default_factory=dict)

    def error(self, keys: Keys, cause: str) -> PopwordError:
        while keys and keys not in self.lines:
            keys = keys[:-1]
        line = f", line {self.lines.get(keys, 1)}" if self.lines else ""
        return PopwordError(f"{self.path}{line}: {cause}")


class _Copier:
    """Each use of an alias is a copy, and counts, so that a few lines cannot be vast."""

    def __init__(self, document: Document, loader: _Loader) -> None:
        self._document, self._loader = document, loader
        self._entries = self._letters = 0

    def _refusal(self, node: yaml.Node, cause: str) -> PopwordError:
        return PopwordError(f"{self._document.path}, line {node.start_mark.line + 1}: {cause}")

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        self._letters += len(node.value)
        line = node.start_mark.line + 1
        self._document.texts.setdefault(node.value, line)
        if node.tag != _TAG + "str":
            return self._loader.construct_object(node)
        plain = not node.style
        if plain and _YAML_1_1.resolve(yaml.ScalarNode, node.value, (True, False)) != node.tag:
            self._document.misread.setdefault(node.value, line)
        return node.value

    def _mapping(self, node: yaml.MappingNode, keys: Keys) -> dict[str, Any]:
        own, merged = dict[str, Any](), dict[str, Any]()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, 'put "quotes" around a sentence that begins with [ or {')
            if key.tag == _TAG + "merge":
                for each in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(each, yaml.MappingNode):
                        raise self._refusal(key, "`<<` must be followed by keys and values")
                    merged = self.copy(each, keys) | merged
            elif key.value in own:
                first = self._document.lines[*keys, key.value]
                raise self._refusal(key, f"`{key.value}:` is already on line {first}. Join the two")
            else:
                self._entries += 1
                own[key.value] = self.copy(value, (*keys, key.value))
                self._document.lines[*keys, key.value] = key.start_mark.line + 1
        return merged | own

    def copy(self, node: yaml.Node, keys: Keys) -> Any:
        self._entries += 1
        _check_size(self._letters, self._entries, len(keys))
        self._document.lines.setdefault(keys, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        return [self.copy(each, (*keys, at)) for at, each in enumerate(node.value)]


def _check_size(size: int, entries: int = 0, depth: int = 0) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"it has over {MOST_BYTES >> 20} MB")
    if entries > MOST_ENTRIES:
        raise ValueError(f"it has over {MOST_ENTRIES:,} entries")
    if depth > _DEEPEST:
        raise ValueError(f"its entries are nested over {_DEEPEST} deep")


def _as_yaml(content: bytes) -> str:
    """JSON is YAML, but for its tabs and its way to escape an emoji."""
    text = content.decode(json.detect_encoding(content))
    if text.lstrip().startswith("{"):
        text = text.replace("\t", " ")
    return _SURROGATES.sub(lambda each: json.loads(f'"{each[0]}"') if each[1] else each[0], text)


def _check_events(text: str) -> None:
    """libyaml builds its tree by recursion, and overflows the stack if that is too deep."""
    entries = depth = 0
    for event in yaml.parse(text, _Loader):
        entries += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        _check_size(0, entries, depth)


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        _check_size(len(content))
        _check_events(text := _as_yaml(content))
        document, loader = Document(path), _Loader(text)
        if not isinstance(root := loader.get_single_node(), yaml.MappingNode):
            raise ValueError("it has no `intents:`, `lists:` or `expansion_rules:`")
        document.content = _Copier(document, loader).copy(root, ())
        return document
    except OSError as error:
        raise PopwordError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {min(mark.line + 1, len(text.splitlines()))}" if mark else ""
        advice = 'Put "quotes" around a sentence that begins with [ or {'
        raise PopwordError(f"{path}{line}: {error.problem}. {advice}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise PopwordError(f"{path}: it is not text in UTF-8") from error
    except (ValueError, LookupError, RecursionError) as error:
        raise PopwordError(f"{path} is no sentence file: {error}") from error
