"""Reads sentence files through hassil, and tells where in them something stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hassil import Intents
from hassil.util import merge_dict

from popword.errors import PopwordError
from popword.files import PathLike

MOST_BYTES = 1 << 21
_MOST_NODES = 200_000
_TRUTHS = re.compile("^(?:true|True|TRUE|false|False|FALSE)$")
_BOOLEAN = "tag:yaml.org,2002:bool"


class _Loader(yaml.SafeLoader):
    """To YAML 1.1, "on", "off", "yes" and "no" are truth values, and here they are words."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, _TRUTHS if tag == _BOOLEAN else pattern) for tag, pattern in own]
        for first, own in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _scalars(root: yaml.Node) -> Iterator[yaml.ScalarNode]:
    """In the file's order. An alias counts each time, so that a few lines cannot be vast."""
    waiting = [root]
    for _ in range(_MOST_NODES):
        if not waiting:
            return
        if isinstance(node := waiting.pop(), yaml.ScalarNode):
            yield node
        elif isinstance(node, yaml.MappingNode):
            waiting += [part for pair in node.value[::-1] for part in pair[::-1]]
        else:
            waiting += node.value[::-1]
    raise ValueError(f"it has over {_MOST_NODES:,} entries")


@dataclass(frozen=True)
class Source:
    """`places` has the file and the line where each text first stands."""

    intents: Intents
    places: dict[str, str]

    def error(self, text: str | None, cause: str) -> PopwordError:
        place = self.places.get(text or "") or next(iter(self.places.values())).rpartition(",")[0]
        return PopwordError(f"{place}: {cause}")


def _read(path: Path, places: dict[str, str]) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"it has over {MOST_BYTES >> 20} MB")
        loader = _Loader(content)
        if not isinstance(root := loader.get_single_node(), yaml.MappingNode):
            raise ValueError("it has no `intents:`, `lists:` or `expansion_rules:`")
        for node in _scalars(root):
            places.setdefault(node.value, f"{path}, line {node.start_mark.line + 1}")
        return dict(loader.construct_document(root))
    except OSError as error:
        raise PopwordError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = 'Put "quotes" around a sentence that begins with [ or {'
        raise PopwordError(f"{path}{line}: {error.problem}. {advice}") from error
    except yaml.YAMLError as error:
        raise PopwordError(f"{path}: it is not text in UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise PopwordError(f"{path} is no sentence file: {error}") from error


def _spell_numbers(lists: dict[str, Any]) -> None:
    """YAML reads a bare 5 as a number, which hassil cannot take as a text."""
    for each in lists.values():
        for at, value in enumerate(each.get("values", ())):
            value = value if isinstance(value, dict | str) else {"in": value, "out": value}
            if isinstance(value, dict):
                value = {"out": value["in"]} | value | {"in": str(value["in"])}
            each["values"][at] = value


def read_grammar(files: Sequence[PathLike], language: str | None) -> Source:
    """Later files add to earlier ones, as in Home Assistant. `language` is for files with none."""
    merged, places = dict[str, Any](), dict[str, str]()
    names = ", ".join(map(str, files))
    try:
        for file in files:
            content = _read(Path(file), places)
            if content.get("language", own := merged.get("language")) != own and own:
                raise PopwordError(f"{file} is in {content['language']}, and the others in {own}")
            merge_dict(merged, content)
        if not merged.get("intents"):
            raise PopwordError(f"{names}: there are no `intents:`")
        if not merged.setdefault("language", language):
            raise PopwordError(f"{names}: add a line such as `language: en`")
        blocks = (block for intent in merged["intents"].values() for block in intent["data"])
        for each in merged, *blocks:
            _spell_numbers(each.get("lists", {}))
        return Source(Intents.from_dict(merged), places)
    except PopwordError:
        raise
    except KeyError as error:
        raise PopwordError(f"{names}: an intent or a list lacks its {error}") from error
    except Exception as error:  # hassil's have no common base
        raise PopwordError(f"{names} does not follow Home Assistant's syntax: {error}") from error
