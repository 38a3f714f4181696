"""hassil's intents, rules and lists as one graph, whose lists are shared."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from hassil import expression as syntax
from hassil import parse_sentence
from hassil.intents import IntentData, RangeSlotList, SlotList, TextSlotList, TextSlotValue
from unicode_rbnf import RbnfEngine

from popword.building.streaming.grammar.graphs import MOST_ARCS, Call, Graph, Node, TooLarge
from popword.building.streaming.grammar.reading import Source
from popword.errors import PopwordError
from popword.text.pronouncing import Pronunciation, pronounce

MOST_NUMBERS = 10_000
_PUNCTUATION = re.compile(r"[.,!?;:¡¿…。，、！？؟،\"“”„«»]+(?!\d)|[\s_]+|(?<=\w)-(?=\w)|^-$")
_DEEPEST_RULES = 40
# These count things of some gender or case. The other sets of rules are for years, money and such.
_USUAL_RULES = re.compile(r"spellout-(numbering|cardinal)(?!.*(year|financial|verbose|days))")
_MOST_SPELLINGS = 4


@dataclass(frozen=True)
class Compiled:
    """A main node's meanings are (order, intent, fixed slots), and a list's (order, value).

    Values are JSON. `phrases` has, for each list by its name, its plain texts with their values.
    """

    nodes: list[Node]
    start: int
    intents: tuple[str, ...]
    words: Mapping[str, Pronunciation]
    phrases: Mapping[str, Mapping[str, str]]
    warnings: list[str]
    language: str


class _Unheard(Exception):
    """What in a sentence cannot be heard."""


def _plain(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.replace("’", "'"))


def _as_json(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(int(value) if whole else value, ensure_ascii=False, default=str)


def _suits(value: TextSlotValue, block: IntentData) -> bool:
    """A sentence may ask for a kind of thing, as `domain: light` does."""

    def among(wanted: Any, own: Any) -> bool:
        wanted = wanted.get("value") if isinstance(wanted, dict) else wanted
        return wanted is None or own == wanted or (isinstance(wanted, list | set) and own in wanted)

    own = value.context or {}
    required = {"domain": block.name_domains} | block.requires_context
    return all(among(required[key], own[key]) for key in own if key in required) and not any(
        among(block.excludes_context[key], own[key]) for key in own if key in block.excludes_context
    )


@cache
def _speller(language: str) -> RbnfEngine:
    for name in language.replace("-", "_"), re.split("[-_]", language)[0]:
        if name in RbnfEngine.get_supported_languages():
            return RbnfEngine.for_language(name)
    raise _Unheard(f"numbers cannot be spelled in {language}. List them as values")


def _numbers(numbers: RangeSlotList, language: str) -> Iterator[tuple[str, str]]:
    """Each way to say each number, with its value."""
    parts = {None: 1, "halves": 2, "tenths": 10}[
        numbers.fraction_type and numbers.fraction_type.value
    ]
    if ((numbers.stop - numbers.start) // numbers.step + 1) * parts > MOST_NUMBERS:
        raise _Unheard(f"a range has at most {MOST_NUMBERS:,} numbers. Give it a `step`")
    for number in numbers.get_numbers():
        said = _speller(numbers.words_language or language).format_number(round(number, 1))
        others = (text for name, text in said.text_by_ruleset.items() if _USUAL_RULES.match(name))
        for text in list(dict.fromkeys([said.text, *others]))[:_MOST_SPELLINGS]:
            yield text, _as_json(round(number * (numbers.multiplier or 1), 6))


class _Compiler:
    def __init__(self, source: Source, language: str) -> None:
        self._intents, self._language = source.intents, language
        self.words, self.unsaid = dict[str, Pronunciation](), set[str]()
        self.phrases = defaultdict[str, dict[str, str]](dict)
        self.graph = Graph(self._can_say)
        self._lists: dict[tuple[Any, ...], int | None] = {}
        self._rules: dict[tuple[int, str], int] = {}

    def _can_say(self, word: str) -> bool:
        if word not in self.words and word not in self.unsaid:
            try:
                self.words[word] = pronounce(word, self._language, whole=False)
            except PopwordError:
                self.unsaid.add(word)
        return word in self.words

    def text(self, text: str) -> int:
        """Where no spaces are written, each piece of a sentence stands for a word."""
        spaced = f" {text} " if self._intents.settings.ignore_whitespace else text
        return self.graph.text(_plain(spaced))

    def _list(self, reference: syntax.ListReference, block: IntentData) -> SlotList:
        name = reference.list_name
        if inline := reference.get_inline_range():
            return RangeSlotList(name, *inline)
        if not (found := block.slot_lists.get(name) or self._intents.slot_lists.get(name)):
            raise _Unheard(
                f"there is no list {{{name}}}. Add it under `lists:`, here or in another --grammar"
            )
        if not isinstance(found, TextSlotList | RangeSlotList):
            raise _Unheard(
                f"{{{name}}} is a wildcard, and only known words can be heard. Give it `values:`, "
                "or leave this sentence out"
            )
        return found

    def _call(self, reference: syntax.ListReference, block: IntentData) -> int:
        graph, found = self.graph, self._list(reference, block)
        values = (
            [v for v in found.values if _suits(v, block)] if isinstance(found, TextSlotList) else []
        )
        key = (*map(id, values),) if isinstance(found, TextSlotList) else (repr(found),)
        if key not in self._lists:
            if isinstance(found, RangeSlotList):
                ways = [(self.text(t), out) for t, out in _numbers(found, self._intents.language)]
            else:
                ways = [(self.expression(v.text_in, None), _as_json(v.value_out)) for v in values]
                plain = (v for v in values if isinstance(v.text_in, syntax.TextChunk))
                self.phrases[reference.list_name] |= {
                    _plain(getattr(v.text_in, "text", "")): _as_json(v.value_out) for v in plain
                }
            order = {out: at for at, (_, out) in reversed(list(enumerate(ways)))}
            mark = reference.list_name
            self._lists[key] = graph.node(
                graph.ending(e, (order[out], out), mark) for e, out in ways
            )
        if (start := self._lists[key]) is None:
            return graph.any_of([])
        return graph.call(Call(start, None if reference.is_capture else reference.slot_name))

    def expression(self, part: syntax.Expression, block: IntentData | None, depth: int = 0) -> int:
        """`block` is None within a list's value."""
        graph = self.graph
        if isinstance(part, syntax.TextChunk):
            return self.text(part.text)
        if isinstance(part, syntax.ListReference):
            if not block:
                raise _Unheard(f"a list's value cannot hold the list {{{part.list_name}}}")
            return self._call(part, block)
        if isinstance(part, syntax.RuleReference):
            rules = self._intents.expansion_rules | (block.expansion_rules if block else {})
            if (name := part.rule_name) not in rules:
                raise _Unheard(f"there is no rule <{name}>. Add the file that has it")
            if depth > _DEEPEST_RULES:
                raise _Unheard(f"the rule <{name}> holds itself")
            if (id(block), name) not in self._rules:
                made = self.expression(rules[name].expression, block, depth + 1)
                self._rules[id(block), name] = made
            return self._rules[id(block), name]
        assert isinstance(part, syntax.Group)
        items = [self.expression(each, block, depth) for each in part.items]
        if isinstance(part, syntax.Permutation):
            return graph.in_any_order(items)
        return (graph.any_of if isinstance(part, syntax.Alternative) else graph.sequence)(items)

    def sentence(self, text: Any, block: IntentData) -> int:
        """The file's `skip_words`, such as "please", may come before it and after it."""
        try:
            parsed = parse_sentence(text).expression
        except Exception as error:  # hassil's have no common base
            raise _Unheard(f"{text!r} is no sentence. Check its brackets and its quotes") from error
        skipped = (self.text(f" {each} ") for each in ["", *map(str, self._intents.skip_words)])
        either = self.graph.any_of(skipped)
        return self.graph.sequence([either, self.expression(parsed, block), either])


def compile_grammar(source: Source, language: str) -> Compiled:
    """`language` is espeak-ng's."""
    compiler, paths, warnings = _Compiler(source, language), list[int](), source.warnings
    blocks = [(str(i.name), each) for i in source.intents.intents.values() for each in i.data]
    text, orders = None, dict[object, int]()
    try:
        for intent, block in blocks:
            fixed = {"domain": block.inferred_domain} if block.inferred_domain else {}
            slots = tuple((str(k), _as_json(v)) for k, v in (fixed | block.slots).items())
            order = orders.setdefault((intent, slots), len(orders))
            sentences = block.sentence_texts
            for text in [sentences] if isinstance(sentences, str) else sentences:
                whole = compiler.sentence(text, block)
                paths.append(compiler.graph.ending(whole, (order, intent, slots), text))
        start = compiler.graph.node(paths)
    except _Unheard as error:
        raise source.error(text if isinstance(text, str) else None, str(error)) from error
    except TooLarge as error:
        raise source.error(
            error.blamed,
            f'the grammar is too large, most of all by "{error.blamed}". It may have {MOST_ARCS:,} '
            "arcs. Use fewer permutations and optional parts, or fewer intents",
        ) from error
    except (TypeError, AttributeError, RecursionError) as error:
        raise source.error(None, f"it does not follow Home Assistant's syntax: {error}") from error
    nodes = compiler.graph.nodes
    heard = {meaning[1] for _, meanings in nodes for meaning in meanings if len(meaning) == 3}
    if compiler.unsaid:
        shown = ", ".join(f'"{each}"' for each in sorted(compiler.unsaid)[:8])
        warnings.append(f"these cannot be pronounced, so what needs them is left out: {shown}")
    if start is None or not nodes[start][0]:
        raise source.error(None, "; ".join(["no sentence can be said", *warnings]))
    intents = tuple(dict.fromkeys(name for name, _ in blocks))
    warnings += [f"no sentence of {name} can be said" for name in intents if name not in heard]
    return Compiled(
        nodes, start, intents, compiler.words, compiler.phrases, warnings, source.intents.language
    )
