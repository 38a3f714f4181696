"""What `build` takes for ever larger grammars, and to refuse files that are past a limit."""

import json
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

from tools.measuring import POPWORD, Run, print_table, run

_SYLLABLES = ["".join(each) for each in product("bdfgklmnprstvz", "aeiou")]
_WORDS = [first + second for first, second in product(_SYLLABLES, repeat=2)]


def _of_sentence(sentence: str, **rest: Any) -> dict[str, Any]:
    return {"intents": {"Go": {"data": [{"sentences": [sentence]}]}}, **rest}


def _of_values(count: int) -> dict[str, Any]:
    names = (f"{_WORDS[at % len(_WORDS)]} {_WORDS[at * 7 % 997]}" for at in range(count))
    return _of_sentence("turn on [the] {name}", lists={"name": {"values": list(names)}})


def _of_sentences(count: int) -> dict[str, Any]:
    intents = dict[str, Any]()
    for at in range(count):
        first, second, third, last = (_WORDS[at * by % 997] for by in (1, 7, 11, 13))
        block = {"sentences": [f"{first} [{second}] ({third}|{last}) {_WORDS[at // 997]}"]}
        intents.setdefault(f"I{at % 200}", {"data": []})["data"].append(block)
    return {"intents": intents}


def _doubling(twice: str) -> dict[str, Any]:
    rules = {f"r{at + 1}": twice.replace("#", f"<r{at}>") for at in range(30)}
    return _of_sentence("<r30>", expansion_rules={"r0": "a", **rules})


def _built(content: dict[str, Any], status: int = 0) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "a.json")).write_text(json.dumps({"language": "en", **content}))
        return run(POPWORD, "build", "--grammar", file, "-o", f"{folder}/a.rom", status=status)


def main() -> None:
    rows = [
        [
            name,
            *(
                f"{c.seconds:.1f}; {c.megabytes:.0f}"
                for c in map(_built, map(make, (1, 300, 3000)))
            ),
        ]
        for name, make in (("Values of a list", _of_values), ("Sentences", _of_sentences))
    ]
    print_table("Seconds; megabytes", ("", 1, 300, "3,000"), rows)
    too_large = {
        "18 optional letters": _of_sentence("".join(f"[{each}]" for each in "abcdefghijklmnopqr")),
        "30 rules that each double": _doubling("# #"),
        "... with optional halves": _doubling("[#] [#]"),
        "14 words in any order": _of_sentence(f"({';'.join(_WORDS[:14])})"),
        "19,000 values": _of_values(19_000),
        "A range of a million": _of_sentence("{1..1000000:n}"),
    }
    costs = ((name, _built(content, 1)) for name, content in too_large.items())
    rows = [[name, f"{each.seconds:.1f}", f"{each.megabytes:.0f}"] for name, each in costs]
    print_table("To refuse a file", ("", "Seconds", "Megabytes"), rows)


if __name__ == "__main__":
    main()
